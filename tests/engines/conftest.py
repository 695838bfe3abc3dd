import pytest

from reportgen.engines import bands, hull, ladder
from tests.engines.comparing import scored_table
from tests.support.programs import library


@pytest.fixture(scope="session")
def table():
    return scored_table()


@pytest.fixture
def small_steps(monkeypatch):
    """A few thousand rows then take every path that a hundred million do."""
    monkeypatch.setattr(bands, "BAND_SCORES", 400)
    monkeypatch.setattr(ladder, "CELLS", 20)
    monkeypatch.setattr(ladder, "FEW_ROWS", 300)
    monkeypatch.setattr(hull, "FEW_ROWS", 5)


@pytest.fixture(scope="session")
def duckdb():
    return library("duckdb")


@pytest.fixture
def relation(duckdb):
    with duckdb.connect() as connection:
        yield connection.from_df
