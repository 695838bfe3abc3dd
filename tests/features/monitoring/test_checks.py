"""The checks: each kind of break raises its own alarm, says why, and leaves a stable model alone."""

import html
import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.stats import beta

import reportgen
from benchmarks.checks import BREAKS, COMMON, OPTIONS, Month, false_drift, months
from reportgen.core.statistics import beta_below
from reportgen.errors import InputError
from reportgen.options.parsing import CHECKS
from tests.support.samples import codes, report_of, scored, text_of

CAUSES = {
    "ranking_decay": "The ranking has become worse",
    "rate_shift": "The share of positives (rose|fell) from .* in 2025-01 to .* in 2025-06",
    "score_shift": "The scores in 2025-06 have shifted from those in 2025-01",
    "missing_scores": r"Scores are missing for (39|40)[.\d]*% of the rows in 2025-06, against 0%",
    "stop_decay": "reached 0% of the positives in 2025-06, against .* in 2025-01",
    "input_shift": r"“x” has shifted: it is empty for 7[67][.\d]*% of the rows in 2025-06, against 2[12]",
}
WITHOUT_OUTCOMES = dict.fromkeys(("missing_scores", "score_shift", "volume_shift"), "green")


def report(*kinds, **options):
    return reportgen.build(months(np.random.default_rng(3), *kinds), **OPTIONS | options)


def statuses(report, period):
    checks = report.tables["checks"]
    return dict(checks[checks.period == period][["check", "status"]].values)


def verdict(report):
    sections = report.description.sections
    return next(section for section in sections if section.name == "Checks").blocks[0].text.value


@pytest.mark.parametrize("name", BREAKS)
def test_each_break_raises_its_own_alarm(name):
    usual, last, options, expected = BREAKS[name]
    broken = report(*[usual] * 5, last, **options)
    assert {"drift", *expected} <= set(codes(broken, "warning"))
    assert re.search(CAUSES[expected[0]], text_of(broken, expected[0]))
    not_green = {check for check, status in statuses(broken, "2025-06").items() if status != "green"}
    assert not_green == set(codes(broken)) & set(CHECKS)
    assert set(statuses(broken, "2025-05").values()) == {"green"}
    if expected[0] not in ("ranking_decay", "stop_decay"):
        assert not {"ranking_decay", "stop_decay"} & not_green
    if expected == ["score_shift"]:
        assert statuses(broken, "2025-06")["score_shift"] == "amber"


def test_a_stable_model_is_told_so():
    stable = report(*[COMMON] * 3, cost=1, value=20)
    assert codes(stable, "warning") == [] and "profit" in stable.headline
    assert verdict(stable) == "All 7 checks are green: 2025-03 shows no important change from 2025-01."
    assert false_drift(3, 100, runs=20) <= 0.1


def test_a_change_must_be_both_real_and_large():
    slight = report(Month(10**7, 0.05), Month(10**7, 0.052, believed_rate=0.05, separation=0.93))
    assert "drift" not in codes(slight)
    few = report(Month(200, 0.05), Month(200, 0.08, believed_rate=0.05))
    assert "drift" not in codes(few) and "can be chance" in verdict(few)


def test_a_slow_decay_shows_as_a_trend():
    fading = [Month(700, 0.1, separation) for separation in np.linspace(1.2, 0.8, 24)]
    assert "ranking_decay" in codes(report(*fading))
    assert "ranking_decay" not in codes(report(fading[0], fading[-1]))


def test_only_the_latest_period_raises_a_finding():
    mended = report(COMMON, replace(COMMON, unscored=0.5), COMMON)
    assert "drift" not in codes(mended) and statuses(mended, "2025-02")["missing_scores"] == "red"
    assert "not every check was green in 2025-02" in mended.to_html()


def test_a_failed_period_withdraws_the_promise():
    failed = report(COMMON, COMMON, Month(rate=0.01, believed_rate=0.05), cost=1, value=20)
    assert failed.headline.startswith("2025-03 fails its checks") and "profit" not in failed.headline
    assert "profit" not in failed.description.subject
    assert "If its outcomes are not all in yet" in text_of(failed, "drift")


