"""Finding things in a workbook from the outside, as a reader or another program would."""

import json
import re
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path

from openpyxl.utils import coordinate_to_tuple, get_column_letter

from tests.support import office
from tests.support.gallery import GALLERY
from tests.support.office import parts_of
from tests.support.programs import library, missing, program

QUICK_TO_OPEN = [name for name in GALLERY if name not in ("many_groups", "noise", "wide")]
# The slow checks leave out these too, because another report has the same sheets and charts.
_LOOK_ALIKE = ("joined", "scored", "scorecard", "review", "found", "weighted", "second_table", "pending")
ONE_OF_EACH_KIND = [name for name in QUICK_TO_OPEN if name not in _LOOK_ALIKE]
SYSTEM_PYTHON = "/usr/bin/python3"  # Debian's python3-uno is for this one


def by_hand(jobs):
    """{path: what the workbook shows after each edit}. See by_hand.py."""
    soffice = program("LibreOffice Calc", "soffice", "libreoffice")
    if not Path(SYSTEM_PYTHON).exists() or subprocess.run([SYSTEM_PYTHON, "-c", "import uno"]).returncode:
        missing("LibreOffice's Python bridge")
    script = [SYSTEM_PYTHON, Path(__file__).with_name("by_hand.py"), soffice]
    given = json.dumps({str(path): job for path, job in jobs.items()})
    done = subprocess.run(script, input=given, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return {Path(path): results for path, results in json.loads(done.stdout).items()}


@dataclass
class Grid:
    """A table, known by its filled header. Rows and columns count from 1."""

    sheet: object
    header: int
    last: int
    columns: list

    @property
    def cells(self):
        left, right = map(get_column_letter, (self.columns[0], self.columns[-1]))
        return f"{left}{self.header}:{right}{self.last}"

    def column(self, label):
        return next(at for at in self.columns if self.sheet.cell(self.header, at).value == label)

    def typed(self, kind):
        rows = range(self.header + 1, self.last + 1)
        cells = (self.sheet.cell(row, column) for column in self.columns for row in rows)
        return [cell for cell in cells if cell.value is not None and cell.data_type == kind]


def grids(sheet):
    for row in sheet.iter_rows():
        runs = []
        for cell in row:
            if cell.font and cell.font.b and cell.font.color and cell.font.color.rgb == "FFFFFFFF":
                if runs and (runs[-1][-1] == cell.column - 1 or _is_merged(sheet, cell.row, cell.column - 1)):
                    runs[-1] += range(runs[-1][-1] + 1, cell.column + 1)
                else:
                    runs.append([cell.column])
        for columns in runs:
            last = row[0].row
            while last < sheet.max_row and _is_body(sheet.cell(last + 1, columns[0])):
                last += 1
            yield Grid(sheet, row[0].row, last, columns)


def _is_merged(sheet, row, column):
    return type(sheet.cell(row, column)).__name__ == "MergedCell"


def _is_body(cell):
    return cell.border.bottom is not None and cell.border.bottom.style and not cell.font.b


def is_input(cell):
    return cell.fill.fgColor.rgb == "FFFFF8DC"


def drawn_ranges(path, holders=("xVal", "yVal", "val", "plus", "minus")):
    """(sheet, cells) of every range that a chart takes numbers from."""
    references = {
        found.text
        for chart in parts_of(path, r"xl/charts/chart\d+.xml")
        for holder in holders
        for found in chart.iterfind(f".//{{*}}{holder}//{{*}}f")
    }
    return [
        (each.rpartition("!")[0].strip("'"), each.rpartition("!")[2].replace("$", "")) for each in references
    ]


def rewritten(source, target, change):
    """A copy in which `change` has had the XML of each sheet."""
    with zipfile.ZipFile(source) as original, zipfile.ZipFile(target, "w") as copy:
        for name in original.namelist():
            content = original.read(name)
            copy.writestr(
                name, change(content.decode()) if name.startswith("xl/worksheets/sheet") else content
            )
    return target


class IronCalc:
    """A second spreadsheet engine, which starts from a copy whose stored values are all wrong."""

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

    def errors(self, places):
        return [place for place in places if re.fullmatch(r"#[A-Z/0]+[!?]?", str(self[place]))]

    def differences(self, values):
        return [
            (place, value, self[place])
            for place, value in values.items()
            if not office.same(value, self[place])
        ]
