"""The charts of the columns that groups were found in."""

from tests.figures.columns.audiences import FOUND
from tests.figures.columns.measures import FOUND_BY
from tests.figures.expecting import Categories, chart_oracle


@chart_oracle("Rate by .*", FOUND)
def rate_by_band(case, chart):
    return {
        "Rate": Categories.of(case.rows_of("driver_bands", column=chart.title.split()[-1]), "band", "rate")
    }


@chart_oracle("(Amount per row|Uplift|Amount uplift) by (?!bin|decile|segment|arm).*", *FOUND_BY)
def figure_by_band(case, chart):
    name, column = chart.title.split(" by ")
    return {name: Categories.of(case.rows_of("driver_bands", column=column), "band", FOUND_BY[case])}
