"""Outside programs. A user may lack them, and those tests skip; in CI a missing one is a failure."""

import importlib
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NODE_MODULES = ROOT / ".ci" / "node_modules"


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing, and CI must have it")
    pytest.skip(f"needs {what}")


def program(what, *names):
    folders = os.pathsep.join([str(NODE_MODULES / ".bin"), os.environ.get("PATH", "")])
    return next(filter(None, (shutil.which(name, path=folders) for name in names)), None) or missing(what)


def library(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        missing(f"the Python package {name}")
