"""The optional libraries, and the line that installs one that is missing."""

import re
import sys
from importlib.util import find_spec

from reportgen.errors import InputError

# For each extra in pyproject.toml, its libraries by the name that imports them.
EXTRAS = {
    "duckdb": {"duckdb": "duckdb"},
    "slides": {"pptx": "python-pptx"},
    "spark": {"pyspark": "pyspark", "sqlglot": "sqlglot"},
}


def require_extra(extra: str, needed_by: str) -> None:
    """Names libraries, since reportgen is not on PyPI and its checkout may be gone.

    Only missing ones are named, so that a cluster keeps its own Spark.
    """
    if missing := [library for module, library in EXTRAS[extra].items() if find_spec(module) is None]:
        raise InputError(
            f"{needed_by} needs reportgen's [{extra}] extra, which is not installed. "
            f"Run: {as_typed(sys.executable)} -m pip install {' '.join(missing)}"
        )


def as_typed(program: str) -> str:
    r"""A full path for any shell. PowerShell takes a line that starts with a quote for text.

    >>> print(as_typed(r"C:\Program Files (x86)\Python\python.exe"))
    C:\"Program Files (x86)"\Python\python.exe
    """
    return re.sub(r"[^\\/]*[^\w.:\\/-][^\\/]*", r'"\g<0>"', program)