def test_outcomes_that_are_still_to_come():
    data = months(np.random.default_rng(3), COMMON, COMMON, COMMON)
    is_last = pl.col("month") == "2025-03"

    def without(labels):
        known = data.with_columns(y=pl.when(~labels).then("y"))
        return reportgen.build(known, **OPTIONS, cost=1, value=20)

    none = without(is_last)
    assert "drift" not in codes(none) and "checked up to 2025-02" in verdict(none)
    assert statuses(none, "2025-03") == WITHOUT_OUTCOMES
    assert none.tables["periods"][["profit", "profit_change"]].iloc[-1].isna().all()
    some = without(is_last & pl.when(pl.col("y") == 1).then(pl.col("x") != "").otherwise(pl.col("x") == "a"))
    assert "of its outcomes are in, so this may change" in text_of(some, "rate_shift")
    assert np.isnan(some.tables["periods"].profit_change.iloc[-1])


def young(*kinds, labelled):
    """The months, and one more with only so many of its outcomes in."""
    data = months(np.random.default_rng(3), *kinds, COMMON, labelled)
    *_, pending, last = data["month"].unique().sort()
    return data.with_columns(
        y=pl.when(pl.col("month") != pending).then("y"), month=pl.col("month").replace(last, pending)
    )


def test_a_few_early_outcomes_neither_hide_a_fault_nor_make_one():
    options = OPTIONS | {"cost": 1, "value": 20}
    data = young(COMMON, replace(COMMON, shuffled_below=1.3), labelled=replace(COMMON, rows=200))
    hidden = reportgen.build(data, **options)
    assert hidden.description.subject == "2025-02 fails its checks" and "profit" not in hidden.headline
    assert "outcomes of 2025-03 are in, so results are checked up to 2025-02" in text_of(hidden, "drift")
    assert statuses(hidden, "2025-03") == WITHOUT_OUTCOMES
    both_splits = pl.concat(data.with_columns(part=pl.lit(name)) for name in ("train", "test"))
    assert "2025-03" not in reportgen.build(both_splits, **options, split="part").description.subject
    assert "ranking_decay" not in statuses(reportgen.build(both_splits, **options, split="part"), "2025-03")

    # Defaults are often known long before the good loans are.
    calm = reportgen.build(young(COMMON, COMMON, labelled=Month(300, 0.5, believed_rate=0.05)), **options)
    assert "drift" not in codes(calm) and "checked up to 2025-02" in verdict(calm)


def test_a_period_that_has_just_begun_cannot_clear_a_fault():
    broken = replace(COMMON, shuffled_below=1.3)
    begun = report(COMMON, broken, replace(COMMON, rows=150))
    assert begun.headline.startswith("2025-02 fails its checks")
    assert "too few outcomes to judge in 2025-03" in text_of(begun, "drift")
    assert "drift" not in codes(report(COMMON, broken, replace(COMMON, rows=5000)))
    assert report(COMMON, COMMON, Month(150, 0.4, believed_rate=0.05)).headline.startswith("2025-03 fails")


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ({"shift": 0.8}, "score_shift"),
        ({"shift": 0.8}, "volume_shift"),
        ({"unscored": 0.4}, "missing_scores"),
        ({"empty_input": 0.77}, "input_shift"),
        ({"shuffled_below": 1.3}, "ranking_decay"),
    ],
)
@pytest.mark.parametrize("small_months", [1, 5])
def test_fifteen_rows_clear_no_alarm(fault, code, small_months):
    begun = report(COMMON, replace(COMMON, **fault), *[replace(COMMON, rows=15)] * small_months, watch="x")
    assert code in codes(begun, "warning") and "2025-02" in text_of(begun, code)
    assert re.match("2025-02 fails its checks.* too few (rows|outcomes) to judge", text_of(begun, "drift"))


def test_a_smaller_period_that_is_large_enough_clears_an_alarm_about_the_scores():
    shifted = COMMON, replace(COMMON, shift=0.8)
    assert "score_shift" not in codes(report(*shifted, replace(COMMON, rows=500)))
    assert "drift" not in codes(report(*shifted, replace(COMMON, rows=3000)))


