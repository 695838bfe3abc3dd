"""The charts of the Groups and Drivers sheets."""

from tests.figures.cases import GROUPS, HELD_OUT_GROUPS
from tests.figures.columns.audiences import FOUND
from tests.figures.expecting import Categories, Curve, chart_oracle


@chart_oracle("Rate by .*", FOUND)
def rate_by_band(case, chart):
    return {
        "Rate": Categories.of(case.rows_of("driver_bands", column=chart.title.split()[-1]), "band", "rate")
    }


@chart_oracle("Gain from these counts", GROUPS, HELD_OUT_GROUPS)
def gain(case, chart):
    return {"Gain": Curve(lambda depth: case.lead.top(depth).gain), "Random": Curve(lambda depth: depth)}


@chart_oracle("Cumulative lift from these counts", GROUPS, HELD_OUT_GROUPS)
def lift(case, chart):
    return {
        "Cumulative lift": Curve(lambda depth: case.lead.top(depth).gain / depth),
        "Random": Curve(lambda depth: depth * 0 + 1),
    }
