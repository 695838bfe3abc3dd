"""Nothing is lost, and nothing is half written."""

import errno
import hashlib
import os
import shutil
import stat
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest

import reportgen
from tests.support.samples import EXAMPLES, grouped
from tests.test_command import LEAVES

EVERYTHING = (*LEAVES, "--out", "r", "--email", "--contacts", EXAMPLES / "leaves.csv")


def snapshot():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


EARLIER_RUNS = {}


def earlier_run(run, depth):
    """Put the files of a full run in the empty folder. They are made once, because that is slow."""
    assert not snapshot()
    if depth not in EARLIER_RUNS:
        assert run(*EVERYTHING, "--depth", depth).exit_code == 0
        EARLIER_RUNS[depth] = snapshot()
    for name, content in EARLIER_RUNS[depth].items():
        Path(name).write_bytes(content)


def test_a_rerun_replaces_our_untouched_files(run):
    earlier_run(run, depth=0.2)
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
    earlier_run(run, depth=0.2)
    change(Path(name))
    before = snapshot()
    result = run(*EVERYTHING, "--depth", 0.6)
    assert (result.exit_code, snapshot()) == (2, before)
    assert name in result.stderr and "--force" in result.stderr
    assert run(*EVERYTHING, "--depth", 0.6, "--force").exit_code == 0
    assert snapshot()[name] != before[name]


def test_an_edit_that_keeps_the_fingerprint_is_still_noticed(run):
    run(*LEAVES, "--out", "r")
    with zipfile.ZipFile("r.xlsx", "a") as archive:
        archive.writestr("notes.xml", "<mine/>")
    assert run(*LEAVES, "--out", "r").exit_code == 2


def test_the_workbook_is_a_plain_zip(run):
    run(*LEAVES, "--out", "r")
    with (
        zipfile.ZipFile("r.xlsx") as archive,
        zipfile.ZipFile("again.xlsx", "w", zipfile.ZIP_DEFLATED) as again,
    ):
        assert archive.comment == b"" and archive.testzip() is None
        for part in archive.infolist():
            assert part.extra == part.comment == b""
            again.writestr(part, archive.read(part))
    assert Path("again.xlsx").read_bytes() == Path("r.xlsx").read_bytes()  # so no stray bytes either


@pytest.mark.parametrize("part", ["xl/sharedStrings.xml", "docProps/core.xml"])
def test_one_changed_letter_in_the_workbook_is_noticed(run, part):
    run(*LEAVES, "--out", "first")
    with zipfile.ZipFile("first.xlsx") as archive, zipfile.ZipFile("r.xlsx", "w") as changed:
        for name in archive.namelist():
            changed.writestr(name, archive.read(name).replace(b"Gain", b"Pain", name == part))
    assert run(*LEAVES, "--out", "r").exit_code == 2


