"""Nothing is lost, and nothing is half written."""

import errno
import os
import zipfile
from pathlib import Path

import openpyxl
import pytest

import reportgen
from tests.support.samples import EXAMPLES, grouped
from tests.test_command import LEAVES

EVERYTHING = (*LEAVES, "--out", "r", "--email", "--contacts", EXAMPLES / "leaves.csv")


def snapshot():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_a_rerun_replaces_our_untouched_files(run):
    run(*EVERYTHING, "--depth", 0.2)
    before = snapshot()
    assert run(*EVERYTHING, "--depth", 0.6).exit_code == 0
    assert snapshot().keys() == before.keys() and all(snapshot()[name] != before[name] for name in before)


def saved_again(path):
    if path.suffix == ".xlsx":
        openpyxl.load_workbook(path).save(path)
    else:
        path.write_bytes(path.read_bytes().replace(b"3", b"4", 1) + b" ")


@pytest.mark.parametrize("name", ["r.xlsx", "r.html", "r.eml", "r-contacts.csv"])
@pytest.mark.parametrize("change", [saved_again, lambda path: path.write_text("mine")])
def test_other_files_are_left_alone_unless_forced(run, name, change):
    run(*EVERYTHING, "--depth", 0.2)
    change(Path(name))
    before = snapshot()
    result = run(*EVERYTHING, "--depth", 0.6)
    assert (result.exit_code, snapshot()) == (2, before)
    assert name in result.stderr and "--force" in result.stderr
    assert run(*EVERYTHING, "--depth", 0.6, "--force").exit_code == 0
    assert snapshot()[name] != before[name]


def test_an_edit_that_keeps_the_seal_is_still_noticed(run):
    run(*LEAVES, "--out", "r")
    with zipfile.ZipFile("r.xlsx", "a") as archive:
        archive.writestr("notes.xml", "<mine/>")
    assert run(*LEAVES, "--out", "r").exit_code == 2


def test_no_input_is_overwritten_even_by_force(run):
    workbook = openpyxl.Workbook()
    for row in (("y", "s"), (1, 2), (0, 1)):
        workbook.active.append(row)
    workbook.save("data.xlsx")
    run("data.xlsx", "--out", "returned")
    os.link("data.xlsx", "alias.xlsx")
    before = snapshot()
    for more in (("--out", "data"), ("--out", "alias"), ("--out", "returned", "--settings", "returned.xlsx")):
        assert "never overwritten" in run("data.xlsx", "--force", *more).stderr
    with pytest.raises(reportgen.InputError, match="never overwritten"):
        reportgen.build("data.xlsx").to_excel("data.xlsx", force=True)
    assert snapshot() == before


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 2, "the disk is full"),
        (PermissionError(errno.EACCES, "Permission denied"), 2, "open in Excel"),
        (KeyboardInterrupt(), 130, "Interrupted"),
    ],
)
@pytest.mark.parametrize("earlier_run", [False, True])
def test_a_failure_midway_changes_nothing(run, monkeypatch, step, fault, status, message, earlier_run):
    if earlier_run:
        run(*LEAVES)
    before, real, calls = snapshot(), getattr(os, step), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == (4 if step == "replace" and earlier_run else 2):  # once the workbook is done
            raise fault
        return real(*arguments)

    monkeypatch.setattr(os, step, failing)
    result = run(*LEAVES, "--bins", 4)
    assert (result.exit_code, snapshot()) == (status, before)
    assert message in result.stderr


def test_an_open_workbook_and_an_impossible_folder(run):
    run(*LEAVES, "--out", "r")
    Path("~$r.xlsx").touch()
    assert "is open in a spreadsheet program" in run(*LEAVES, "--out", "r").stderr
    assert "Cannot write" in run(*LEAVES, "--out", "r.html/inside").stderr


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_a_private_report_stays_private(run):
    run(*LEAVES, "--out", "r")
    Path("r.xlsx").chmod(0o600)
    run(*LEAVES, "--out", "r")
    assert Path("r.xlsx").stat().st_mode & 0o777 == 0o600


def test_python_follows_the_same_rule(tmp_path):
    report, path = grouped({"a": (5, 5), "b": (1, 9)}), tmp_path / "mine.html"
    path.write_text("mine")
    with pytest.raises(reportgen.InputError, match="not ours"):
        report.to_html(path)
    report.to_html(path, force=True)
    report.to_html(path)
    assert path.read_text(encoding="utf-8").startswith("<!doctype html>")


def test_reports_carry_no_identifier_folder_or_recipient(run, tmp_path):
    folder = tmp_path / "private-folder"
    folder.mkdir()
    rows = "".join(f"person-{at},unused-{at},{at % 3 // 2},{at}\n" for at in range(60))
    (folder / "data.csv").write_text("id,secret,y,s\n" + rows)
    (folder / "options.toml").write_text("depth = 0.5")
    options = (
        "--settings",
        folder / "options.toml",
        "--contacts",
        folder / "data.csv",
        "--out",
        folder / "r",
    )
    assert (
        run(
            folder / "data.csv", "--label", "y", "--score", "s", *options, "--email", "--to", "x@example.com"
        ).exit_code
        == 0
    )
    with zipfile.ZipFile(folder / "r.xlsx") as archive:
        text = b"".join(map(archive.read, archive.namelist())) + (folder / "r.html").read_bytes()
    assert b"data.csv" in text and b"<dc:creator></dc:creator>" in text
    for private in ("person-", "unused-", "secret", "private-folder", "example.com", tmp_path.name):
        assert private.encode() not in text
    assert b"private-folder" not in (folder / "r.eml").read_bytes()
