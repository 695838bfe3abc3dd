"""Files, frames and arrays become clean columns.

`read_dataset` and `read_list` load on first use, so that `read_arrays` never pays for importing Polars.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from reportgen.reading.arrays import read_arrays

__all__ = ["Prospects", "read_arrays", "read_dataset", "read_prospects"]

if TYPE_CHECKING:
    from reportgen.reading.dataset import read_dataset
    from reportgen.reading.prospects import ListRows, read_list
else:
    _MODULES = {"read_dataset": "dataset", "read_prospects": "prospects", "Prospects": "prospects"}

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