def alerts(cap, **options):
    """The scores of the second of two months are capped. Its outcomes are not in."""
    s = 1 / (1 + np.exp(3 - np.random.default_rng(0).normal(size=40_000)))
    y, is_last = np.random.default_rng(1).random(len(s)) < s, np.arange(len(s)) >= 20_000
    data = {"s": np.where(is_last, s.clip(0, cap), s), "y": np.where(is_last, np.nan, y), "m": 1 + is_last}
    return report_of(data, period="m", action="review", threshold=0.25, **options), data["s"].reshape(2, -1)


def test_alerts_that_dry_up_are_red_without_any_outcome():
    dry, _ = alerts(cap=0.2)
    assert codes(dry, "warning")[:2] == ["drift", "volume_shift"]
    assert statuses(dry, "2") == WITHOUT_OUTCOMES | {"volume_shift": "red"}
    assert re.search(r"rows that are reviewed fell from [23][.\d]*% in 1 to 0% in 2", text_of(dry, "drift"))
    assert statuses(alerts(cap=0.2, red="volume_shift=150%")[0], "2")["volume_shift"] == "amber"
    assert "drift" not in codes(alerts(cap=0.2, amber="volume_shift=150%")[0])


def test_the_volume_is_the_share_that_passes_the_threshold():
    steady, scores = alerts(cap=1)
    volume = steady.tables["checks"].query("check == 'volume_shift'")
    assert volume.value.tolist() == approx((scores >= 0.25).mean(axis=1))
    assert set(volume.status) == {"green"}


def two_months(first, second, **options):
    """Each month is a list of (score, positives, negatives)."""
    rows = [
        (month, score, y, count)
        for month, bands in enumerate((first, second), 1)
        for score, *counts in bands
        for y, count in zip((1, 0), counts, strict=True)
    ]
    data = pl.DataFrame(rows, schema=["month", "s", "y", "n"], orient="row")
    checks = reportgen.build(data, **OPTIONS | options).tables["checks"]
    return checks[checks.period == "2"].set_index("check")


def test_a_tie_that_the_cutoff_splits_counts_in_part():
    # 3,000 contacts are the 2,500 rows that score 3 and a tenth of the 5,000 that score 2.
    first, second = (
        [(3, 300, 700), (2, 300, 2700), (1, 60, 5940)],
        [(3, 450, 1050), (2, 200, 1800), (1, 65, 6435)],
    )
    volume = two_months(first, second, capacity=3000).loc["volume_shift"]
    assert (volume.reference, volume.value, volume.status) == (approx(0.13), approx(0.17), "amber")


def test_a_rate_over_a_half_is_measured_against_the_rarer_outcome():
    # The negatives go from 10% to 16%, which is 60% more. The positives are only 7% fewer.
    rate = two_months([(3, 5000, 200), (2, 4000, 800)], [(3, 4700, 320), (2, 3700, 1280)]).loc["rate_shift"]
    assert (rate.reference, rate.value) == approx([0.9, 0.84])
    assert (rate.change, rate.status) == (approx(0.6), "red")


def test_a_weaker_top_in_the_holdout_is_told_in_figures_that_the_table_shows():
    parts = scored(4000, separation=2), scored(4000, separation=0.8, seed=1)
    data = {name: np.concatenate([part[name] for part in parts]) for name in "ys"}
    weaker = report_of(data | {"part": np.repeat(["train", "test"], 4000)}, split="part")
    text = text_of(weaker, "stop_decay")
    shares = re.findall(r"[\d.]+%", text)
    wrongly_picked, in_holdout, in_training = (float(share[:-1]) / 100 for share in shares)
    for part, reached in zip(parts, (in_training, in_holdout), strict=True):
        threshold = np.quantile(part["s"][part["y"] == 0], 1 - wrongly_picked)
        assert np.mean(part["s"][part["y"] == 1] > threshold) == approx(reached, abs=0.01)
    table = next(each for each in weaker.description.sections if each.name == "Checks").blocks[1]
    found = dict(zip(table.columns[0].value, table.columns[2].value, strict=True))
    assert all(share in found["Top of the ranking"] for share in shares)


def test_outcomes_that_are_always_few_are_still_judged():
    data = months(np.random.default_rng(3), COMMON, COMMON, replace(COMMON, shuffled_below=1.3))
    sampled = data.with_columns(y=pl.when(pl.col("x") == "a").then("y"))
    assert reportgen.build(sampled, **OPTIONS).headline.startswith("2025-03 fails its checks")


