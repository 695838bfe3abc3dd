from functools import cache

import openpyxl
import pytest

from tests.support import office

collect_ignore = ["by_hand.py"]  # it needs another Python


@pytest.fixture(scope="session")
def books(workbooks):
    """A gallery workbook by name, with its formulas and styles. Shared, so leave it as it is."""
    return cache(lambda name: openpyxl.load_workbook(workbooks / f"{name}.xlsx"))


@pytest.fixture(scope="session")
def stored(workbooks):
    """The values in a gallery workbook, by name."""
    return cache(lambda name: office.values_of(workbooks / f"{name}.xlsx"))
