import pytest

from reportgen.dataset import Roles
from reportgen.errors import InputError
from reportgen.reading.in_memory import read_dataset
from tests.reading.support import counted, keys_of, left_out, read, scored, settings, values_of

FOUR = {"y": [1, 0, 1, 0], "s": [0.9, 0.7, 0.4, 0.1]}


def with_labels(labels, **options):
    return scored({"y": labels, "s": [0.5] * len(labels)}, **options)


@pytest.mark.parametrize(
    ("labels", "positive", "expected"),
    [
        (["Yes", " yes", "NO", "n"], None, [1, 1, 0, 0]),
        (["TRUE", "Y", "1.0", "false"], None, [1, 1, 1, 0]),
        (["1.00E+00", "0,0"], None, [1, 0]),
        (["churn", "Stay", "CHURN "], "Churn", [1, 0, 1]),
        ([1, 2, 2], "2.0", [0, 1, 1]),
        ([1, 0], True, [1, 0]),
        ([True, False], 0, [0, 1]),
        ([-1, 1], 1, [0, 1]),
        (["a", "b", "c"], "b", [0, 1, 0]),
        ([0, 1, 2, 2], 1, [0, 1, 0, 0]),
        (["F", "M"], "f", [1, 0]),
    ],
)
def test_labels(labels, positive, expected):
    assert with_labels(labels, positive=positive).sample.positive[0].tolist() == expected


@pytest.mark.parametrize(
    ("labels", "positive", "message"),
    [
        (["churn", "stay"], None, "'churn', 'stay'.*--positive"),
        ([1, 2, 2, 1], None, "'1', '2'.*--positive"),
        (["churn", "stay"], "gone", "No row of 'y' has the class 'gone'"),
        (["yes", "yse", "no"], None, "Row 2, column 'y': 'yse'"),
        (["yes", "yse", "no"], "yes", "Row 2, column 'y': 'yse'"),
        ([0, 0, None, None], None, "only one class.*2 labels were empty"),
        (["stay", "stay"], None, "only one class"),
        ([None, None], None, "Every row was left out"),
    ],
)
def test_labels_that_need_attention(labels, positive, message):
    with pytest.raises(InputError, match=message):
        with_labels(labels, positive=positive)


def test_columns_are_inferred_and_respelt():
    columns = {
        "CustomerID": [7, 3, 9, 4],
        "n": [1, 2, 3, 4],
        "sex": list("MFMF"),
        " Won": FOUR["y"],
        "P": FOUR["s"],
    }
    _, filled = read_dataset(columns, settings(segment="SEX"))
    assert (filled.label, filled.score, filled.segment) == (("Won",), ("P",), "sex")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({**FOUR, "age": [30, 22, 41, 22]}, "'s', 'age'. Choose with --score"),
        ({**FOUR, "owner": ["no", "yes", "no", "no"]}, "'y', 'owner'. Choose with --label"),
        ({"y": FOUR["y"], "id": [4, 9, 2, 7]}, "--score"),
        ({**FOUR, "y": ["churn", "stay"] * 2}, "--positive"),
    ],
)
def test_nothing_is_guessed(columns, message):
    with pytest.raises(InputError, match=message):
        read(columns)


def test_a_file_sorted_by_its_label_is_inferred(save, small_blocks):
    assert read(save("y,s\n" + "0,0.5\n" * 200 + "1,0.7\n")).origin.rows_used == 201


def test_models_share_rows_and_positives():
    dataset = scored({**FOUR, "t": [1, 2, None, 4]}, score=["s", "T"], direction=["t=low"])
    assert [(model.name, model.direction) for model in dataset.models] == [("s", None), ("t", "low")]
    assert [scores.tolist() for scores in dataset.sample.scores] == [[0.9, 0.7, 0.1], [1, 2, 4]]
    assert dataset.sample.positive[0] is dataset.sample.positive[1]


@pytest.mark.parametrize("direction", [["up"], ["x=low"], ["high", "low"]])
def test_bad_directions(direction):
    with pytest.raises(InputError, match="--direction"):
        scored(FOUR, direction=direction)


def test_classes_and_several_labels():
    columns = {
        "y": ["a", "B", "c"],
        "a": [0.8, 0.1, 0.2],
        "p": [0.1, 0.7, 0.3],
        "u": [1, 0, 0],
        "v": [0, 0, 1],
    }
    classes = read(columns, label="y", class_scores="a,b=p")
    assert [(m.name, m.score_column, m.positive_class) for m in classes.models] == [
        ("a", "a", "a"),
        ("b", "p", "B"),
    ]
    assert [flags.tolist() for flags in classes.sample.positive] == [[1, 0, 0], [0, 1, 0]]
    labels = read(columns, label=["u", "v"], score=["a", "p"])
    assert [(model.name, model.score_column) for model in labels.models] == [("u", "a"), ("v", "p")]
    with pytest.raises(InputError, match="has the class 'p'"):
        read(columns, label="y", class_scores="a,p")


def test_groups_fold_spellings_in_any_row_order():
    names = ["north", "North ", "North", "Cafe\u0301", "Café", "NA", "007", "7", "7.0", "10", "", "(empty)"]
    expected = ("007", "7", "10", '"(empty)"', "Café", "NA", "North", "(empty)")
    for order in (names, names[::-1]):
        groups = read({"g": order, "y": [0, 1] * 6}, group_by="g").sample.groups
        assert groups.keys == tuple((name,) for name in expected)
    assert [key for (key,) in keys_of(groups)][-4:] == ["Café", "North", "North", "North"]


