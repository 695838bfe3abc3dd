"""Rules of Excel's own that LibreOffice does not enforce, and IronCalc as a second engine."""

import re
from decimal import Decimal

import numpy as np
import pytest
from openpyxl.utils import coordinate_to_tuple, rows_from_range

from reportgen.formulas.expression import Call, walk
from reportgen.formulas.functions import STALE
from reportgen.outputs.excel.plotted import AS_IT_WAS_RUN
from tests.excel.support import drawn_ranges, parts_of, rewritten
from tests.figures.drawn import title_of
from tests.support import office
from tests.support.gallery import GALLERY, campaign
from tests.support.programs import library
from tests.support.samples import report_of, scored

pytestmark = pytest.mark.xdist_group("workbooks")
TEXT = re.compile(r'"(?:[^"]|"")*"|\'[^\']*\'!')
NUMBER = re.compile(r"(?<![\w$.])\d+(?:\.\d+)?(?:E[+-]?\d+)?")
EDITS = (
    {"true_base_rate": "0.31", "chosen_depth": "0.27", "cost_per_contact": "3", "population": "7000"},
    {"cost_per_contact": "", "value_per_response": "", "miss_cost": "", "bad_loss": ""},
    {"chosen_depth": "lots"},
)


def check_literals(path):
    holders = ("f", "formula", "formula1", "formula2")
    sheets = parts_of(path, r"xl/worksheets/sheet\d+.xml")
    formulas = " ".join(
        each.text for sheet in sheets for tag in holders for each in sheet.iterfind(f".//{{*}}{tag}")
    )
    literals = set(NUMBER.findall(TEXT.sub("", formulas)))
    assert len(literals) > 10
    for literal in map(Decimal, literals):
        assert len(literal.as_tuple().digits) <= 15
        assert literal == 0 or Decimal("2.3E-308") < literal < Decimal("1E308")


class IronCalc:
    def __init__(self, path, folder, change=lambda sheet: sheet):
        def spoilt(sheet):
            return re.sub(r"</f><v>[^<]*", "</f><v>1", change(sheet))

        copy = rewritten(path, folder / "ironcalc.xlsx", spoilt)
        self._model = library("ironcalc").load_from_xlsx(str(copy), "en", "UTC")
        self._sheets = [each["name"] for each in self._model.get_worksheets_properties()]
        self._model.evaluate()

    def __getitem__(self, place):
        return self._model.get_cell_value(*self._indices(*place))

    def has_formula(self, place):
        return self._model.get_cell_formula(*self._indices(*place)) is not None

    def type(self, cells):
        for place, text in cells.items():
            self._model.set_user_input(*self._indices(*place), text)
        self._model.evaluate()

    def _indices(self, sheet, address):
        return self._sheets.index(sheet), *coordinate_to_tuple(address)

    def differences(self, values):
        return [
            (place, value, self[place])
            for place, value in values.items()
            if not office.same(value, self[place])
        ]


@pytest.mark.parametrize("name", GALLERY)
def test_literals_fit_excel(name, workbooks):
    check_literals(workbooks / f"{name}.xlsx")


def test_a_p_value_near_zero_makes_no_literal_out_of_range(tmp_path):
    rows = scored(128_000, base_rate=0.3)
    weaker = rows["s"] + np.random.default_rng(0).normal(0, 0.605, 128_000)
    report = report_of(rows | {"t": weaker}, score=["s", "t"], max_thresholds=10)
    assert 0 < report.tables["comparison"]["p_value"][0] < 1e-308
    report.to_excel(tmp_path / "a.xlsx")
    check_literals(tmp_path / "a.xlsx")


@pytest.mark.parametrize("name", GALLERY)
def test_no_formula_rests_on_exact_equality_of_fractions(name, reports):
    sections = reports[name].description.sections
    roots = [root for section in sections for block in section.blocks for root in block.expressions()]
    for call in walk(roots, set()):
        if isinstance(call, Call) and call.operation == "equal":
            sides = [np.asarray(each.value) for each in call.operands]
            fractions = [side.dtype.kind == "f" and np.any(side[np.isfinite(side)] % 1) for side in sides]
            assert not all(fractions), call.operands


@pytest.mark.parametrize("name", GALLERY)
def test_ironcalc_agrees_and_charts_hold_only_numbers_after_edits(name, workbooks, stored, tmp_path):
    path = workbooks / f"{name}.xlsx"
    values, engine = stored(name), IronCalc(path, tmp_path)
    assert engine.differences(values) == []

    drawn = [
        (sheet, cell) for sheet, cells in drawn_ranges(path) for row in rows_from_range(cells) for cell in row
    ]
    assert drawn
    (book,) = parts_of(path, "xl/workbook.xml")
    names = {
        each.get("name"): each.text.replace("$", "").split("!") for each in book.iterfind(".//{*}definedName")
    }
    for edit in ({}, *EDITS):
        engine.type({tuple(names[name]): text for name, text in edit.items() if name in names})
        assert [place for place in drawn if isinstance(engine[place], str) and place in values] == [], edit
    if "chosen_depth" in names:  # the last edit is a slip, which leaves no curve standing
        formulas = [place for place in drawn if engine.has_formula(place)]
        assert formulas and {engine[place] for place in formulas} == {0}


@pytest.mark.parametrize(
    "options", [{"base_rate": 1 / 6, "depth": 1 / 3}, {"budget": 6000, "population": 70_000, "cost": 2 / 3}]
)
def test_nothing_goes_out_of_date_where_numbers_are_cut_to_15_digits(options, tmp_path):
    def cut(sheet):
        return re.sub(r"(?<![\d.])(0\.0*[1-9]\d{14})\d+", r"\1", sheet)

    campaign(**{"cost": 2, "value": 30, "period": "month", **options})().to_excel(path := tmp_path / "a.xlsx")
    check_literals(path)
    values = office.values_of(path)
    assert not any(
        word in str(value) for value in values.values() for word in (STALE + " for", "Interpolated")
    )
    assert IronCalc(path, tmp_path, cut).differences(values) == []


def test_a_chart_of_outdated_figures_keeps_them_and_says_so(workbooks, stored, books, tmp_path):
    path, values = workbooks / "monitored.xlsx", stored("monitored")
    engine, rate = IronCalc(path, tmp_path), office.place_of(books("monitored"), "true_base_rate")
    (warning, *_) = (
        ("Periods", cell.coordinate)
        for cell in books("monitored")["Periods"]["A"]
        if AS_IT_WAS_RUN in str(cell.value)
    )
    chart = next(
        each for each in parts_of(path, r"xl/charts/chart\d+.xml") if "lift over time" in title_of(each)
    )
    cells = chart.findtext(".//{*}val//{*}f").replace("$", "").split("!")
    lifts = [(cells[0], cell) for (cell,) in rows_from_range(cells[1])]
    assert engine[warning] == ""
    engine.type({("Decision", rate.coordinate): "0.3"})
    assert engine[warning] == AS_IT_WAS_RUN
    assert [engine[place] for place in lifts] == pytest.approx([values[place] for place in lifts])
