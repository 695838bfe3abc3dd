"""Published and independently computed figures for public data, which is kept outside the project."""

import pytest
from pytest import approx

import reportgen
from tests.support.programs import ROOT
from tests.support.samples import codes, column, first, text_of

DATA = ROOT.parent / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="needs the reference data in ../shared/data")


def build(name, **options):
    return reportgen.build(DATA / f"{name}.csv", **options)


def test_lesson_deciles():
    report = build("lesson_deciles")
    assert column(report, "bins", "positives") == [46, 28, 12, 14, 12, 3, 8, 3, 1, 2]
    gains = [35.7, 57.4, 66.7, 77.5, 86.8, 89.1, 95.3, 97.7, 98.4, 100]
    assert [round(100 * gain, 1) for gain in column(report, "bins", "gain")] == gains
    lifts = [3.6, 2.2, 0.9, 1.1, 0.9, 0.2, 0.6, 0.2, 0.1, 0.2]
    assert [round(lift, 1) for lift in column(report, "bins", "bin_lift")] == lifts
    assert first(report, "summary")[["auc", "ks"]].tolist() == approx([0.7872608206, 0.4376560242], abs=1e-10)
    assert codes(report, "warning") == []
    assert "Decile 3 is the first" in text_of(report, "returns_flatten")


@pytest.mark.parametrize(("value", "contacts", "profit"), [(5, 223, 132), (10, 459, 521), (20, 615, 1625)])
def test_lesson_best_stops(value, contacts, profit):
    decision = first(build("lesson_deciles", cost=1, value=value), "decision")
    assert (decision.contacts, decision.profit) == (contacts, profit)


def test_minitab_tree_leaves():
    report = build("minitab_cart_nodes", group_by="node", positives="events", total="cases")
    assert column(report, "thresholds", "threshold") == approx([0.60, 0.37, 0.21, 0.11], abs=0.005)
    assert column(report, "thresholds", "fpr") == approx([0.0923, 0.4154, 0.7538, 1], abs=5e-5)
    assert column(report, "thresholds", "tpr") == approx([0.3051, 0.7288, 0.9322, 1], abs=5e-5)
    assert column(report, "thresholds", "tp") == [18, 43, 55, 59]
    assert column(report, "thresholds", "fp") == [12, 54, 98, 130]
    assert first(report, "summary").auc == approx(0.7)


def test_uci_bank_groups():
    report = build("uci_bank", label="y", group_by="default,housing,loan")
    assert len(report.tables["groups"]) == 8
    assert column(report, "thresholds", "tp") == [4, 283, 285, 477, 480, 505, 521, 521]
    assert column(report, "thresholds", "fp") == [13, 1394, 1406, 3333, 3364, 3734, 3989, 4000]
    assert first(report, "summary").auc == approx(0.6091166027, abs=1e-10)


def test_blorr_bank_by_month():
    report = build("blorr_bank_scored", label="y", score="score", period="month")
    assert first(report, "summary").auc == approx(0.8886, abs=5e-5)
    assert column(report, "bins", "positives") == [256, 128, 63, 30, 10, 14, 7, 4, 3, 2]
    months = report.tables["periods"].set_index("period")
    assert list(months.index[:4]) == ["jan", "feb", "mar", "apr"]
    assert months.auc[["may", "mar"]].tolist() == approx([0.9327, 0.5856], abs=5e-5)


@pytest.mark.parametrize(("weight", "auc"), [(None, 0.939313857389967), ("weight", 0.9324405222925298)])
def test_yardstick_two_classes(weight, auc):
    report = build("yardstick_two_class", label="truth", positive="Class1", score="Class1", weight=weight)
    assert first(report, "summary").auc == approx(auc, abs=1e-12)


def test_proc_delong():
    report = build("proc_asah", label="outcome", positive="Poor", score=["wfns", "s100b", "ndka"])
    aucs = [0.823678861788618, 0.731368563685637, 0.611957994579946]
    assert column(report, "summary", "auc") == approx(aucs, abs=1e-12)
    ndka = report.tables["summary"].iloc[2]
    assert (ndka.auc_low, ndka.auc_high) == approx((0.501244999, 0.722670990), abs=1e-9)
    assert column(report, "comparison", "z")[:2] == approx([2.208983591, 2.797775919], abs=1e-9)
    assert column(report, "comparison", "p_value")[:2] == approx([0.027175782, 0.005145580], abs=1e-9)
    assert column(report, "comparison", "verdict")[:2] == ["too close to call", "wfns is better"]


def test_yardstick_four_classes():
    report = build("yardstick_hpc_cv", label="obs", class_scores="VF,F,M,L")
    aucs = [0.9145977611, 0.7912642282, 0.8389398249, 0.9322526967]
    assert column(report, "summary", "auc") == approx(aucs, abs=1e-10)
    assert column(report, "averages", "auc") == approx([0.8692636277, 0.8683178674], abs=1e-10)


def test_hillstrom_uplift():
    arms = {"treatment": "segment", "treated": "Womens E-Mail", "control": "No E-Mail"}
    report = build("hillstrom", label="visit", score="womens", **arms)
    summary = first(report, "summary")
    assert (summary.treated_rate, summary.control_rate) == approx((0.151400, 0.106167), abs=5e-7)
    assert column(report, "uplift", "rows") == [23_433, 42_693]
    assert column(report, "uplift", "qini") == approx([860.192664, 967.400451], abs=1e-6)
    assert report.input["rows_left_out"] == 64_000 - 42_693