def cancelling(part, low=0.03, high=0.07):
    """The scores expect 20 and 180 positives in two bands of 2,000 rows."""
    positives = np.array([low, high]) * 2000
    counts = {"y": [1, 1, 0, 0], "s": [0.01, 0.09] * 2, "n": np.round([*positives, *(2000 - positives)])}
    return pl.DataFrame(counts | {"part": part})


@pytest.mark.parametrize("over", [{}, {"period": "part", "reference": "train"}, {"split": "part"}])
def test_errors_that_cancel_are_no_calibration(over):
    data = pl.concat([cancelling("train", 0.01, 0.09), cancelling("test")]) if over else cancelling("test")
    off = reportgen.build(data, **OPTIONS | {"period": None} | over, edges="0.05")
    assert "miscalibrated" in codes(off, "warning")
    assert "off as probabilities in bins 1 and 2" in text_of(off, "miscalibrated")
    if over:
        (row,) = off.tables["checks"].query("check == 'miscalibrated' and period == 'test'").itertuples()
        assert (row.status, row.value, row.reference, row.change) == ("amber", 200, approx(200), approx(0.4))
    if "period" not in over:
        sheet = next(each for each in off.description.sections if each.name == "Calibration")
        assert sheet.blocks[0].text.value.startswith(
            "The scores are off as probabilities in bins 1 and 2. In all, they predict 200 positives, and "
            "there are 200. That gap is small only because the errors cancel each other"
        )


def test_a_further_split_that_collapses_is_a_warning():
    def with_later(month):
        names = {"2025-01": "train", "2025-02": "test", "2025-03": "later"}
        data = months(np.random.default_rng(3), COMMON, COMMON, month)
        named = data.with_columns(pl.col("month").replace(names))
        return reportgen.build(named, **OPTIONS | {"period": None}, split="month")

    collapsed = with_later(replace(COMMON, shuffled_below=1.3))
    assert "ranking_decay" in codes(collapsed, "warning") and "drift" not in codes(collapsed)
    assert verdict(collapsed).startswith("The “later” split fails its checks. The ranking is weaker")
    assert "<h3>Compared with the training rows</h3>" in html.unescape(collapsed.to_html())
    assert codes(with_later(COMMON), "warning") == []


def test_a_file_without_outcomes_is_told_what_to_do():
    with pytest.raises(InputError, match=r"outcomes are not in yet.* period="):
        report_of({"y": [None] * 4, "s": [1, 2, 3, 4]})
    with pytest.raises(InputError, match="that the outcomes are in") as raised:
        report_of({"y": [0] * 4, "s": [1, 2, 3, 4]})
    assert "empty" not in str(raised.value)


def test_a_period_with_no_score_at_all():
    blank = report(COMMON, COMMON, replace(COMMON, unscored=1.0))
    assert "missing for 100% of the rows in 2025-03" in text_of(blank, "drift")
    with pytest.raises(InputError, match="2025-03"):
        report(COMMON, COMMON, replace(COMMON, unscored=1.0), reference="2025-03")


def test_periods_may_be_plain_names():
    data = months(np.random.default_rng(3), COMMON, replace(COMMON, shuffled_below=1.3))
    named = data.with_columns(pl.col("month").replace({"2025-01": "development", "2025-02": "current"}))
    text = text_of(reportgen.build(named, **OPTIONS, reference="development"), "drift")
    assert text.startswith("current fails") and "in development" in text


def test_groups_are_checked_too():
    data = scored(4000) | {"m": np.repeat([1, 2], 2000)}
    data["g"] = np.where((data["m"] == 2) & (np.arange(4000) % 2 == 0), 0, data["s"].round())
    assert "score_shift" in codes(report_of(data, score=None, group_by="g", period="m"))


def test_scores_that_were_never_probabilities_have_not_drifted():
    always = report(*[replace(COMMON, believed_rate=0.5)] * 3)
    assert "miscalibrated" in codes(always) and "drift" not in codes(always)


