"""The README, the tutorial and the guides say what reportgen really does.

Each page's commands run once, in order, and then:

- a `text` block must be lines that the command before it printed, and a `csv` block lines of a file;
- a name in bold must be a sheet or a label in one of the page's workbooks;
- a sum such as "52 / 100 = 52%" must be right;
- any other figure must come from the blocks or sums on the page, or from the tables in the tutorial.

After a change of wording, `REFRESH_MANUAL=1 pytest tests/test_manual.py` rewrites the `text` blocks.
"""

import difflib
import io
import os
import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pytest

from tests.support.samples import EXAMPLES
from tests.test_docs import TEACHING, name_of

BLOCK = re.compile(r"(?ms)^```(\w+)\n(.*?)^```")
NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?%?"
SUM = re.compile(rf"({NUMBER}(?:\)? [+−×/] \(?{NUMBER})+\)?) = ({NUMBER})")
# These describe the installation and the intervals, and are no results.
CONSTANTS = {"3.11", "95%"}


def as_python(arithmetic):
    return arithmetic.translate(str.maketrans({",": "", "%": "e-2", "×": "*", "−": "-"}))


def rounds_to(value, shown):
    digits = len(shown.rstrip("%").partition(".")[2]) + 2 * shown.endswith("%")
    return round(value, digits) == float(as_python(shown))


def figures_in(text):
    """Digits inside a name, as in H2O, are no figure."""
    return {float(as_python(each)) for each in re.findall(rf"(?<![\w.]){NUMBER}", text)}


def as_printed(block, printed):
    """Replace each line of the block with the most similar one that was printed."""
    lines = [line.rstrip() for line in printed.splitlines()]
    return "".join(
        (line and difflib.get_close_matches(line, lines, n=1, cutoff=0)[0]) + "\n"
        for line in block.splitlines()
    )


def follow(text, run):
    """Run the page's blocks, and return the page with the output that really came back."""
    results = []

    def follow_block(match):
        language, code = match.groups()
        if language == "toml":
            Path("report.toml").write_text(code)
        elif language == "python":
            exec(code, {})
        elif language == "sh":
            program, *words = shlex.split(code)
            results.append(run(*words))
            assert (program, results[-1].exit_code) == ("reportgen", "--fail-on" in words), results[-1].stderr
        elif language == "csv":
            assert any(file.read_text("utf-8").startswith(code) for file in Path().rglob("*.csv")), code
        elif language == "text":
            return f"```text\n{as_printed(code, results[-1].stdout + results[-1].stderr)}```"
        return match[0]

    return BLOCK.sub(follow_block, text)


def names_in_workbooks():
    """Return the sheets' names and their first cells, which is where the labels are."""
    names = set()
    for file in Path().glob("*.xlsx"):
        for sheet in openpyxl.load_workbook(io.BytesIO(file.read_bytes()), read_only=True, data_only=True):
            names.update([sheet.title], *sheet.iter_rows(max_row=40, values_only=True))
    return names


def check_worked_example(text):
    """Compare the tutorial's formulas and tables with the Groups sheet, and return the tables."""
    formulas, values = (
        openpyxl.load_workbook("people-report.xlsx", data_only=each) for each in (False, True)
    )
    quoted = re.findall(r"`([A-Z]\d+)`[^`]*`(=[^`]+)`", text)
    assert len(quoted) == text.count("`=")
    assert quoted == [(cell, formulas["Groups"][cell].value) for cell, _ in quoted]

    sheet = list(values["Groups"].values)
    tables = re.findall(r"(?m)^(\|.*\n)(?:\|--:)+\|\n((?:\|.*\n)+)", text)
    assert tables
    for head, body in tables:
        headers, *rows = (
            [cell.strip() for cell in line.split("|")[1:-1]] for line in (head + body).splitlines()
        )
        (top,) = (number for number, row in enumerate(sheet) if set(headers) <= set(row))
        for number, row in enumerate(rows, top + 1):
            real = dict(zip(sheet[top], sheet[number], strict=True))
            for header, shown in zip(headers, row, strict=True):
                assert rounds_to(float(real[header]), shown), (header, row)
    return " ".join(body for _, body in tables)


@pytest.mark.parametrize("page", TEACHING, ids=name_of)
def test_the_page_says_what_really_happens(page, run):
    shutil.copytree(EXAMPLES, "examples")
    text = page.read_text(encoding="utf-8")
    real = follow(text, run)
    if os.environ.get("REFRESH_MANUAL"):
        page.write_text(real, encoding="utf-8")
    assert text == real, "To update the page, run this test with REFRESH_MANUAL=1."

    # Code, pictures and the numbers of steps hold no results.
    prose = " ".join(re.sub(r"(?m)`.*?`|<img.*|^\d\. |^## Step \d", "", BLOCK.sub("", text)).split())
    assert set(re.findall(r"\*\*(.+?)\*\*", prose)) - names_in_workbooks() == set()

    sums = SUM.findall(prose)
    assert [each for each in sums if not rounds_to(eval(as_python(each[0])), each[1])] == []

    sources = [*CONSTANTS, *(code for _, code in BLOCK.findall(text)), *(result for _, result in sums)]
    if page.name == "tutorial.md":
        sources.append(check_worked_example(text))
    assert figures_in(prose) - figures_in(" ".join(sources)) == set()
