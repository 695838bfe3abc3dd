"""Comparing with an earlier report, from its workbook alone."""

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

from reportgen.errors import InputError
from tests.support import office
from tests.support.programs import ROOT
from tests.support.samples import codes, column, first, grouped, report_of, scored, text_of

pytestmark = pytest.mark.xdist_group("previous")
STORED = ROOT / "tests" / "stored"
THEN, NOW = scored(20_000, seed=1), scored(15_000, base_rate=0.12, separation=0.6, seed=2)
PRICES = {"cost": 1, "value": 8}


def saved(report, folder, name="last.xlsx"):
    report.to_excel(folder / name)
    return folder / name


def passing(data, rule):
    _, comparison, cutoff = rule.split()
    return {">=": np.greater_equal, "<=": np.less_equal}[comparison](data["s"], float(cutoff))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """As it was written, as a spreadsheet program saved it, and with another price typed in."""
    folder = tmp_path_factory.mktemp("previous")
    written = saved(report_of(THEN, **PRICES), folder)
    edited = office.edited(written, folder / "edited.xlsx", cost_per_contact=2)
    return written, edited, *office.recalculated([written, edited], folder / "saved")


@pytest.mark.parametrize(("which", "cost"), [(0, 1), (2, 1), (3, 2)])
def test_last_times_cutoff_on_todays_rows(files, which, cost):
    report = report_of(NOW, cost=1, value=9, previous=files[which])
    earlier = first(report_of(THEN, cost=cost, value=8), "decision")
    then, now, new = report.tables["previous_cutoff"].itertuples()
    assert (then.rule, then.rows, then.profit) == (earlier.rule, earlier.contacts, approx(earlier.profit))
    taken = passing(NOW, now.rule)
    assert (now.rows, now.positives) == (taken.sum(), NOW["y"][taken].sum())
    assert now.profit == approx(9 * now.positives - now.rows) and now.profit < new.profit
    assert (new.rule, new.profit) == tuple(first(report, "decision")[["rule", "profit"]])

    assert column(report, "previous", "base_rate") == approx([THEN["y"].mean(), NOW["y"].mean()])
    assert column(report, "previous", "gini") == approx(
        [2 * roc_auc_score(each["y"], each["s"]) - 1 for each in (THEN, NOW)]
    )
    deciles = np.sort(THEN["s"])[2000::2000]
    shares = np.bincount(np.digitize(NOW["s"], deciles)) / 15_000
    assert column(report, "previous", "psi")[1] == approx(np.sum((shares - 0.1) * np.log(shares / 0.1)))
    assert "in the earlier report" in text_of(report, "ranking_decay") and "drift" in codes(report)
    assert str(files[which].parent) not in report.to_html()


@pytest.mark.parametrize(
    "options",
    [
        {"direction": "low", "good_profit": 1, "bad_loss": 6},
        {"direction": "low", "capacity": 333},
        {"direction": "low", "threshold": -1.234, "base_rate": 0.02},
        {"direction": "low", "weight": "w", "cost": 9, "value": 1},
    ],
)
def test_the_same_rows_show_no_change(options, tmp_path):
    data = THEN | {"s": -THEN["s"].round(1) / 3, "w": np.resize([0.5, 1, 3], 20_000)}
    report = report_of(data, **options, previous=saved(report_of(data, **options), tmp_path))
    cutoffs = report.tables["previous_cutoff"]
    assert cutoffs.rule.nunique() == 1
    for name in ("rows", "positives", "profit"):
        assert cutoffs[name].tolist() == approx([cutoffs[name][2]] * 3, nan_ok=True)
    assert report.tables["checks"].change.tolist() == approx([0] * len(report.tables["checks"]), abs=1e-6)


def test_it_follows_the_model_that_was_decided_with(tmp_path):
    def two(data):
        return data | {"noisy": data["s"] + np.resize([2, -1, 0], len(data["s"]))}

    earlier = saved(report_of(two(THEN), score=["s", "noisy"], model="noisy", **PRICES), tmp_path)
    both = report_of(two(NOW), score=["s", "noisy"], previous=earlier, **PRICES)
    assert first(both, "previous_cutoff").rule.startswith("noisy >=")
    assert first(report_of(NOW, previous=earlier), "previous_cutoff").rule.startswith("s >=")


def test_groups_are_matched_by_name(tmp_path):
    earlier = saved(grouped({"a": (50, 50), "b": (30, 70), "c": (5, 195)}, cost=1, value=5), tmp_path)
    now = grouped({"a": (10, 90), "b": (40, 60), "c": (60, 140)}, cost=1, value=5, previous=earlier)
    assert column(now, "previous_cutoff", "profit") == [200, 50, 200]
    others = grouped({"x": (10, 90), "y": (40, 60)}, previous=earlier)
    assert "does not apply" in str(others) and np.isnan(column(others, "previous", "psi")[1])
    assert "does not apply" in str(report_of(NOW, previous=earlier))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_stored_format_is_still_read(version):
    """THEN at these prices, as LibreOffice saved it."""
    report = report_of(NOW, **PRICES, previous=STORED / f"previous-{version}.xlsx")
    then, now, _ = report.tables["previous_cutoff"].itertuples()
    assert then.rows == passing(THEN, then.rule).sum() and now.rows == passing(NOW, then.rule).sum()
    assert then.profit == approx(first(report_of(THEN, **PRICES), "decision").profit)
    assert first(report, "previous").gini == approx(2 * roc_auc_score(THEN["y"], THEN["s"]) - 1)


