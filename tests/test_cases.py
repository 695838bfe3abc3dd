"""Small cases, worked by hand, each standing for a kind of fault."""

import numpy as np
import pytest
from pytest import approx

import reportgen
from reportgen import InputError
from tests.support.samples import codes, column, first, from_counts, report_of, text_of


@pytest.mark.parametrize("y", [[1, 1, 0, 0], [0, 0, 1, 1]])
def test_row_order_does_not_decide_ties(y):
    report = report_of({"y": y, "s": [0.5] * 4})
    assert first(report, "summary")[["auc", "ks"]].tolist() == [0.5, 0]
    assert column(report, "bins", "bin_lift") == column(report, "bins", "cumulative_lift") == [1] * 4


def test_repeated_bin_edges():
    rows = from_counts((0.9, 2, 0), (0.1, 2, 6))
    assert column(report_of(rows, bins=5), "bins", "gain") == approx([0.5, 0.625, 0.75, 0.875, 1])
    kept = report_of(rows, bins=5, ties="keep").tables["bins"]
    assert kept[["bin", "depth", "bin_lift"]].to_numpy() == approx(np.array([[1, 0.2, 2.5], [2, 1, 0.625]]))


@pytest.mark.parametrize("y", [["churn", "stay", "churn", "stay"], [1, 2, 1, 2]])
def test_the_positive_class_is_never_guessed(y):
    rows = {"y": y, "s": [0.9, 0.8, 0.3, 0.1]}
    with pytest.raises(InputError, match="positive="):
        report_of(rows)
    assert first(report_of(rows, positive=y[0]), "summary").auc == 0.75


def test_a_missing_score_is_left_out_and_reported():
    report = report_of({"y": [0, 1, 0, 0], "s": [None, 0.9, 0.4, 0.2]})
    assert (report.input["rows_used"], report.input["rows_left_out"]) == (3, 1)
    assert "1 row left out" in text_of(report, "rows_left_out")
    assert first(report, "summary").auc == 1


@pytest.mark.parametrize("option", ["weight", "count"])
def test_weights_and_counts(option):
    report = report_of({"y": [1, 0, 1, 0], "s": [0.9, 0.7, 0.4, 0.1], "w": [1, 3, 2, 4]}, **{option: "w"})
    assert first(report, "summary").auc == approx(5 / 7)
    assert report.tables["bins"].iloc[3][["depth", "gain"]].tolist() == approx([0.4, 1 / 3])


def test_a_credit_score_is_not_ranked_backwards():
    rows = from_counts((520, 25, 0), (580, 25, 0), (700, 0, 25), (760, 0, 25))
    with pytest.raises(InputError, match="direction='low'"):
        report_of(rows)
    report = report_of(rows, direction="low", cost=1, value=2)
    assert (first(report, "summary").auc, first(report, "thresholds").threshold) == (1, 520)
    assert first(report, "decision").rule == "s <= 580"
    assert "worse than random" in text_of(report_of(rows, direction="high"), "no_better_than_random")


def test_too_few_rows_never_stop_for_direction():
    assert first(report_of(from_counts((1, 9, 0), (2, 0, 30))), "summary").auc == 0


def test_ks_comes_from_thresholds_not_bins():
    assert first(report_of({"y": [1, 1, 0, 0, 0, 0], "s": [6, 5, 4, 3, 2, 1]}, bins=2), "summary").ks == 1


def test_predicted_classes_given_as_scores():
    assert "few_scores" in codes(report_of(from_counts((1, 60, 40), (0, 40, 300))), "warning")


def test_one_class_only():
    with pytest.raises(InputError, match=r"(?s)one class.*1 label"):
        report_of({"y": [0, 0, None], "s": [0.1, 0.2, 0.3]})


def leaves(*rows):
    columns = dict(zip(("node", "events", "cases"), map(list, zip(*rows, strict=True)), strict=True))
    return reportgen.build(columns, group_by="node", positives="events", total="cases")


