"""Charts with a bar or a point for each bin, segment or period."""

from tests.figures.cases import CORRECTED, LIMITED, MODELS, MONITORED, SCORED, UNPRICED, UPLIFT
from tests.figures.columns.monitoring import BANDED
from tests.figures.columns.uplift import BY_SEGMENT, EACH_ARM
from tests.figures.expecting import Categories, chart_oracle


@chart_oracle("(Bin|Decile|Band) lift", SCORED, UNPRICED, CORRECTED, LIMITED, BANDED)
def bin_lift(case, chart):
    rate = case.lead.everyone.rate
    rows = [
        row | {"bin_lift_low": row["rate_low"] / rate, "bin_lift_high": row["rate_high"] / rate}
        for row in case.tables["bins"]
    ]
    return {chart.title: Categories.of(rows, "bin", "bin_lift")}


@chart_oracle("Decile lift", MODELS)
def bin_lift_of_each_model(case, chart):
    rows = {model: case.rows_of("bins", model=model, split="test") for model in case.models}
    return {f"{model}, test": Categories.of(each, "bin", "bin_lift") for model, each in rows.items()}


@chart_oracle("Predicted and observed", SCORED, CORRECTED, MODELS)
def calibration(case, chart):
    rows = case.rows_of("calibration", model=chart.ranking.removesuffix(", test"))
    return {name: Categories.of(rows, "bin", name.lower()) for name in ("Observed", "Predicted")}


@chart_oracle("Uplift by (bin|decile)", UPLIFT)
def uplift(case, chart):
    return {"Uplift": Categories.of(case.tables["uplift_bins"], "bin", "uplift")}


@chart_oracle("Uplift by segment", BY_SEGMENT)
def uplift_by_segment(case, chart):
    return {"Amount uplift": Categories.of(case.tables["segments"], "segment", "amount_uplift")}


@chart_oracle("Uplift by arm", EACH_ARM)
def uplift_by_arm(case, chart):
    return {"Amount uplift": Categories.of(case.tables["arms"], "arm", "amount_uplift")}


@chart_oracle("AUC by segment", MONITORED)
def segment_auc(case, chart):
    return {"AUC": Categories.of(case.tables["segments"], "segment", "auc")}


@chart_oracle("Cumulative lift by segment", MONITORED)
def segment_lift(case, chart):
    return {"Lift of its top 10%": Categories.of(case.tables["segments"], "segment", "cumulative_lift")}


@chart_oracle("AUC over time", MONITORED)
def period_auc(case, chart):
    return {"AUC": Categories.of(case.tables["periods"], "period", "auc")}


@chart_oracle("Top 10% lift over time", MONITORED)
def period_lift(case, chart):
    return {"Lift of the top 10%": Categories.of(case.tables["periods"], "period", "top_decile_lift")}
