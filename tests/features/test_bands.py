"""The user's own bands and grades, and the validator's view of them."""

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import trapezoid

import reportgen
from reportgen.errors import InputError
from tests.support.samples import codes, column, first, from_counts, report_of, scored

POINTS = from_counts((500, 8, 2), (520, 5, 5), (530, 1, 9), (560, 2, 18), (600, 0, 50))


def test_a_band_includes_its_lower_edge():
    low = report_of(POINTS, direction="low", edges="560,520,540")
    assert column(low, "bins", "band") == [
        "under 520",
        "520 to under 540",
        "540 to under 560",
        "560 and over",
    ]
    assert column(low, "bins", "rows") == [10, 20, 0, 70]
    assert column(low, "bins", "negatives") == [2, 14, 0, 68]
    assert column(low, "bins", "odds") == approx([2 / 8, 14 / 6, np.nan, 34], nan_ok=True)
    assert column(low, "bins", "ks") == approx([8 / 16 - 2 / 84, *[14 / 16 - 16 / 84] * 2, 0])
    assert column(low, "bins", "score_to") == approx([500, 530, np.nan, 600], nan_ok=True)
    assert first(low, "summary").ks_threshold == 520
    assert "KS peaks at a score of 520" in low.to_html()
    high = report_of(POINTS, direction="high", edges=[520, 560])
    assert column(high, "bins", "rows") == [70, 20, 10]


@pytest.mark.parametrize("seed", range(6))
def test_bands_are_exact_in_a_thinned_table(seed):
    random, data = np.random.default_rng(seed), scored(3000, seed=seed, decimals=2)
    edges, low = np.unique(random.uniform(-5, 5, 6).round(1)), seed % 2
    data |= {"w": random.lognormal(size=3000), "month": random.integers(1, 3, 3000)}
    options = {"weight": "w", "period": "month", "direction": ("high", "low")[low], "max_thresholds": 5}
    bins = report_of(data, edges=edges.tolist(), **options).tables["bins"][:: 1 if low else -1]
    band = np.digitize(data["s"], edges)
    for name, weights in (("rows", data["w"]), ("positives", data["w"] * data["y"])):
        assert bins[name].tolist() == approx(np.bincount(band, weights, len(edges) + 1))
    highest = [max(data["s"][band == each], default=np.nan) for each in range(len(edges) + 1)]
    assert bins["score_to" if low else "score_from"].tolist() == approx(highest, nan_ok=True)


def test_grades_keep_their_order_whatever_their_rates():
    table = {"grade": ["A", "c", "B"], "bad": [1, 20, 30], "n": [100, 100, 100]}
    options = {"score": "grade", "positives": "bad", "total": "n", "order": "D,C,B,A"}
    report = reportgen.build(table, **options, cost=1, value=10)
    assert column(report, "bins", "band") == ["D", "C", "B", "A"]
    assert column(report, "bins", "positives") == [0, 20, 30, 1]
    assert first(report, "decision").rule == "grade is D, C or B"
    assert "KS peaks at grade B" in report.to_html()
    assert not {"few_scores", "tie_at_edge"} & set(codes(report))
    with pytest.raises(InputError, match="'A' is not among the grades"):
        reportgen.build(table, **options | {"order": "C,B"})


@pytest.mark.parametrize("options", [{}, {"bins": 4, "ties": "keep"}])
def test_a_ready_band_table_keeps_its_bands(options):
    table = {"band": [4, 3, 2, 1], "n": [99, 101, 100, 100], "bad": [40, 25, 10, 5]}
    report = reportgen.build(table, score="band", positives="bad", total="n", **options)
    assert column(report, "bins", "rows") == table["n"]


@pytest.mark.parametrize("edges", ["1,1", "a,b", "nan", "1,inf"])
def test_edges_must_be_different_numbers(edges):
    with pytest.raises(InputError, match="different numbers"):
        report_of(POINTS, edges=edges)


@pytest.mark.parametrize("change", [lambda p: p**6, lambda p: p**20, lambda p: 1 - p**4])
def test_the_ends_of_the_bins_look_different(change):
    data = scored(5000)
    report = report_of(data | {"s": change(1 / (1 + np.exp(-data["s"])))}, direction="high")
    table = next(each for each in report.description.sections if each.name == "Deciles").blocks[0]
    (ends,) = (each for each in table.columns if each.key == "score_to")
    shown = [ends.format.show(value) for value in ends.value]
    tiny = [text for text, value in zip(shown, ends.value, strict=True) if value < 1e-8]
    others = [float(text) for text in shown if text not in tiny]
    assert set(tiny) <= {"<0.00000001"} and "E" not in "".join(shown)
    assert len(set(others)) == len(others) == 10 - len(tiny) and 0 not in others


def test_no_chart_is_drawn_twice_or_through_more_points_than_it_needs():
    sections = report_of(scored(20_000, base_rate=0.01, separation=3)).description.sections
    blocks = [block for section in sections for block in section.blocks_for("workbook")]
    charts = [chart for block in blocks for chart in getattr(block, "charts", ())]
    assert len({chart.title for chart in charts}) == len(charts)
    roc = next(chart for chart in charts if chart.title == "ROC").series[0]
    assert len(roc.x.value) <= 102 and np.diff(roc.y.value).max() < 0.2


def test_amounts_without_a_label_get_their_gini_and_a_holdout():
    def gini(amounts):
        return 2 * trapezoid(np.cumsum([0, *amounts]) / sum(amounts), dx=1 / len(amounts)) - 1

    random = np.random.default_rng(0)
    score, is_test = -np.arange(4000.0), np.arange(4000) % 2 == 1
    amount = random.gamma(2, size=4000) * np.exp(score / np.where(is_test, 4000, 1000))
    data = {"s": score, "a": amount, "part": np.where(is_test, "test", "train")}
    report = reportgen.build(data, score="s", amount="a", split="part")
    assert column(report, "summary", "gini") == approx([gini(amount[~is_test]), gini(amount[is_test])])
    assert {"overfit", "ranking_decay"} <= set(codes(report))
