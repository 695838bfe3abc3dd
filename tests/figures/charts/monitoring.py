"""Segments and periods at the cutoff."""

from tests.figures.cases import MONITORED
from tests.figures.columns.monitoring import APPROVING
from tests.figures.expecting import Categories, chart_oracle


def at_the_stop(facet):
    def oracle(case, chart):
        columns = {"Profit": "profit", "Response rate": "selected_rate", "Bad rate": "bad_rate"}
        rows = case.tables[f"{facet}s"]
        return {name: Categories.of(rows, facet, key) for name, key in columns.items() if key in rows[0]}

    return oracle


chart_oracle(r"[\w ]+ at the cutoff by segment", MONITORED, APPROVING)(at_the_stop("segment"))
chart_oracle(r"[\w ]+ at the cutoff over time", MONITORED, APPROVING)(at_the_stop("period"))
