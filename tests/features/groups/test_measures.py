"""Groups that are ranked by amount, by uplift and by uplift in amount, against pandas."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

import reportgen
from reportgen.errors import InputError
from reportgen.report.blocks import Table
from tests.features.groups.support import in_sqlite
from tests.outputs.excel.support import IronCalc
from tests.support import office
from tests.support.office import named_places
from tests.support.programs import ROOT
from tests.support.samples import EXAMPLES, codes, first

MAILING = pd.read_csv(EXAMPLES / "mailing.csv")
MEMBERS = pd.read_csv(EXAMPLES / "members.csv")
OFFER = {"treatment": "arm", "treated": "offer"}
KEYS = {"rate": "probability"}

# Each kind of report: its options, and what it ranks by.
KINDS = {
    "contact by rate": ({"label": "y", "cost": 2, "value": 7}, "rate"),
    "contact by rate, with an amount": ({"label": "y", "amount": "spent", "cost": 2, "value": 7}, "rate"),
    "contact by amount": ({"label": "y", "amount": "spent", "cost": 6}, "amount_per_row"),
    "contact with no label": ({"amount": "result", "cost": 1}, "amount_per_row"),
    "review by rate": ({"label": "y", "false_alarm_cost": 2, "miss_cost": 5}, "rate"),
    "review by amount": ({"label": "y", "amount": "spent", "false_alarm_cost": 8}, "amount_per_row"),
    "review with no label": ({"amount": "result", "action": "review", "cost": 1}, "amount_per_row"),
    "approve by rate": ({"label": "y", "good_profit": 2, "bad_loss": 5}, "rate"),
    "approve by amount": ({"label": "y", "amount": "result", "action": "approve"}, "amount_per_row"),
    "approve with no label": ({"amount": "result", "action": "approve"}, "amount_per_row"),
    "uplift": ({"label": "y", "cost": 1, "value": 10, **OFFER}, "uplift"),
    "uplift in amount": ({"label": "y", "amount": "spent", "cost": 2, **OFFER}, "amount_uplift"),
    "uplift with no label": ({"amount": "result", "cost": 0.5, **OFFER}, "amount_uplift"),
}


def random_rows(seed, rows=900):
    """Make a few groups that differ in their rate, their amounts and what the offer does to them."""
    random = np.random.default_rng(seed)
    groups = random.integers(3, 8)
    g, offered = random.integers(0, groups, rows), random.random(rows) < 0.5
    rate, effect, basket = (random.uniform(*each, groups)[g] for each in ((0.2, 0.4), (-0.2, 0.4), (3, 40)))
    y = (random.random(rows) < rate + effect * offered).astype(int)
    spent = (y * basket * random.gamma(5, 0.2, rows)).round(2)
    columns = {"g": [f"g{each}" for each in g], "y": y, "spent": spent, "result": (1 - y) * 12 - spent}
    return pd.DataFrame(columns | {"arm": np.where(offered, "offer", "none")})


def figure_of(rows, options, key):
    values = rows[options["amount"] if "amount" in key else "y"]
    if "uplift" not in key:
        return values.mean()
    return values[rows.arm == "offer"].mean() - values[rows.arm == "none"].mean()


def earned_by(rows, options, key):
    """Return what it earns to contact, review or approve these rows."""
    if rows.empty:
        return 0
    brought = len(rows) * figure_of(rows, options, key)
    if "good_profit" in options:
        return (1 - rows.y).sum() * options["good_profit"] - brought * options["bad_loss"]
    brought *= options.get("value") or options.get("miss_cost") or 1
    return brought - options.get("cost", 0) * len(rows) - options.get("false_alarm_cost", 0) * sum(1 - rows.y)


@pytest.mark.parametrize("way", [{"group_by": "g"}, {"features": "g"}], ids=["given", "found"])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_each_ranking_is_that_of_pandas(kind, seed, way):
    (options, key), data = KINDS[kind], random_rows(seed)
    report = reportgen.build(data, **way, **options)
    table, decision, select = report.tables["groups"], first(report, "decision"), in_sqlite(data)
    approves = decision["action"] == "approve"
    parts = [data.iloc[select(condition)] for condition in table.condition]
    assert sorted(np.concatenate([each.index for each in parts])) == list(data.index)
    figures = pd.Series([figure_of(each, options, key) for each in parts])
    ranks = figures.round(9).rank(method="min", ascending=approves and key != "rate")
    assert table[KEYS.get(key, key)].tolist() == pytest.approx(figures.tolist())
    assert table["rank"].tolist() == ranks.tolist()
    assert table.profit.tolist() == pytest.approx([earned_by(each, options, key) for each in parts])

    rank_of_row = pd.concat([each.assign(rank=rank) for each, rank in zip(parts, ranks, strict=True)])["rank"]
    acted_on = [data[(rank_of_row.sort_index() <= last) != approves] for last in [0, *sorted(set(ranks))]]
    best = max(acted_on, key=lambda rows: earned_by(rows, options, key))
    if "that was luck. Next time" in report.headline:
        best = data[:0]
    assert decision["profit"] == pytest.approx(earned_by(best, options, key))
    assert sorted(select(decision["condition"])) == list(best.index)
    assert decision["profit_expected"] <= decision["profit"] + 1e-9


@pytest.mark.parametrize("kind", ["contact by amount", "approve with no label", "uplift in amount"])
def test_duckdb_gives_the_same_groups(kind, tmp_path):
    pytest.importorskip("duckdb")
    random_rows(0).to_parquet(path := tmp_path / "rows.parquet")
    in_memory, in_engine = (
        reportgen.build(path, group_by="g", engine=engine, **KINDS[kind][0])
        for engine in ("memory", "duckdb")
    )
    pd.testing.assert_frame_equal(in_memory.tables["groups"], in_engine.tables["groups"])
    assert in_memory.headline == in_engine.headline


@pytest.mark.parametrize("budget", [None, 2000])
def test_the_group_that_pays_is_chosen_though_it_responds_least(budget):
    data = {"seg": ["bargain", "mid", "vip"], "buyers": [200, 100, 50], "revenue": [1000, 1000, 10_000]}
    counts = {"positives": "buyers", "total": "mailed", "amount": "revenue"}
    report = reportgen.build(data | {"mailed": [1000] * 3}, group_by="seg", cost=2, budget=budget, **counts)
    assert report.tables["groups"].selected.tolist() == [False, False, True]
    assert first(report, "decision")["profit"] == 8000
    assert codes(report, "warning") == []


@pytest.fixture(scope="module")
def hillstrom():
    if not (path := ROOT.parent / "shared" / "data" / "hillstrom.csv").exists():
        pytest.skip("The outside data is not here.")
    return pd.read_csv(path)


def test_the_uplift_of_hillstrom_s_groups(hillstrom):
    options = {"label": "visit", "treatment": "segment", "treated": "Womens E-Mail", "control": "No E-Mail"}
    table = reportgen.build(hillstrom, group_by="mens,womens", **options).tables["groups"]
    uplifts = {(row.mens, row.womens): round(row.uplift, 6) for row in table.itertuples()}
    assert uplifts == {("0", "1"): 0.073985, ("1", "1"): 0.071103, ("1", "0"): 0.011078}
    first_split = tree_of(reportgen.build(hillstrom, find_groups=True, **options))[1][0]
    assert first_split.split()[0] in ("mens", "womens")


def test_an_amount_given_as_the_label_leads_to_groups_by_amount():
    data = MAILING.assign(visited=MAILING.bought | (MAILING.index % 3 == 0))
    with pytest.raises(InputError, match="amount"):
        reportgen.build(data, label="revenue", find_groups=True)
    report = reportgen.build(data, amount="revenue", find_groups=True)
    table = report.tables["groups"]
    assert table.positives.sum() == data.bought.sum() and "gold" in table.sort_values("rank").rule.iloc[0]
    assert not table.rule.str.contains("visited").any()
    assert any("visited" in each.text for each in report.findings if each.code == "columns_set_aside")


def test_a_column_whose_negatives_have_amounts_is_not_taken_as_the_label():
    data = random_rows(0)
    table = reportgen.build(data, amount="result", group_by="g").tables["groups"]
    assert "positives" not in table and table.amount.sum() == pytest.approx(data.result.sum())
    with pytest.raises(InputError, match="needs label"):
        reportgen.build(data, amount="result", group_by="g", cost=1, value=3)


def test_a_group_whose_uplift_could_be_0_is_marked():
    report = reportgen.build(MAILING, label="bought", group_by="months_away", band="months_away=6", **OFFER)
    assert report.tables["groups"].note.tolist() == ["could be 0", ""]
    assert "could be 0" in report.to_html()
    report.to_excel(file := io.BytesIO())
    assert any("could be 0" in row for row in openpyxl.load_workbook(file)["Groups"].values)


def test_a_group_without_controls_ranks_as_average_if_it_is_too_small_to_bias_the_uplift():
    data = MAILING[(MAILING.months_away != 1) | (MAILING.arm == "offer")]
    with pytest.raises(reportgen.InputError, match="100% in another"):
        reportgen.build(data, label="bought", group_by="months_away", **OFFER)
    data = data.drop(data.index[data.months_away == 1][10:])
    table = reportgen.build(data, label="bought", group_by="months_away", **OFFER).tables["groups"]
    overall = figure_of(data.assign(y=data.bought), {}, "uplift")
    assert np.isnan(table.uplift[0]) and table["rank"][0] == 1 + (table.uplift > overall).sum()


NOISY = [{"amount": "spent"}, {"label": "y", **OFFER}, {"amount": "spent", **OFFER}]


def noise(seed, rows=3000):
    random = np.random.default_rng(seed)
    y = (random.random(rows) < 0.2).astype(int)
    columns = {"g": random.integers(0, 25, rows), "x": random.normal(size=rows).round(1), "y": y}
    arm = random.choice(["offer", "none"], rows)
    return pd.DataFrame(columns | {"spent": y * random.lognormal(3, 0.8, rows).round(2), "arm": arm})


@pytest.mark.parametrize("options", NOISY, ids=["amount", "uplift", "uplift in amount"])
def test_noise_is_called_noise(options):
    found = [reportgen.build(noise(seed), features="g,x", **options) for seed in range(5)]
    given = [reportgen.build(noise(seed), group_by="g", **options) for seed in range(5)]
    assert sum(codes(each, "warning") == ["nothing_found"] for each in found) >= 4
    assert sum("no_better_than_random" in codes(each) for each in given) >= 4
    assert not any("contact_does_harm" in codes(each) for each in given)


@pytest.mark.parametrize("options", NOISY, ids=["amount", "uplift", "uplift in amount"])
def test_the_profit_to_expect_from_noise_is_near_0(options):
    """The cost equals what a row brings on average, so no choice of groups truly earns anything."""
    prices = {"cost": 0 if "treatment" in options else 0.2 * np.exp(3.32)}
    prices |= {"value": 10} if "label" in options else {}
    reports = [reportgen.build(noise(seed), group_by="g", **options, **prices) for seed in range(8)]
    in_the_data = np.mean([each.tables["groups"].profit.clip(0).sum() for each in reports])
    assert np.mean([first(each, "decision")["profit_expected"] for each in reports]) < in_the_data / 2


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"amount": "revenue", "cost": 3}, "probability"),
        ({"label": "bought", "cost": 1, "value": 30, **OFFER}, "uplift"),
    ],
)
def test_a_list_says_each_row_s_group_and_what_to_expect_of_it(options, expected):
    grouping = {"group_by": "tier,months_away", "band": "months_away=6"}
    report = reportgen.build(MAILING, contacts=MEMBERS, **grouping, **options)
    table, listed, select = (
        report.tables["groups"],
        pd.read_csv(io.BytesIO(report.contacts.csv)),
        in_sqlite(MEMBERS),
    )
    assert list(listed.columns[-2:]) == ["group", "expected_rate"]
    for group in table.itertuples():
        members, own = MEMBERS.member[select(group.condition)], listed[listed.group == group.rule]
        assert group.list_rows == len(members)
        assert sorted(own.member) == (sorted(members) if group.selected else [])
        assert own.expected_rate.tolist() == pytest.approx([getattr(group, expected)] * len(own), abs=1e-6)
    assert listed.expected_rate.sum() == pytest.approx(first(report, "decision")["positives"], abs=0.01)


def tree_of(report):
    blocks = (block for section in report.description.sections for block in section.blocks)
    (tree,) = (each for each in blocks if isinstance(each, Table) and "tree" in each.title)
    return list(zip(*(column.value.tolist() for column in tree.columns), strict=True))


def test_each_branch_of_the_tree_adds_up_the_branches_under_it():
    report = reportgen.build(MAILING, amount="revenue", find_groups=True)
    lines = [((len(words) - len(words.lstrip())) // 4, *rest) for words, *rest in tree_of(report)]
    assert lines[0][:3] == (0, len(MAILING), pytest.approx(MAILING.revenue.mean()))
    groups = report.tables["groups"].set_index("rank")
    for at, (depth, rows, each, rank) in enumerate(lines):
        end = next((line for line in range(at + 1, len(lines)) if lines[line][0] <= depth), len(lines))
        parts = [line[1:3] for line in lines[at + 1 : end] if line[0] == depth + 1]
        assert np.isnan(rank) == bool(parts)
        parts = parts or [tuple(groups.loc[rank, ["rows", "amount_per_row"]])]
        assert (rows, rows * each) == pytest.approx((sum(n for n, _ in parts), sum(n * x for n, x in parts)))
    report.to_excel(file := io.BytesIO())
    cells = [cell for row in openpyxl.load_workbook(file)["Groups"].values for cell in row]
    assert tree_of(report)[-1][0] in cells and "The groups as a tree" in report.to_html()


def test_found_groups_that_are_selected_together_share_one_rule():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"a": random.choice(["x", "z"], 6000), "b": random.choice(["p", "q"], 6000)})
    data["y"] = random.random(6000) < np.where(data.a == "x", np.where(data.b == "p", 0.8, 0.5), 0.05)
    report = reportgen.build(data, label="y", find_groups=True, capacity=int((data.a == "x").sum()))
    decision = first(report, "decision")
    assert report.tables["groups"].selected.sum() == 2
    assert decision["rule"] == "a is x" and '"b"' not in decision["condition"]


@pytest.mark.parametrize("kind", ["contact by amount", "approve with no label", "uplift", "uplift in amount"])
def test_typing_other_counts_into_the_workbook_gives_their_answer(kind, tmp_path):
    """The first and the last group change places, and a third of the rows are dropped."""
    data = random_rows(1, rows=6000)
    names = sorted(set(data.g))
    swapped = data.replace({"g": {names[0]: names[-1], names[-1]: names[0]}})
    swapped = swapped[swapped.index % 3 > 0]
    paths = [tmp_path / "before.xlsx", tmp_path / "after.xlsx"]
    for rows, path in zip((data, swapped), paths, strict=True):
        reportgen.build(rows, group_by="g", **KINDS[kind][0]).to_excel(path)
    before, after = (openpyxl.load_workbook(path)["Groups"] for path in paths)
    engine, fresh, places = IronCalc(paths[0], tmp_path), office.values_of(paths[1]), named_places(paths[1])
    top = next(row[0].row for row in before.rows if row[1].value == names[0])
    cells = [cell for row in after[top : top + len(names) - 1] for cell in row if cell.data_type == "n"]
    engine.type({("Groups", each.coordinate): str(each.value) for each in cells if each.value is not None})
    for name in ("best_contacts", "best_profit"):
        assert engine[named_places(paths[0])[name]] == pytest.approx(fresh[places[name]])
