"""Checks for the optional libraries, and gives the command that installs a missing one."""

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
    """Raise an error with the command to run if a library of this extra is missing.

    The command names the libraries, because reportgen is not on PyPI. It names only the missing ones, so that
    a cluster keeps its own Spark.
    """
    if missing := [library for module, library in EXTRAS[extra].items() if find_spec(module) is None]:
        raise InputError(
            f"{needed_by} needs reportgen's [{extra}] extra, which is not installed. "
            f"Run: {as_typed(sys.executable)} -m pip install {' '.join(missing)}"
        )


def as_typed(program: str) -> str:
    r"""Quote a path for any shell. It never starts with a quote, which PowerShell would read as text.

    >>> print(as_typed(r"C:\Program Files (x86)\Python\python.exe"))
    C:\"Program Files (x86)"\Python\python.exe
    """
    return re.sub(r"[^\\/]*[^\w.:\\/-][^\\/]*", r'"\g<0>"', program)
