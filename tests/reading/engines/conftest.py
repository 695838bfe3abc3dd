import pytest

from reportgen.core import counting as counter
from reportgen.core import sorting as chunks
from tests.reading.engines.comparing import scored_table
from tests.support.programs import library


@pytest.fixture(autouse=True)
def counts_stay_in_the_engine(monkeypatch):
    """Short tables of counts go to memory, to be searched for totals. The seeded one should not."""
    monkeypatch.setattr("reportgen.reading.totals.ALWAYS_SEARCHED", 1_000)


@pytest.fixture(scope="session")
def table():
    return scored_table()


@pytest.fixture
def small_steps(monkeypatch):
    """A few thousand rows then take every path that a hundred million do."""
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 500)
    monkeypatch.setattr("reportgen.core.sorting.BLOCKS_WORTH_THREADS", 0)
    monkeypatch.setattr(counter, "EVERY_SCORE_UP_TO", 100)


@pytest.fixture(scope="session")
def duckdb():
    return library("duckdb")


@pytest.fixture
def relation(duckdb):
    with duckdb.connect() as connection:
        yield connection.from_df