def test_a_totals_row_is_no_group():
    report = leaves(("A", 18, 30), ("B", 25, 67), ("Total", 43, 97))
    assert first(report, "summary")[["rows", "positives"]].tolist() == [97, 43]
    assert "total" in text_of(report, "rows_left_out")


def test_a_real_group_is_no_total():
    assert column(leaves(("A", 10, 20), ("B", 10, 20)), "groups", "rank") == [1, 1]


def test_impossible_counts_name_their_place():
    with pytest.raises(InputError, match=r"(?i)row 2.*events"):
        leaves(("A", 1, 5), ("B", 31, 30))
    with pytest.raises(InputError, match=r"(?i)row 2.*'w'"):
        report_of({"y": [1, 0], "s": [2, 1], "w": [1, -1]}, weight="w")


def test_oversampled_data():
    report = report_of(from_counts((0.8, 40, 10), (0.2, 10, 40)), base_rate=0.1)
    top = first(report, "thresholds")
    assert (top.support, top.precision, top.cumulative_lift) == approx((0.26, 0.3077, 3.077), abs=1e-4)
    assert first(report, "summary")[["auc", "base_rate", "rows"]].tolist() == approx([0.8, 0.1, 100])


def deciles(*positives):
    return report_of(from_counts(*((10 - at, each, 100 - each) for at, each in enumerate(positives))))


def test_noise_is_no_reversal():
    report = deciles(40, 30, 20, 12, 8, 10, 6, 4, 3, 2)
    assert codes(report, "warning") == []
    intervals = report.tables["bins"].loc[4:5, ["rate_low", "rate_high"]].to_numpy()
    assert intervals == approx(np.array([[0.041, 0.150], [0.055, 0.174]]), abs=5e-4)


def test_a_real_reversal_is_found():
    report = deciles(40, 30, 20, 12, 2, 35, 6, 4, 3, 2)
    assert text_of(report, "rank_reversal") == (
        "The order is wrong in one place: decile 6 has a clearly higher rate than decile 5 (35% against 2%)."
    )


def two_periods(reference, following):
    scores = [*reference, *following]
    rows = {"s": scores, "y": [1, 0] * (len(scores) // 2), "p": ["2026-01"] * 10 + ["2026-02"] * 10}
    return report_of(rows, period="p", bins=2, direction="high")


def test_drift_bands_are_frozen_on_the_reference():
    report = two_periods(range(1, 11), range(4, 14))
    assert column(report, "periods", "psi") == approx([0, 0.4159], abs=5e-5)
    assert "psi_smoothed" not in codes(report)


def test_an_empty_band_is_smoothed_and_said_to_be():
    report = two_periods(range(1, 11), range(6, 16))
    assert column(report, "periods", "psi")[1] == approx(1.384, abs=5e-4)
    assert "is only approximate" in text_of(report, "psi_smoothed")


def test_qini_is_radcliffes():
    rows = {"s": [2] * 6 + [1] * 6, "t": [1, 1, 1, 1, 0, 0] * 2, "y": [1, 1, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0]}
    report = report_of(rows, treatment="t", cost=1, value=4)
    assert report.tables["uplift"][["rows", "qini"]].to_numpy().tolist() == [[6, 3], [12, 2]]
    # Trapezoids of 0.75 and 1.25, less the random line's 1.
    assert first(report, "summary").qini_area == approx(1)
    assert first(report, "decision")[["contacts", "profit"]].tolist() == [6, 4 * 3 * 6 / 4 - 6]


def test_a_bin_that_lacks_an_arm():
    report = report_of({"s": [4, 3, 2, 1], "t": [1, 1, 0, 0], "y": [1, 0, 0, 0]}, treatment="t", bins=2)
    assert [row["uplift"] for row in report.to_dict()["tables"]["uplift_bins"]] == [None, None]
    assert [row["qini"] for row in report.to_dict()["tables"]["uplift"]] == [None, None, 1, 1]
    assert first(report, "summary").uplift == 0.5
    assert "not estimable" in repr(report)