def test_a_pd_that_is_too_low_needs_no_periods():
    def findings(month, **options):
        return reportgen.build(month.draw(np.random.default_rng(1)), **OPTIONS | {"period": None} | options)

    low = findings(Month(rate=0.018, believed_rate=0.006))
    assert "too low as probabilities" in text_of(low, "miscalibrated")
    assert "miscalibrated" not in codes(findings(COMMON))
    # On oversampled rows, scores may fit the sample or the truth.
    for believed in (0.3, 0.01):
        assert "miscalibrated" not in codes(findings(Month(rate=0.3, believed_rate=believed), base_rate=0.01))
    assert "miscalibrated" in codes(findings(Month(rate=0.3, believed_rate=0.05), base_rate=0.01))


def test_the_beta_distribution_equals_scipys():
    random = np.random.default_rng(0)
    for rows in np.geomspace(1, 1e9, 200):
        a = int(rows * 10 ** random.uniform(-4, 0)) + 0.5
        b = int(rows) - a + 1
        x = beta.ppf(random.uniform(0.001, 0.999), a, b)
        assert beta_below(x, a, b) == approx(beta.cdf(x, a, b), abs=2e-4 if min(a, b) > 1e6 else 1e-5)


def test_limits_can_be_set():
    kinds = (COMMON, Month(rate=0.07, believed_rate=0.07))

    def status(**limits):
        return statuses(report(*kinds, **limits), "2025-02")["rate_shift"]

    assert [status(), status(red="rate_shift=25%"), status(amber={"rate_shift": 0.8})] == [
        "amber",
        "red",
        "green",
    ]
    with pytest.raises(InputError, match="one of missing_scores"):
        status(red="rate=1")


def test_fail_on_drift_is_a_gate(run):
    months(np.random.default_rng(3), COMMON, replace(COMMON, shuffled_below=1.3)).write_csv("in.csv")
    result = run(
        "in.csv",
        *(f"--{name.replace('_', '-')}={value}" for name, value in OPTIONS.items()),
        "--fail-on=drift",
        "--json",
    )
    assert result.exit_code == 1
    assert {"check", "period", "value", "reference", "status"} <= set(
        json.loads(result.stdout)["tables"]["checks"][0]
    )


def test_splits_get_the_checks_but_no_drift():
    data = scored(6000) | {"part": np.repeat(["train", "test"], 3000)}
    data |= {"s": data["s"] + (data["part"] == "test"), "age": np.arange(6000) % 50 + 20.0}
    shifted = report_of(data, split="part", watch="age")
    assert codes(shifted, "warning") == ["score_shift"] and "volume_shift" in codes(shifted, "note")
    assert statuses(shifted, "test") == dict.fromkeys(CHECKS.keys() - {"miscalibrated"}, "green") | {
        "score_shift": "red",
        "volume_shift": "red",
    }


@pytest.mark.parametrize(
    ("before", "after", "band"),
    [
        ([0] * 97 + [1] * 3, [0] * 60 + [1] * 20 + [None] * 20, "0"),
        ([5] * 100, [5] * 60 + [7] * 30 + [3] * 10, "5"),
        (range(100), [*range(50), *[200] * 50], "90 and over"),
        (["N", "S"] * 50, ["N", "south"] * 25 + ["x", "y"] * 25, "any other value"),
        ([None] * 100, [None, 1.5] * 50, "any number"),
    ],
)
def test_a_watched_input_names_the_band_that_moved(before, after, band):
    data = scored(2000) | {
        "m": np.repeat([1, 2], 1000),
        "x": [*before] * 10 + [*after] * 10,
        "calm": [1, 2] * 1000,
    }
    moved = report_of(data, period="m", watch="calm,x")
    assert f"“x” has shifted: it is {band} for" in text_of(moved, "input_shift")
    assert moved.tables["inputs"].set_index("column").csi["calm"] == 0


def test_rare_values_of_a_watched_input_stay_out_of_the_report():
    jobs = [f"rare job {row}" if row < 12 else ("nurse", "driver", "cook")[row % 3] for row in range(600)]
    page = report_of(scored(600) | {"m": [1, 2] * 300, "job": jobs}, period="m", watch="job").to_html()
    assert "nurse" in page and "rare job" not in page
