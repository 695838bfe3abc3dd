"""Segments, periods and checks after an edit in the workbook, against fresh runs."""

import numpy as np
import openpyxl
import pytest

from tests.support import office
from tests.support.samples import codes, column, report_of, scored

pytestmark = pytest.mark.xdist_group("breakdown edits")
RANDOM = np.random.default_rng(4)
DATA = scored(12_000, seed=4, decimals=1)
DATA |= {"t": (DATA["s"] + RANDOM.normal(size=12_000)).round(1), "part": RANDOM.choice(list("abc"), 12_000)}
DATA |= {"month": np.repeat([1, 2, 3], 4000)}
DATA["y"] = np.where((DATA["month"] == 3) & (RANDOM.random(12_000) < 0.35), 0, DATA["y"])
SMOOTH = DATA | {"s": DATA["s"] + RANDOM.uniform(0, 0.1, 12_000), "part": RANDOM.integers(0, 20, 12_000)}
BASE = {"score": ["s", "t"], "segment": "part", "period": "month", "cost": 1, "value": 9, "min_recall": 0.01}
BASE["max_thresholds"] = 130  # every threshold of DATA, and a few of SMOOTH
# The cells typed over, and the options that say the same.
EDITS = {
    "prices": (DATA, {"cost_per_contact": 2}, {"cost": 2}),
    "target": (DATA, {"min_recall": 0.9}, {"min_recall": 0.9}),
    "model": (DATA, {"chosen_model": "t", "capacity": 777}, {"model": "t", "capacity": 777}),
    "prices in a thinned table": (SMOOTH, {"value_per_response": 5}, {"value": 5}),
    "limit": (
        DATA,
        {"amber_rate_shift": 0.6, "red_rate_shift": 0.7},
        {"amber": "rate_shift=0.6", "red": "rate_shift=0.7"},
    ),
    "between": (SMOOTH, {"capacity": 2345}, {}),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("breakdowns")
    for name, data in (("tied", DATA), ("smooth", SMOOTH)):
        report_of(data, **BASE).to_excel(folder / f"{name}.xlsx")
    paths = [
        office.edited(
            folder / ("tied.xlsx" if data is DATA else "smooth.xlsx"), folder / f"{name}.xlsx", **cells
        )
        for name, (data, cells, _) in EDITS.items()
    ]
    office.recalculated(paths, folder / "saved")
    return folder / "saved"


def rows_of(path, sheet):
    workbook = openpyxl.load_workbook(path, data_only=True, read_only=True)
    rows = [[cell for cell in row if cell is not None] for row in workbook[sheet].iter_rows(values_only=True)]
    workbook.close()
    return rows


def at_the_cutoff(path, sheet):
    rows = rows_of(path, sheet)
    start = next(at for at, row in enumerate(rows) if row and row[0] in ("Segment", "Period"))
    end = next(at for at, row in enumerate(rows) if row and row[0] == "Total")
    # The change from the period before stays as it was run.
    live = [at for at, label in enumerate(rows[start]) if at and not label.startswith("Change")]
    parts = {row[0]: [row[at] for at in live if at < len(row)] for row in rows[start + 1 : end]}
    return parts | {"Total": rows[end][1:]}


@pytest.mark.parametrize("name", list(EDITS)[:4])
def test_results_at_the_cutoff_follow_an_edit(name, folder):
    data, _, options = EDITS[name]
    report_of(data, **BASE | options).to_excel(fresh := folder / f"fresh {name}.xlsx")
    for sheet in ("Segments", "Periods"):
        ours, theirs = (at_the_cutoff(path, sheet) for path in (folder / f"{name}.xlsx", fresh))
        assert ours == {part: pytest.approx(row) for part, row in theirs.items()}


def test_the_parts_add_up_to_the_cutoff_that_a_typed_limit_picks(folder):
    contacts = office.named_values(folder / "between.xlsx")["best_contacts"]
    assert 2000 < contacts <= 2345
    assert at_the_cutoff(folder / "between.xlsx", "Segments")["Total"][0] == pytest.approx(contacts)


def test_a_typed_limit_changes_the_status_and_comes_back(folder):
    assert "drift" in codes(report_of(DATA, **BASE))
    for name, status in (("prices", "Amber"), ("limit", "Green")):
        rows = rows_of(folder / f"{name}.xlsx", "Checks")
        assert {row[1] for row in rows if row[:1] == ["Overall rate"]} == {status}
    assert "drift" not in codes(report_of(DATA, **BASE, settings=folder / "limit.xlsx"))


def test_segments_stand_in_order_of_auc():
    report = report_of(SMOOTH, **BASE | {"score": "s"})
    section = next(each for each in report.description.sections if each.name == "Segments")
    shown = section.blocks[1].columns[-1].value.tolist()
    ranked = report.tables["segments"].sort_values("auc", ascending=False)
    assert shown == ranked["profit"].tolist()
    assert column(report, "segments", "segment") == [str(number) for number in range(20)]