def test_many_combinations_of_small_columns():
    columns = {name: [row >> bit & 1 for row in range(256)] * 2 for bit, name in enumerate("abcdefgh")}
    groups = read({**columns, "y": [0, 1] * 256}, label="y", group_by=list(columns)).sample.groups
    assert keys_of(groups) == [tuple(map(str, row)) for row in zip(*columns.values(), strict=True)]


def test_counts_weights_and_amounts():
    columns = {**FOUR, "n": [2, 1, 0, 3], "w": [0.5, 2, 1, 1], "a": [-10, None, 4, 7]}
    sample = scored(columns, count="n", weight="w", amount="a").sample
    assert sample.weight.tolist() == [1, 2, 0, 3]
    assert sample.weight_squared.tolist() == [0.5, 4, 0, 3]
    assert sample.amount.tolist() == [-10, 0, 0, 0]
    assert sample.amount_squared.tolist() == [50, 0, 0, 0]


def test_amounts_without_a_label():
    dataset = read({**FOUR, "a": [1, 2, None, 4]}, score="s", amount="a")
    assert (dataset.sample.positive, dataset.sample.amount.tolist()) == ((), [1, 2, 4])


@pytest.mark.parametrize(
    ("option", "cells", "message"),
    [
        ("weight", [1, -1, 1, 1], "Row 2, column 'x': -1 is negative"),
        ("weight", [1, None, 1, 1], "Row 2, column 'x': the weight is empty"),
        ("count", [1, 1.5, 1, 1], "Row 2, column 'x': 1.5 is not a whole count"),
        ("count", [0, 1, 0, 1], "only one class"),
        ("amount", [1, 1, None, 1], "Row 3, column 'x': a positive row has no amount"),
        ("split", ["train", "test", "train", "test"], "only one class"),
        ("split", ["a", "a", "b", "b"], "--reference"),
        ("treatment", ["a", "a", "b", "b"], "--treated and --control"),
        ("treatment", [1, 1, 1, 1], "treated and control rows"),
    ],
)
def test_impossible_columns(option, cells, message):
    with pytest.raises(InputError, match=message):
        scored({**FOUR, "x": cells}, **{option: "x"})


def test_ready_counts():
    columns = {
        "node": list("ABC"),
        "events": [18, 0, 0],
        "cases": [30, 5, 0],
        "rest": [12, 5, 0],
        "a": [90, None, 0],
    }
    for options in ({}, {"total": None, "negatives": "rest"}):
        dataset = counted(columns, amount="a", **options)
        assert dataset.sample.weight.tolist() == [18, 12, 0, 5, 0, 0]
        assert dataset.sample.positive[0].tolist() == [True, False] * 3
        assert dataset.sample.amount.tolist() == [90, 0, 0, 0, 0, 0]
        assert dataset.sample.amount_squared[0] == 18 * 5**2
        assert (len(dataset.sample.groups.keys), dataset.origin.rows_used) == (3, 3)
    with pytest.raises(InputError, match="Row 1, column 'events': 31 is more than"):
        counted({**columns, "events": [31, 0, 0]})


def test_arms():
    assert (
        scored({**FOUR, "t": ["Control", "treated"] * 2}, treatment="t").sample.treated.tolist() == [0, 1] * 2
    )
    assert scored({**FOUR, "t": list("aabb")}, treatment="t", control="A").roles == Roles(
        treated="b", control="a"
    )
    assert scored({**FOUR, "t": [1, 1, 0, 0]}, treatment="t", treated=False).roles.control == "1"
    three = scored({**FOUR, "t": ["a", "b", "c", None]}, treatment="t", treated="a", control="b")
    assert left_out(three) == {"no arm in 't'": (4,), "another arm in 't'": (3,)}


def test_splits():
    def roles(values, **options):
        columns = {"y": [0, 1] * len(values), "s": [0.1, 0.2] * len(values), "x": sorted(values * 2)}
        found = scored(columns, split="x", **options).roles
        return found.training, found.holdout

    assert roles(["Train", "new", ""]) == ("Train", "new")
    assert roles(["train", "valid", "test"]) == ("train", "test")
    assert roles(["a", "b", "c"], reference="B", holdout="c") == ("b", "c")
    with pytest.raises(InputError, match="--holdout"):
        roles(["train", "b", "c"])
    with pytest.raises(InputError, match="--reference is 'z'"):
        roles(["train", "test"], reference="z")


def test_rows_without_an_outcome_yet_are_pending():
    columns = {
        "y": [1, 0, None, None, 1],
        "s": [0.9, 0.2, 0.5, None, 0.3],
        "t": ["2024-01", "2024-01", "2024-02", "2024-03", ""],
    }
    dataset = scored(columns, period="t", reference="Jan 2024")
    assert dataset.sample.period.values == dataset.pending.period.values == ("2024-01", "2024-02")
    assert (dataset.pending.scores[0].tolist(), values_of(dataset.pending.period)) == ([0.5], ["2024-02"])
    assert left_out(dataset) == {"no score in 's'": (4,), "no period in 't'": (5,), "no label in 'y'": (3,)}
    assert dataset.roles.reference_period == "2024-01"
