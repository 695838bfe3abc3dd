"""Uplift in amounts, several arms and segments are checked against pandas."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import reportgen
from reportgen.outputs.terminal import summary_text

Z = 1.959963984540054
ARMS = {"treatment": "arm", "treated": "a", "control": "none"}


@pytest.fixture(scope="module")
def rows():
    random, size = np.random.default_rng(5), 6000
    frame = pd.DataFrame(
        {
            "score": random.random(size).round(4),
            "arm": random.choice(["a", "b", "none"], size),
            "region": random.choice(["north", "south"], size),
        }
    )
    is_moved = (frame.arm == "a") & (frame.region == "north")
    frame["bought"] = (random.random(size) < 0.1 + 0.5 * frame.score * is_moved).astype(int)
    frame["spend"] = frame.bought * random.gamma(4, 10, size).round(2)
    return frame


def table(report, name):
    return report.tables[name]


def extra_by_threshold(rows, column):
    is_treated = rows.arm == "a"
    steps = {"treated": is_treated, "control": ~is_treated}
    steps |= {f"of_{arm}": flags * rows[column] for arm, flags in steps.items()}
    top = pd.DataFrame(steps).groupby(rows.score).sum()[::-1].cumsum()
    top["rows"] = top.treated + top.control
    top["qini"] = (top.of_treated - top.of_control * top.treated / top.control).fillna(0)
    top["extra"] = ((top.of_treated / top.treated - top.of_control / top.control) * top.rows).fillna(0)
    return top


def assert_compares(found, treated, control):
    assert found.uplift == approx(treated.bought.mean() - control.bought.mean())
    assert found.uplift_low < found.uplift < found.uplift_high
    gap, margin = (
        treated.spend.mean() - control.spend.mean(),
        Z * np.hypot(treated.spend.sem(), control.spend.sem()),
    )
    interval = [found.amount_uplift_low, found.amount_uplift, found.amount_uplift_high]
    assert interval == approx([gap - margin, gap, gap + margin])


@pytest.mark.parametrize("label", [None, "bought"])
@pytest.mark.parametrize("most", [100, 5000])
def test_a_score_is_judged_on_the_extra_amount(rows, label, most):
    report = reportgen.build(
        rows, score="score", label=label, amount="spend", cost=4, max_thresholds=most, **ARMS
    )
    top = extra_by_threshold(rows[rows.arm != "b"], "spend")
    found, (decision,) = table(report, "uplift"), table(report, "decision").itertuples()
    assert (len(found) < len(top)) == (most == 100)
    assert found.extra_amount.tolist() == approx(top.extra[found.threshold].tolist())
    assert decision.profit == approx((top.extra - 4 * top.rows).max())
    assert 0.8 * decision.profit < decision.profit_expected <= decision.profit
    assert decision.profit_low < decision.profit < decision.profit_high
    depth, qini = np.append(0, top.rows / top.rows.max()), np.append(0, top.qini)
    area = np.diff(depth) @ (qini[1:] + qini[:-1]) / 2 - qini[-1] / 2
    assert table(report, "summary").qini_area[0] == approx(area)


def test_a_value_prices_the_extra_responses_although_there_are_amounts(rows):
    report = reportgen.build(rows, score="score", label="bought", amount="spend", cost=4, value=30, **ARMS)
    top = extra_by_threshold(rows[rows.arm != "b"], "bought")
    assert table(report, "decision").profit[0] == approx((30 * top.extra - 4 * top.rows).max())


def test_the_losses_of_negatives_count(rows):
    rows = rows[rows.arm != "b"].assign(spend=lambda each: each.spend - 1)
    report = reportgen.build(rows, score="score", label="bought", amount="spend", cost=4, **ARMS)
    top = extra_by_threshold(rows, "spend")
    assert table(report, "decision").profit[0] == approx((top.extra - 4 * top.rows).max())


@pytest.fixture(params=["memory", "duckdb"])
def build(request, tmp_path):
    def built(frame, **options):
        frame.to_csv(tmp_path / "rows.csv", index=False)
        engine = {"engine": pytest.importorskip("duckdb").__name__} if request.param == "duckdb" else {}
        return reportgen.build(tmp_path / "rows.csv", **engine, **options)

    return built


def test_every_other_arm_is_compared_with_the_control(rows, build):
    report = build(rows, label="bought", amount="spend", treatment="arm", control="none", cost=1)
    found = table(report, "arms")
    assert found.arm.tolist() == ["a", "b"]
    for each in found.itertuples():
        arm = rows[rows.arm == each.arm]
        assert_compares(each, arm, rows[rows.arm == "none"])
        assert [each.rows, each.rate, each.amount_per_row] == approx(
            [len(arm), arm.bought.mean(), arm.spend.mean()]
        )
        assert each.profit == approx(len(arm) * (each.amount_uplift - 1))
    assert report.headline.startswith("Of 2 arms, “a” did best. It beat “none”")


@pytest.mark.parametrize("score", [None, "score"])
def test_each_segment_has_its_own_uplift(rows, build, score):
    found = table(
        build(rows, label="bought", score=score, amount="spend", segment="region", **ARMS), "segments"
    )
    for each in found.itertuples():
        part = rows[rows.region == each.segment]
        assert_compares(each, part[part.arm == "a"], part[part.arm == "none"])
    assert dict(zip(found.segment, found.note.fillna(""), strict=True)) == {
        "north": "",
        "south": "could be 0",
    }


def test_a_missing_code_is_asked_about_and_then_left_out(rows, build):
    coded = rows.assign(score=rows.score.mask(rows.index % 10 == 0, -999).mask(rows.index % 10 == 1, 9999))
    with pytest.raises(reportgen.InputError, match="missing='-999,9999'"):
        build(coded, label="bought", score="score")
    found = build(coded, label="bought", score="score", missing="-999,9999")
    clean = reportgen.build(rows[rows.index % 10 > 1], label="bought", score="score")
    assert table(found, "thresholds").tp.tolist() == table(clean, "thresholds").tp.tolist()
    kept = build(coded, label="bought", score="score", missing="none")
    assert table(kept, "summary").rows[0] == len(rows)


def test_a_scale_that_ends_at_999_raises_no_question(rows):
    report = reportgen.build(rows.assign(score=(rows.score * 999).round()), label="bought", score="score")
    assert table(report, "thresholds").threshold[0] == 999


def test_a_missing_code_is_a_band_of_its_own(rows):
    coded = rows.assign(age=np.tile([20, 50, -999, 9999], len(rows) // 4))
    report = reportgen.build(
        coded, label="bought", score="score", segment="age", band={"age": [40]}, missing=[-999, 9999]
    )
    found = table(report, "segments").set_index("segment").rows
    assert found.tolist() == [len(rows) / 4] * 4
    assert {"-999", "9999"} < set(found.index)


@pytest.mark.parametrize("ranked", [{"group_by": "tier"}, {"score": "score"}])
def test_arms_that_differ_by_design_are_refused_until_they_are_weighted(ranked):
    random, size = np.random.default_rng(0), 20_000
    tier = random.integers(0, 3, size)
    chance = np.array([0.9, 0.5, 0.5])[tier]
    mailed = random.random(size) < chance
    bought = random.random(size) < np.array([0.3, 0.05, 0.05])[tier] + mailed * (0.06 - 0.04 * tier)
    weight = 1 / (2 * np.where(mailed, chance, 1 - chance))
    frame = pd.DataFrame({"tier": tier, "score": 3 - tier, "mailed": mailed, "bought": bought, "w": weight})
    options = {"label": "bought", "treatment": "mailed", "depth": 1, **ranked}
    with pytest.raises(reportgen.InputError, match=r"rows were treated in one .* in another"):
        reportgen.build(frame, **options)

    rates = frame.groupby(["tier", "mailed"]).bought.mean().unstack()
    within_tiers = (rates[True] - rates[False]) @ frame.groupby("tier").size()
    decision = reportgen.build(frame, weight="w", **options).tables["decision"].iloc[0]
    assert decision.extra_responses == approx(within_tiers, rel=0.15)


@pytest.mark.parametrize(("value", "is_said"), [(10, False), (30, True), (60, False)])
def test_a_campaign_says_when_its_profit_could_be_a_loss(value, is_said):
    """The 50 extra responses could be as few as 21, which pay for 1,000 contacts only if each brings 48."""
    data = {"t": [1] * 1000 + [0] * 1000, "y": [1] * 150 + [0] * 850 + [1] * 100 + [0] * 900}
    report = reportgen.build(data, label="y", treatment="t", cost=1, value=value)
    assert ("may really have lost money" in summary_text(report.description)) == is_said
