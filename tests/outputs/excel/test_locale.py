"""Every figure follows the reader's locale, and nothing of the user's own is touched."""

import re
from html import unescape

import numpy as np
import pytest
from xlsxwriter import Workbook

from reportgen.formulas.formats import LIFT, ONE_DECIMAL, PERCENT, WHOLE, for_counts, spell_share
from reportgen.outputs.excel.formulas import FormulaPlace, Speller
from reportgen.outputs.excel.layout import Addresses
from reportgen.outputs.excel.spelling import FormulaText, LocalNumbers
from tests.support import office
from tests.support.gallery import GALLERY
from tests.support.office import parts_of
from tests.support.samples import report_of, scored

pytestmark = pytest.mark.xdist_group("workbooks")
FIGURE = re.compile(r"(?<![\w.])\d+(?:,\d{3}|\.\d+)")
BAND = r"^(?:[\d.,]+ to )?under [\d.,]+$|^[\d.,]+ and over$"  # a label, as it stands in the public tables
RULE_OR_VERSION = re.compile(rf"[<>]=? ?-?[\d.]+|reportgen [\d.]+|{BAND}")
GERMAN = str.maketrans(",.", ".,")
OWN = {"title": "Run 1.5 of 10,000", "row_noun": "2.0 users", "segment": "part", "score": "model 3.5"}
PARTS = ["0.5 to 1.5", "over 1,000"]
HALVES = [
    (spell, FormulaText(f"({top}/{bottom})", (), top / bottom))
    for spell in (
        WHOLE.spell,
        ONE_DECIMAL.spell,
        LIFT.spell,
        PERCENT.spell,
        for_counts(0.5).spell,
        spell_share,
    )
    for bottom in (20, 200, 400, 2000)
    for top in range(1, 2000, 14)
]


@pytest.mark.parametrize("name", GALLERY)
def test_no_figure_is_left_in_fixed_text(name, workbooks):
    path = workbooks / f"{name}.xlsx"
    (strings,) = parts_of(path, "xl/sharedStrings.xml")
    texts = {"".join(each.itertext()) for each in strings}
    for sheet in parts_of(path, r"xl/worksheets/sheet\d+.xml"):
        formulas = {each.text for each in sheet.iterfind(".//{*}f")}
        texts |= {text for formula in formulas for text in re.findall(r'"((?:[^"]|"")*)"', formula)}
    assert [text for text in texts if FIGURE.search(RULE_OR_VERSION.sub("", unescape(text)))] == []


@pytest.fixture(scope="module")
def in_german(tmp_path_factory):
    """Pairs of what we stored and what LibreOffice makes of it, for a report and for HALVES."""
    folder, rows = tmp_path_factory.mktemp("german"), scored(4000)
    part = np.array(PARTS)[np.arange(4000) % 2]
    weak = np.where(part == PARTS[0], np.random.default_rng(0).normal(size=4000), rows["s"])
    report = report_of({"y": rows["y"], OWN["score"]: weak, "part": part}, cost=0.5, value=9, **OWN)
    report.to_excel(folder / "report.xlsx")
    speller = Speller([], Addresses(), LocalNumbers([]), 0)
    with Workbook(folder / "halves.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for row, (spell, number) in enumerate(HALVES):
            text = spell(number)
            sheet.write_formula(
                row, 0, speller.formula(text, FormulaPlace("Sheet1"), True).text, None, text.value
            )
    paths = [folder / "report.xlsx", folder / "halves.xlsx"]
    both = zip(paths, office.recalculated(paths, folder / "de", "de-DE"), strict=True)
    return [
        [(text, theirs[place]) for place, text in ours.items() if isinstance(text, str) and text.strip()]
        for ours, theirs in (map(office.values_of, pair) for pair in both)
    ]


def test_in_german_our_figures_change_and_the_users_text_does_not(in_german):
    kept = "|".join([*map(re.escape, [*OWN.values(), *PARTS]), RULE_OR_VERSION.pattern])
    changed = 0
    for english, german in in_german[0]:
        expected = re.sub(
            f"({kept})|\\d[\\d,.]*\\d", lambda found: found[1] or found[0].translate(GERMAN), english
        )
        assert german == expected
        changed += german != english
    assert changed > 10
    assert any(OWN["row_noun"] in german and german != english for english, german in in_german[0])


def test_halves_round_as_in_the_stored_sentence(in_german):
    assert len(in_german[1]) == len(HALVES)
    assert [pair for pair in in_german[1] if pair[0].translate(GERMAN) != pair[1]] == []


@pytest.mark.parametrize(
    "text", ["v1.5", "1.2.3", "score >= 0.25", "“1,000”", "'2.5'", "--edges 0.1,0.2", "520,5400", "a 1.5 b…c"]
)
def test_what_only_looks_like_a_figure_stays(text):
    assert LocalNumbers([]).figures(text) == []