@pytest.mark.parametrize("version", [2, 3])
def test_a_stored_workbook_of_edited_groups_serves_as_the_earlier_report(version):
    path, counts = (
        STORED / f"returned-{version}.xlsx",
        {"a": (3, 30), "b": (22, 48), "c": (8, 142), "d": (40, 10)},
    )
    then, now, _ = (
        grouped(counts, base_rate=None if version == 2 else 0.1, previous=path)
        .tables["previous_cutoff"]
        .itertuples()
    )
    assert then.rows == approx(office.named_values(path)["best_contacts"])
    if version == 3:  # format 2 saved an added group under a name that no data has
        assert (now.rows, now.positives) == approx((then.rows, then.positives))


def without_scores(data, every):
    return data | {"s": np.where(np.arange(len(data["s"])) % every, data["s"], np.nan)}


def test_scores_that_went_missing_since(files, tmp_path):
    lost = without_scores(THEN, 4)
    for earlier in (files[0], files[2], STORED / "previous-2.xlsx", STORED / "previous-3.xlsx"):
        assert "missing for 25% of the rows in this data, against 0% in the earlier report" in text_of(
            report_of(lost, previous=earlier), "drift"
        )
    unrecorded = report_of(lost, previous=STORED / "previous-1.xlsx")
    assert text_of(unrecorded, "missing_scores") == "Scores are missing for 25% of the rows in this data."
    as_before = report_of(lost, previous=saved(report_of(lost), tmp_path))
    assert "drift" not in codes(as_before)
    assert as_before.tables["checks"].query("check == 'missing_scores'").value.tolist() == [0.25, 0.25]


def test_drift_since_last_time_comes_first(files):
    drifted = report_of(NOW, **PRICES, previous=files[0])
    opening = "This data fails its checks against the earlier report"
    assert drifted.description.subject == opening
    assert drifted.headline.startswith(f"{opening}. On data like this: ") and "profit" not in drifted.headline
    assert "profit" in report_of(THEN, **PRICES, previous=files[0]).headline
    assert report_of(NOW, cost=9, value=1, previous=files[0]).headline.startswith(opening)


def test_last_times_cutoff_that_selects_far_more_is_a_warning(files):
    higher = THEN | {"s": THEN["s"] + 0.3}
    report = report_of(higher, **PRICES, previous=files[0])
    rule = first(report, "previous_cutoff").rule
    (row,) = report.tables["checks"].query("check == 'volume_shift' and period == 'now'").itertuples()
    assert (row.reference, row.value) == approx([passing(each, rule).mean() for each in (THEN, higher)])
    assert "At last time's cutoff, the share of rows that are contacted rose" in text_of(
        report, "volume_shift"
    )


def test_few_outcomes_so_far_are_named(files):
    young = NOW | {"y": np.where(np.arange(15_000) % 5, np.nan, NOW["y"])}
    assert "Only 20% of its outcomes are in" in text_of(report_of(young, previous=files[0]), "drift")


def test_periods_and_last_time_say_a_fault_once(files):
    data = {key: np.append(THEN[key], NOW[key]) for key in "ys"} | {"m": [1] * 20_000 + [2] * 15_000}
    both = report_of(data, period="m", previous=files[0])
    latest = both.tables["checks"].query("check == 'ranking_decay' and status != 'green'")
    assert dict(latest[["over", "status"]].values) == {"period": "red", "run": "amber"}
    assert codes(both).count("drift") == codes(both).count("ranking_decay") == 1
    assert (
        both.headline.startswith("2 fails its checks")
        and str(both).count("The ranking has become worse at") == 1
    )


def test_a_workbook_that_cannot_serve_says_why(files, tmp_path):
    (tmp_path / "text.xlsx").write_text("no workbook")
    amounts = report_of(THEN | {"a": THEN["y"] * 5.0}, label=None, amount="a")
    for path, reason in (
        (STORED / "returned-1.xlsx", "made by reportgen 0.1.0"),
        (tmp_path / "absent.xlsx", "cannot be read"),
        (tmp_path / "text.xlsx", "cannot be opened as a workbook"),
        (files[1], "no values"),
        (office.edited(files[0], tmp_path / "later.xlsx", saved_format=4), "later version"),
        (saved(amounts, tmp_path), "amounts alone"),
    ):
        with pytest.raises(InputError, match=reason) as raised:
            report_of(NOW, previous=path)
        assert raised.value.option == "previous"


@pytest.mark.parametrize("options", [{"capacity": 2}, {"threshold": 0.6}])
def test_rows_between_the_last_score_then_and_the_written_cutoff_are_selected(options, tmp_path):
    earlier = saved(report_of({"s": [0.9, 0.77, 0.3, 0.1], "y": [1, 0, 1, 0]}, **options), tmp_path)
    data = {"s": np.array([0.8, 0.72, 0.65, 0.5, 0.2]), "y": [1, 1, 0, 1, 0]}
    _, now, _ = report_of(data, previous=earlier).tables["previous_cutoff"].itertuples()
    assert now.rows == passing(data, now.rule).sum() > 1
    assert "does not apply" in str(report_of(data, direction="low", previous=earlier))
