"""An array or a frame gives the same report as the column or file that it stands for."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from reportgen import InputError, build, gains_table
from tests.support.samples import EXAMPLES, column

CAMPAIGN = pd.read_csv(EXAMPLES / "campaign.csv", nrows=1500)
Y, NEW, OLD = (CAMPAIGN[name].to_numpy() for name in ("responded", "new_model", "old_model"))
FRAMES = [lambda frame: frame, pl.from_pandas, pa.table, lambda frame: frame.to_dict("list")]


def assert_same(report, expected):
    assert report.to_dict()["tables"] == expected.to_dict()["tables"]


@pytest.mark.parametrize(
    ("wrap", "has_frame"),
    [
        (list, False),
        (np.array, True),
        (pd.Series, False),
        (pd.Series, True),
        (pl.Series, False),
        (pa.array, True),
    ],
)
def test_every_role_takes_an_array(wrap, has_frame):
    roles = {"label": "responded", "score": "new_model", "split": "split", "segment": "region"}
    roles |= {"amount": "revenue", "period": "month", "id": "customer", "weight": "old_model"}
    data = pd.DataFrame({option: CAMPAIGN[name] for option, name in roles.items()})
    arrays = {option: wrap(data[option].tolist()) for option in roles}
    arrays["sample_weight"] = arrays.pop("weight")
    report = build(CAMPAIGN[["month"]] if has_frame else None, **arrays)
    assert_same(report, build(data, **{option: option for option in roles}))


@pytest.mark.parametrize("convert", FRAMES)
def test_a_frame_with_arrays_of_scores(convert):
    data = convert(CAMPAIGN[["responded", "old_model"]])
    expected = build({"y": Y, "lr": OLD, "gb": NEW}, label="y", score=["lr", "gb"])
    assert_same(build(data, label="responded", score={"lr": OLD, "gb": NEW}), expected)
    assert_same(
        build(data, label="responded", score={"lr": "old_model", "gb": np.c_[1 - NEW, NEW]}), expected
    )
    assert column(build(data, label=Y, score=["old_model", NEW]), "summary", "model") == [
        "old_model",
        "score",
    ]
    assert len(getattr(data, "columns", data)) == 2


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame])
def test_several_models_without_data(make):
    scores = {"model_0": OLD, "model_1": NEW}
    assert_same(build(label=Y, score=make(scores)), build({"y": Y, **scores}, label="y", score=list(scores)))


def test_a_list_of_arrays_is_several_models():
    assert column(build(label=Y, score=[OLD, NEW]), "summary", "model") == ["score", "score_2"]


def test_groups_counts_and_experiments_take_arrays():
    named = build(CAMPAIGN, label="responded", group_by=["region", "month"])
    assert_same(build(label=Y, group_by=CAMPAIGN[["region", "month"]]), named)
    assert_same(build(CAMPAIGN, label=Y, group_by=[CAMPAIGN.region, "month"]), named)
    assert_same(build(CAMPAIGN, label=Y, group_by=pd.Index(["region", "month"])), named)
    features = ["old_model", "region"]
    found = build(CAMPAIGN, label="responded", features=features)
    assert_same(build(label=Y, features=CAMPAIGN[features]), found)
    counts = {"group_by": ["a", "b"], "positives": [30, 10], "total": [50, 150]}
    assert_same(build(**counts), build(counts, **{name: name for name in counts}))
    trial = pd.read_csv(EXAMPLES / "experiment.csv", nrows=2000).set_axis(["score", "arm", "label"], axis=1)
    assert_same(
        build(label=trial.label, score=trial.score, treatment=trial.arm, treated="offer"),
        build(trial, label="label", score="score", treatment="arm", treated="offer"),
    )


def test_an_array_never_hides_a_column_that_another_option_names():
    expected = build(CAMPAIGN, label="responded", score="new_model", amount="revenue")
    assert build(CAMPAIGN, label=Y, score={"revenue": NEW}, amount="revenue").metrics == expected.metrics
    halved = build(CAMPAIGN, label=Y, score="new_model", weight=CAMPAIGN.new_model * 0 + 0.5)
    assert halved.metrics["auc"] == pytest.approx(expected.metrics["auc"])
    swapped = build(CAMPAIGN, label=Y, score={"old_model": NEW, "before": "old_model"})
    assert (
        column(swapped, "summary", "auc")[0]
        == expected.metrics["auc"]
        != column(swapped, "summary", "auc")[1]
    )


def test_a_label_from_the_frame_is_not_also_a_feature():
    data = CAMPAIGN[["responded", "old_model"]]
    assert_same(build(data, label=data.responded, find_groups=True), build(data, find_groups=True))


@pytest.mark.parametrize("classes", [["cat", "dog", "eel"], [2, 9, 10], [1, 2, 3]])
def test_a_multi_class_predict_proba(classes):
    random = np.random.default_rng(2)
    kind = random.integers(0, 3, 300)
    odds = np.exp(random.normal(size=(300, 3)) + np.eye(3)[kind])
    y, proba, names = np.array(classes)[kind], odds / odds.sum(axis=1, keepdims=True), list(map(str, classes))
    frame = pd.DataFrame(proba, columns=classes)
    expected = build(frame.assign(y=y), label="y", class_scores=names).tables["summary"]
    shuffled = frame[classes[::-1]]
    for scores in (proba, proba.tolist(), pd.DataFrame(proba), shuffled, shuffled.add_prefix("p_")):
        for option in ("score", "class_scores"):
            found = build(label=y, **{option: scores}).tables["summary"]
            pd.testing.assert_frame_equal(found.set_index("model").loc[names].reset_index(), expected)
        assert build(label=y, score=scores, pos_label=classes[0]).metrics["auc"] == expected.auc[0]
        assert gains_table(y, scores, pos_label=classes[0]).equals(gains_table(kind == 0, proba[:, 0]))
    by_class = build({"y": y}, label="y", class_scores=dict(zip(classes, proba.T, strict=True)))
    pd.testing.assert_frame_equal(by_class.tables["summary"], expected)
    with pytest.raises(InputError, match=r"columns=model\.classes_"):
        build(label=y[kind > 0], score=proba[kind > 0])


@pytest.mark.parametrize("convert", FRAMES)
def test_contacts_take_a_frame(convert, tmp_path):
    people = pd.read_csv(EXAMPLES / "prospects.csv", dtype={"customer": str})
    options = {"label": Y, "score": {"new_model": NEW}, "cost": 2, "value": 30, "hold_back": 0.1}
    report = build(contacts=convert(people), **options)
    expected = build(contacts=EXAMPLES / "prospects.csv", **options)
    assert_same(report, expected)
    assert "South" not in report.to_html()  # a cell of the list
    saved = {path.name: path for path in report.save(tmp_path / "r")}
    expected.save(tmp_path / "file")
    assert pd.read_csv(saved["r-contacts.csv"]).equals(pd.read_csv(tmp_path / "file-contacts.csv"))


def test_previous_takes_a_report(tmp_path):
    earlier = build(label=Y[:700], score=NEW[:700], cost=2, value=30)
    earlier.to_excel(tmp_path / "last.xlsx")
    later = {"label": Y[700:], "score": NEW[700:], "cost": 2, "value": 30}
    report = build(previous=earlier, **later)
    assert_same(report, build(previous=tmp_path / "last.xlsx", **later))
    assert column(report, "previous", "rows") == [700, 800]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (CAMPAIGN, {"score": NEW[1:]}, "score has 1,499 values, and data has 1,500 rows"),
        (CAMPAIGN, {"score": NEW, "label": ["yes", "no"] * 400}, "label has 800 values"),
        (None, {"score": {"a": NEW, "b": OLD[1:]}}, r"score\['b'\] has 1,499 values, and label has 1,500"),
        (None, {"score": {"a": 3}}, "needs one value per row"),
        (None, {"score": NEW, "segment": np.c_[Y, Y]}, "segment needs one value per row"),
        (None, {"score": NEW, "weight": OLD, "sample_weight": OLD}, "Give one of them"),
        (None, {"score": ["s", "t"], "label": "y"}, "build has no data"),
        (CAMPAIGN, {"score": CAMPAIGN.new_model.sort_values()}, "different orders"),
        (CAMPAIGN, {"score": ["new_model", "old_modle"]}, "Did you mean 'old_model'"),
        (CAMPAIGN, {"score": np.c_[1 - NEW, NEW], "label": None}, "Give label="),
        (EXAMPLES / "campaign.csv", {"score": NEW}, "must be a frame in memory"),
        (pl.from_pandas(CAMPAIGN).lazy(), {"score": NEW}, "must be a frame in memory"),
    ],
)
def test_what_cannot_be_paired_is_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        build(data, **{"label": Y, **options})
