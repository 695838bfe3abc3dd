"""The marks that a validator looks for."""

from tests.figures.cases import CORRECTED
from tests.figures.charts.curves import RESPONSES, share_of
from tests.figures.columns.validation import ks_peak
from tests.figures.expecting import Categories, Path, chart_oracle


@chart_oracle("KS", *RESPONSES)
def widest_gap(case, chart):
    peak = ks_peak(case.lead)
    return {"Widest gap": Path([(share_of(case, peak.depth), rate) for rate in (peak.fpr, peak.tpr)])}


@chart_oracle("Predicted and observed", CORRECTED)
def corrected_rate(case, chart):
    return {"Adjusted": Categories.of(case.tables["calibration"], "bin", "predicted_corrected")}