def test_the_first_release_s_workbook_is_still_ours(run):
    """Its fingerprint was the zip's comment."""
    blank = b"reportgen-sha256=" + b"0" * 64
    with zipfile.ZipFile("r.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
        archive.comment = blank
    content = Path("r.xlsx").read_bytes()
    Path("r.xlsx").write_bytes(content[:-64] + hashlib.sha256(content).hexdigest().encode())
    assert run(*LEAVES, "--out", "r").exit_code == 0


def test_untouched_companions_of_an_earlier_run_are_removed(run):
    earlier_run(run, depth=0.2)
    result = run(*LEAVES, "--out", "r")
    assert set(snapshot()) == {"r.xlsx", "r.html"}
    assert "Removed 'r.eml'" in result.stderr and "Removed 'r-contacts.csv'" in result.stderr
    assert run(*EVERYTHING, "--depth", 0.6).exit_code == 0


@pytest.mark.parametrize("force", [(), ("--force",)])
@pytest.mark.parametrize("name", ["r.eml", "r-contacts.csv"])
def test_a_changed_companion_is_renamed_and_never_lost(run, name, force):
    kept = {}
    for ending in ("-outdated", "-outdated-2"):
        assert run(*EVERYTHING, "--depth", 0.2).exit_code == 0
        Path(name).write_bytes(mine := Path(name).read_bytes() + ending.encode())
        kept[name.replace(".", f"{ending}.")] = mine
        assert f"Renamed '{name}'" in run(*LEAVES, "--out", "r", *force).stderr
        assert {
            each: content for each, content in snapshot().items() if each not in ("r.xlsx", "r.html")
        } == kept


def test_the_record_of_an_experiment_is_never_removed(run):
    campaign = (EXAMPLES / "campaign.csv", "--label", "responded", "--score", "new_model", "--out", "r")
    run(*campaign, "--depth", 0.2, "--contacts", EXAMPLES / "prospects.csv", "--hold-back", 0.1)
    before = snapshot()
    assert run(*campaign).exit_code == 0 and len(snapshot()) == 4
    for name in ("r-contacts", "r-control"):
        assert snapshot()[f"{name}-outdated.csv"] == before[f"{name}.csv"]


@pytest.mark.parametrize("change", [("--depth", 0.1, "--hold-back", 0.1), ("--depth", 0.2)])
def test_nor_is_it_replaced_by_another_list(run, change):
    campaign = (EXAMPLES / "campaign.csv", "--label", "responded", "--score", "new_model", "--out", "r")
    campaign += ("--contacts", EXAMPLES / "prospects.csv")
    for _ in range(2):  # the same draw again keeps no copy
        run(*campaign, "--depth", 0.2, "--hold-back", 0.1)
    before = snapshot()
    assert len(before) == 4 and "Renamed" in run(*campaign, *change).stderr
    for name in ("r-contacts", "r-control"):
        assert snapshot()[f"{name}-outdated.csv"] == before[f"{name}.csv"]
    assert snapshot()["r-contacts.csv"] != before["r-contacts.csv"]


def test_a_file_that_only_has_a_companion_s_name_is_left_alone(run):
    for name in ("r.eml", "r.pptx", "r-contacts.csv"):
        Path(name).write_text("mine")
    for _ in range(2):
        assert "earlier report" not in run(*LEAVES, "--out", "r").stderr
    assert list(snapshot().values()).count(b"mine") == 3 == len(snapshot()) - 2


def test_a_list_that_is_now_the_input_stays_and_stays_ours(run):
    earlier_run(run, depth=1)
    before = snapshot()["r-contacts.csv"]
    assert run("r-contacts.csv", *LEAVES[1:], "--out", "r").exit_code == 0
    assert snapshot()["r-contacts.csv"] == before
    reportgen.build({"y": [1, 0], "s": [2, 1]}).to_html("r.html")
    assert run(*EVERYTHING, "--depth", 0.2).exit_code == 0


@pytest.mark.parametrize(
    "data",
    [
        ["r-cont*.csv"],
        ["**/r-contact?.csv"],
        ["--query", "SELECT * FROM 'r-contacts.csv'"],
        ["--query", 'SELECT * -- last week\'s\nFROM "r-contacts.csv"'],
        ["--query", "SELECT *, '*' AS star FROM read_csv(['./r-c*.csv'])"],
        ["--query", "SELECT * FROM read_csv('r-' || 'contacts.csv')"],
    ],
)
def test_a_list_that_is_read_by_a_pattern_or_a_query_stays(run, data):
    pytest.importorskip("duckdb")
    earlier_run(run, depth=1)
    before = snapshot()["r-contacts.csv"]
    assert run(*data, *LEAVES[1:], "--out", "r").exit_code == 0
    assert "never overwritten" in run(*data, *EVERYTHING[1:], "--depth", 0.2, "--force").stderr
    assert snapshot()["r-contacts.csv"] == before


@pytest.mark.parametrize("source", ["relation", "lazy frame", "outcomes"])
def test_a_list_that_python_reads_lazily_stays(run, source):
    duckdb = pytest.importorskip("duckdb")
    pd.DataFrame({"who": range(40), "s": range(40), "y": [0, 0, 0, 1] * 5 + [1] * 20}).to_csv("d.csv")
    run("d.csv", "--label", "y", "--score", "s", "--contacts", "d.csv", "--depth", 1, "--out", "r")
    before = snapshot()["r-contacts.csv"]
    data, options = {
        "relation": (duckdb.read_csv("r-contacts.csv"), {}),
        "lazy frame": (pl.scan_csv("r-contacts.csv"), {}),
        "outcomes": ({"who": range(40), "s": range(40)}, {"outcomes": "r-cont*.csv", "id": "who"}),
    }[source]
    reportgen.build(data, label="y", score="s", **options).save("r")
    assert snapshot()["r-contacts.csv"] == before


def test_a_template_is_an_input_too(run):
    Path("mine").mkdir()
    Path("mine/page.html").write_text("<p>Mine</p>")
    assert "never overwritten" in run(*LEAVES, "--templates", "mine", "--out", "mine/page", "--force").stderr


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_an_excel_writer_is_not_taken_for_a_path_and_keeps_its_sheets(tmp_path, engine):
    report = grouped({"a": (5, 5), "b": (1, 9)})
    with pd.ExcelWriter(tmp_path / "mine.xlsx", engine=engine) as writer:
        pd.DataFrame({"a": [1]}).to_excel(writer, sheet_name="Mine")
        for write in (report.to_html, report.save):
            with pytest.raises(reportgen.InputError, match="ExcelWriter"):
                write(writer)
    assert openpyxl.load_workbook(tmp_path / "mine.xlsx").sheetnames == ["Mine"]


def test_a_run_that_saves_during_another_is_refused_and_loses_no_control_group(run, monkeypatch):
    campaign = (EXAMPLES / "campaign.csv", "--label", "responded", "--score", "new_model", "--out", "r")
    campaign += ("--contacts", EXAMPLES / "prospects.csv", "--hold-back", 0.1)
    run(*campaign, "--depth", 0.1)
    earlier, real, others = snapshot()["r-control.csv"], os.replace, []

    def replace(source, target):
        monkeypatch.setattr(os, "replace", real)
        others.append(run(*campaign, "--depth", 0.3))
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    assert run(*campaign, "--depth", 0.2).exit_code == 0
    assert others[0].exit_code == 2 and "Another run is saving" in others[0].stderr
    assert snapshot()["r-control-outdated.csv"] == earlier and len(snapshot()) == 6


def test_python_warns_of_a_stale_companion(tmp_path):
    grouped({"a": (5, 5), "b": (1, 9)}, email=True).save(tmp_path / "r")
    with pytest.warns(UserWarning, match="Removed .*r.eml"):
        grouped({"a": (5, 5), "b": (1, 9)}).save(tmp_path / "r")


def test_a_failure_brings_stale_companions_back(run, monkeypatch):
    earlier_run(run, depth=0.2)
    saved_again(Path("r-contacts.csv"))
    before, real = snapshot(), os.replace

    def replace(source, target):
        if Path(target).name == "r.html":
            raise PermissionError(errno.EACCES, "Permission denied")
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    assert (run(*LEAVES, "--out", "r").exit_code, snapshot()) == (2, before)


def test_a_kill_at_any_rename_leaves_every_name_and_the_next_run_tidies(run, monkeypatch, tmp_path_factory):
    """The folder as it stands after each rename is what a hard kill there would leave."""
    earlier_run(run, depth=0.2)
    names, real, moments = set(snapshot()), os.replace, []

    def replace(source, target):
        real(source, target)
        moments.append(shutil.copytree(Path(), tmp_path_factory.mktemp("killed"), dirs_exist_ok=True))

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace)
        run(*EVERYTHING, "--depth", 0.6)
    assert len(moments) >= len(names)
    for moment in moments:
        monkeypatch.chdir(moment)
        assert names <= set(snapshot())
        assert (run(*EVERYTHING, "--depth", 0.4).exit_code, set(snapshot())) == (0, names)


def test_a_read_only_report_is_replaced_under_windows_rules(run, monkeypatch):
    """There, a read-only file can be renamed, but not removed or replaced."""

    def refusing(call):
        def guarded(*paths):
            if Path(paths[-1]).exists() and not Path(paths[-1]).stat().st_mode & stat.S_IWUSR:
                raise PermissionError(errno.EACCES, "Access is denied")
            call(*paths)

        return guarded

    run(*LEAVES, "--out", "r")
    Path("r.xlsx").chmod(0o444)
    for name in ("replace", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    assert (run(*LEAVES, "--out", "r", "--bins", 4).exit_code, set(snapshot())) == (0, {"r.xlsx", "r.html"})
    assert not Path("r.xlsx").stat().st_mode & stat.S_IWUSR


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
        if len(calls) == 2:  # once the workbook is done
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
    with pytest.raises(reportgen.InputError, match="reportgen did not write it"):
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
