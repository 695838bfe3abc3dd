import pytest

from reportgen.counting import chunks, counter
from tests.engines.comparing import scored_table
from tests.support.programs import library


@pytest.fixture(scope="session")
def table():
    return scored_table()


@pytest.fixture
def small_steps(monkeypatch):
    """A few thousand rows then take every path that a hundred million do."""
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 500)
    monkeypatch.setattr(counter, "EVERY_SCORE_UP_TO", 100)


@pytest.fixture(scope="session")
def duckdb():
    return library("duckdb")


@pytest.fixture
def relation(duckdb):
    with duckdb.connect() as connection:
        yield connection.from_df
