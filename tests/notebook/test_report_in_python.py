"""A report's metrics, its place in the user's own workbook, and how a notebook shows it."""

import html
import math
import os
import shutil

import nbformat
import openpyxl
import pandas as pd
import pytest
from nbclient import NotebookClient

from reportgen import InputError
from tests.support.gallery import built, campaign
from tests.support.office import differences, edited, place_of, recalculated, values_of
from tests.support.programs import ROOT
from tests.support.samples import EXAMPLES, grouped

MINE = pd.DataFrame({"a": [1, 2]})


def small(**options):
    return grouped({"a": (50, 50), "b": (10, 90)}, **{"cost": 1, "value": 5, **options})


@pytest.mark.parametrize("kind", ["scored", "compared", "classes", "approve", "uplift", "follow_up", "list"])
def test_metrics_are_the_leading_rows_of_summary_and_decision(kind):
    report = built(kind)
    tables = report.to_dict()["tables"]
    decisions = tables.get("decision", [{}])
    decision = next((row for row in decisions if row.get("chosen")), decisions[0])
    keys = {key: decision[key] for key in ("model", "split") if key in decision}
    (summary,) = (row for row in tables["summary"] if keys.items() <= row.items())
    both = [*decision.items(), *summary.items()]
    assert report.metrics == {name: value for name, value in both if type(value) in (int, float)}
    assert all(type(value) is float and math.isfinite(value) for value in report.metrics.values())


def test_a_writer_gets_the_same_sheets_and_they_stay_live(tmp_path):
    report = small()
    report.to_excel(tmp_path / "alone.xlsx")
    with pd.ExcelWriter(path := tmp_path / "mine.xlsx", engine="xlsxwriter") as writer:
        MINE.to_excel(writer, sheet_name="Before")
        writer.sheets["Before"].add_table("E1:F3")
        writer.book.define_name("Before!cost_per_contact", "=Before!$B$3")  # only that sheet sees it
        report.to_excel(writer)
        MINE.to_excel(writer, sheet_name="After")
    ours = {place: value for place, value in values_of(path).items() if place[0] not in ("Before", "After")}
    assert ours == values_of(tmp_path / "alone.xlsx")
    assert values_of(path)["Before", "B3"] == values_of(path)["After", "B3"] == 2
    changed = edited(path, tmp_path / "changed.xlsx", value_per_response=20)
    same, changed = recalculated([path, changed], tmp_path / "again")
    assert differences(path, same) == []
    book = openpyxl.load_workbook(changed, data_only=True)
    assert place_of(book, "headline").value == small(value=20).headline != report.headline


@pytest.mark.parametrize(
    ("prepare", "message"),
    [
        (lambda book: book.add_worksheet("about"), "for sheets: 'about'"),
        (lambda book: book.define_name("Capacity", "=Mine!$B$2"), "cells or tables: 'Capacity'"),
        (lambda book: book.worksheets()[0].add_table("E1:F3", {"name": "budget"}), "tables: 'budget'"),
        (lambda book: book.worksheets()[0].add_table("E1:F3", {"name": "Table2"}), "tables: 'Table2'"),
        (lambda book: small().to_excel(book), "only one report"),
    ],
)
def test_a_clash_adds_nothing_and_loses_nothing(tmp_path, prepare, message):
    for name in ("untouched", "refused"):
        with pd.ExcelWriter(tmp_path / f"{name}.xlsx", engine="xlsxwriter") as writer:
            MINE.to_excel(writer, sheet_name="Mine")
            prepare(writer.book)
            if name == "refused":
                with pytest.raises(InputError, match=message):
                    small().to_excel(writer)
    untouched, refused = (
        openpyxl.load_workbook(tmp_path / f"{each}.xlsx") for each in ("untouched", "refused")
    )
    assert (refused.sheetnames, set(refused.defined_names)) == (
        untouched.sheetnames,
        set(untouched.defined_names),
    )
    assert values_of(tmp_path / "refused.xlsx")["Mine", "B3"] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "openpyxl"}, "engine='xlsxwriter'"),
        (
            {"engine": "xlsxwriter", "engine_kwargs": {"options": {"constant_memory": True}}},
            "constant_memory",
        ),
    ],
)
def test_a_writer_that_cannot_hold_the_report_is_refused(tmp_path, options, message):
    with pd.ExcelWriter(tmp_path / "mine.xlsx", **options) as writer:
        MINE.to_excel(writer, sheet_name="Mine")
        with pytest.raises(InputError, match=message):
            small().to_excel(writer)
    assert openpyxl.load_workbook(tmp_path / "mine.xlsx").sheetnames == ["Mine"]


def test_a_closed_writer_is_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "mine.xlsx", engine="xlsxwriter") as writer:
        MINE.to_excel(writer)
    with pytest.raises(InputError, match="already closed"):
        small().to_excel(writer)


def test_a_notebook_shows_the_headline_the_tiles_and_two_charts():
    report = campaign(cost=2, value=30, title="<b>Spring</b>")()
    shown = report._repr_html_()
    assert report.headline in html.unescape(shown) and f">{report.metrics['profit']:,.0f}</b>" in shown
    assert shown.count("<img") == 2 and len(shown) < 100_000 and "<b>Spring" not in shown


def test_to_html_without_a_target_returns_the_page(tmp_path):
    report = small()
    assert report.to_html(tmp_path / "page.html") is None
    assert report.to_html().encode() == (tmp_path / "page.html").read_bytes()


def test_the_example_notebook_runs(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    notebook = nbformat.read(EXAMPLES / "model_comparison.ipynb", as_version=4)
    nbformat.validate(notebook)
    NotebookClient(notebook, timeout=300).execute(cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(ROOT)})
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    assert len(nbformat.writes(notebook)) < 400_000
    assert {"Cross-validation", "Summary"} <= set(openpyxl.load_workbook(tmp_path / "churn.xlsx").sheetnames)
