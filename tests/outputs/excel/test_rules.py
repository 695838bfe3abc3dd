"""Rules of Excel's own that LibreOffice does not enforce, and IronCalc as a second engine."""

import re
from decimal import Decimal

import numpy as np
import pytest
from openpyxl.utils import rows_from_range

from reportgen.formulas.expression import Call, walk
from reportgen.report.description import OUT_OF_DATE
from tests.figures.drawn import title_of
from tests.outputs.excel.support import ONE_OF_EACH_KIND, QUICK_TO_OPEN, IronCalc, drawn_ranges
from tests.support import office
from tests.support.gallery import GALLERY, campaign
from tests.support.office import named_places, parts_of
from tests.support.samples import report_of, scored

pytestmark = pytest.mark.xdist_group("workbooks")
TEXT = re.compile(r'"(?:[^"]|"")*"|\'[^\']*\'!')
NUMBER = re.compile(r"(?<![\w$.])\d+(?:\.\d+)?(?:E[+-]?\d+)?")
EDITS = (
    {"population_base_rate": "0.31", "chosen_depth": "0.27", "cost_per_contact": "3", "population": "7000"},
    {"cost_per_contact": "", "value_per_response": "", "miss_cost": "", "bad_loss": ""},
    {"cost_per_contact": "0", "value_per_response": "0", "good_profit": "0", "miss_cost": "0", "budget": "0"},
    {"cost_per_contact": "1", "value_per_response": "9", "capacity": "0", "population_base_rate": ""},
    {
        "capacity": "",
        "budget": "",
        "population": "",
        "min_recall": "",
        "max_bad_rate": "",
        "chosen_depth": "1",
    },
)


def check_literals(path):
    holders = ("f", "formula", "formula1", "formula2")
    sheets = parts_of(path, r"xl/worksheets/sheet\d+.xml")
    formulas = " ".join(
        each.text for sheet in sheets for tag in holders for each in sheet.iterfind(f".//{{*}}{tag}")
    )
    literals = set(NUMBER.findall(TEXT.sub("", formulas)))
    assert {"0", "1"} < literals
    for literal in map(Decimal, literals):
        assert len(literal.as_tuple().digits) <= 15
        assert literal == 0 or Decimal("2.3E-308") < literal < Decimal("1E308")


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


@pytest.mark.parametrize("name", QUICK_TO_OPEN)
def test_ironcalc_agrees_and_after_edits_no_cell_is_an_error_and_no_point_is_text(
    name, workbooks, stored, tmp_path
):
    path = workbooks / f"{name}.xlsx"
    values, engine = stored(name), IronCalc(path, tmp_path)
    assert engine.differences(values) == []

    drawn = [
        (sheet, cell) for sheet, cells in drawn_ranges(path) for row in rows_from_range(cells) for cell in row
    ]
    assert drawn
    names = named_places(path)
    live = [place for place in values if engine.has_formula(place)]
    for edit in EDITS if name in ONE_OF_EACH_KIND else EDITS[:1]:
        engine.type({names[name]: text for name, text in edit.items() if name in names})
        assert engine[names["intact"]] is True, edit
        assert [place for place in drawn if isinstance(engine[place], str) and place in values] == [], edit
        assert engine.errors(each for each in live if "#N/A" not in str(values[each])) == [], edit


@pytest.mark.parametrize(
    "options", [{"base_rate": 1 / 6, "depth": 1 / 3}, {"budget": 6000, "population": 70_000, "cost": 2 / 3}]
)
def test_nothing_goes_out_of_date_where_numbers_are_cut_to_15_digits(options, tmp_path):
    def cut(sheet):
        return re.sub(r"(?<![\d.])(0\.0*[1-9]\d{14})\d+", r"\1", sheet)

    campaign(**{"cost": 2, "value": 30, "period": "month", **options})().to_excel(path := tmp_path / "a.xlsx")
    check_literals(path)
    values = office.values_of(path)
    assert OUT_OF_DATE not in values.values()
    assert IronCalc(path, tmp_path, cut).differences(values) == []


def test_a_chart_of_outdated_figures_keeps_them_and_says_so(workbooks, stored, tmp_path):
    path, values = workbooks / "monitored.xlsx", stored("monitored")
    engine, charts = IronCalc(path, tmp_path), parts_of(path, r"xl/charts/chart\d+.xml")
    chart = next(each for each in charts if "lift over time" in title_of(each).lower())
    sheet, cells = chart.findtext(".//{*}val//{*}f").replace("$", "").split("!")
    lifts = [(sheet, cell) for (cell,) in rows_from_range(cells)]
    lines = [("Periods", f"A{row}") for row in range(1, 200)]
    assert OUT_OF_DATE not in (engine[place] for place in lines)
    engine.type({named_places(path)["population_base_rate"]: "0.3"})
    assert OUT_OF_DATE in (engine[place] for place in lines)
    assert [engine[place] for place in lifts] == pytest.approx([values[place] for place in lifts])
