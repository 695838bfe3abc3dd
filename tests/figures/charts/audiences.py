"""The charts of the columns that groups were found in."""

from tests.figures.columns.audiences import FOUND
from tests.figures.expecting import Categories, chart_oracle


@chart_oracle("Rate by .*", FOUND)
def rate_by_band(case, chart):
    return {
        "Rate": Categories.of(case.rows_of("driver_bands", column=chart.title.split()[-1]), "band", "rate")
    }
