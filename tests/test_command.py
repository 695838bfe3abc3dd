"""The command as a user meets it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.shell_completion import ShellComplete

from reportgen import cli
from reportgen.options.settings import OPTIONS
from reportgen.version import __version__
from tests.support.samples import EXAMPLES

LEAVES = (EXAMPLES / "leaves.csv", "--group-by", "node", "--positives", "events", "--total", "cases")
LOANS = (EXAMPLES / "loans.csv", "--label", "status", "--positive", "default", "--score", "points")


def in_a_process(*arguments, **environment):
    command = [sys.executable, "-m", "reportgen", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=os.environ | environment, timeout=120)


def files():
    return sorted(path.name for path in Path().iterdir())


def test_it_prints_the_answer_and_writes_two_files(run):
    result = run(*LEAVES)
    assert (result.exit_code, result.stderr) == (0, "")
    assert "Contact the top group (160 of 3,500 rows) to reach 22.9%" in result.stdout
    assert re.search(r"\n +1 +node is 3 +60\.0% +96 +64 +160 +22\.9% +4\.6% +5\.00\n", result.stdout)
    assert files() == ["leaves-report.html", "leaves-report.xlsx"]
    assert result.stdout.endswith("Wrote leaves-report.xlsx\nWrote leaves-report.html\n")


def test_json_goes_to_standard_output_and_warnings_do_not(run):
    result = run(*LOANS, "--direction", "high", "--json")
    printed = json.loads(result.stdout)
    assert {"summary", "thresholds", "bins", "decision"} <= set(printed["tables"])
    assert printed["tables"]["decision"][0]["profit"] is None
    assert set(printed["findings"][0]) == {"code", "level", "text"}
    assert (printed["input"]["rows_read"], printed["input"]["rows_used"]) == (5000, 5000)
    assert result.stderr.startswith("Warning: The ranking is worse than random")
    assert len(files()) == 2


def test_columns_are_inferred_and_standard_input_is_read(run):
    result = run("-", "--quiet", input="bought;score\n1;0,9\n0;0,5\n1;0,4\n0;0,1\n")
    assert (result.exit_code, result.output, files()) == (0, "", ["report.html", "report.xlsx"])


@pytest.mark.parametrize(
    ("out", "written"),
    [("a/b", "a/b.xlsx"), ("x.XLSX", "x.xlsx"), ("v1.2", "v1.2.xlsx"), (".", "leaves-report.xlsx")],
)
def test_out(run, out, written):
    assert run(*LEAVES, "--out", out).exit_code == 0
    assert Path(written).is_file() and Path(written).with_suffix(".html").is_file()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (LOANS, "give --direction low"),
        ((*LEAVES, "--bins", "0"), "--bins needs a whole number from 1 to 1,000, not '0'"),
        ((*LEAVES, "--bins", "1000000000"), "--bins needs"),
        ((*LEAVES, "--cost", "1,5"), "--cost needs a number"),
        ((*LEAVES, "--cost", "nan"), "--cost needs a number"),
        ((*LEAVES, "--cost", "1", "--cost", "2"), "--cost takes one value"),
        ((*LEAVES, "--depth", "10"), "written like 0.1 or 10%"),
        ((*LEAVES, "--budget", "10"), "--budget needs --cost"),
        ((*LEAVES, "--score", "events"), "--group-by cannot go with --score"),
        ((*LEAVES, "--accent", "red;}"), "--accent needs a colour"),
        ((*LEAVES, "--logo", EXAMPLES / "leaves.csv"), "must be a PNG or JPEG"),
        ((*LEAVES, "--fail-on", "drfit"), "Did you mean 'drift'"),
        ((*LEAVES, "--model", "other"), "--model 'other' is not among"),
        ((*LEAVES, "--email", "--to", "a@example.com\nBcc: b@example.com"), "--to needs an address"),
        ((*LEAVES, "--contacts", EXAMPLES / "leaves.csv"), "--contacts needs a way to choose"),
        ((*LOANS, "--treatment", "status", "--period", "points"), "--treatment cannot go with --period"),
        (("missing.csv",), "missing.csv"),
        (("--bins", "5"), "Name the file"),
    ],
)
def test_bad_input_gets_its_cause_and_leaves_no_file(run, arguments, message):
    result = run(*arguments)
    assert (result.exit_code, result.stdout, files()) == (2, "", [])
    assert message in result.stderr


def test_fail_on(run):
    assert run(*LEAVES, "--fail-on", "drift,overfit").exit_code == 0
    result = run(*LOANS, "--direction", "high", "--fail-on", "no_better_than_random", "--quiet")
    assert (result.exit_code, result.stderr) == (1, "Failing on: no_better_than_random.\n")
    assert Path("loans-report.xlsx").is_file()


def test_help_is_grouped_and_whole(run):
    text = run("--help").stdout
    assert all(f"--{name.replace('_', '-')}" in text for name, option in OPTIONS.items() if option.in_help)
    assert all(f"\n{group}:\n" in text for group in {option.group for option in OPTIONS.values()})
    assert "Examples:" in text and text.count("\nHelp:\n") == 1
    assert run("--version").stdout == f"reportgen {__version__}\n"


def test_help_starts_with_examples_and_a_dozen_options(run):
    first_screen = run("--help").stdout.split("\nColumns:\n")[0]
    examples, options = first_screen.split("Examples:\n")[1].split("Most used:\n")
    assert len(re.findall(r"(?m)^  --", options)) == 12 and first_screen.count("\n") < 40
    for line in examples.strip().splitlines():
        cli.command.make_context("reportgen", line.split()[1:])
    bare = run()
    assert bare.exit_code == 2 and bare.stderr.startswith(first_screen) and "Columns:" not in bare.stderr


def test_help_imports_no_heavy_library():
    loaded = in_a_process("--help", PYTHONPROFILEIMPORTTIME="1").stderr.decode().split()
    assert "click" in loaded and not {"numpy", "polars", "xlsxwriter", "jinja2"} & set(loaded)


def test_shell_completion():
    def offered(words, start):
        completer = ShellComplete(cli.command, {}, "reportgen", "_REPORTGEN_COMPLETE")
        return [item.value for item in completer.get_completions(words, start)]

    assert offered([], "--cap") == ["--capacity"]
    assert offered(["--ties"], "k") == ["keep"]


def test_colour_only_on_a_terminal_and_never_with_no_color(run):
    assert "\x1b" not in run(*LEAVES).stdout
    assert "\x1b[1m" in run(*LEAVES, color=True, env={"NO_COLOR": ""}).stdout
    assert "\x1b" not in run(*LEAVES, color=True, env={"NO_COLOR": "1"}).stdout


def test_users_text_cannot_drive_the_terminal(run):
    Path("data.csv").write_text("y,\x1b[2Js\u202e\n1,3\n0,2\n1,2\n0,1\n", encoding="utf-8")
    result = run("data.csv", "--title", "\x1b]0;x\x07", color=True, env={"NO_COLOR": "1"})
    assert result.exit_code == 0
    assert not set(result.output) & set("\x1b\x07\u202e")


def test_a_progress_bar_shows_only_on_long_reads(monkeypatch, capsys):
    for patience, shown in ((60, False), (0, True)):
        monkeypatch.setattr(cli, "PATIENCE", patience)
        with cli._progress_bar("Reading", wanted=True) as advance:
            advance(0.5)
            advance(1)
        assert ("Reading" in capsys.readouterr().err) == shown
    with cli._progress_bar("Reading", wanted=False) as advance:
        assert advance is None


def test_a_console_that_is_not_utf8(tmp_path):
    words = ("--title", "Отчёт", "--currency", "€", "--cost", 1, "--value", 5)
    result = in_a_process(*LEAVES, *words, "--out", tmp_path / "résumé 報告", PYTHONIOENCODING="cp437")
    assert (result.returncode, result.stderr) == (0, b"")
    assert result.stdout.startswith(b"?????")
    assert "Отчёт" in (tmp_path / "résumé 報告.html").read_text(encoding="utf-8")


def test_the_same_input_gives_the_same_bytes(tmp_path):
    options = ("--label", "responded", "--score", "new_model", "--score", "old_model", "--segment", "region")
    options += ("--cost", 2, "--value", 30, "--email", "--contacts", EXAMPLES / "prospects.csv")
    written = []
    for seed, zone in (("1", "UTC"), ("2", "Asia/Tokyo")):
        environment = {"SOURCE_DATE_EPOCH": "1800000000", "PYTHONHASHSEED": seed, "TZ": zone}
        in_a_process(EXAMPLES / "campaign.csv", *options, "--out", tmp_path / seed / "r", **environment)
        written.append({path.name: path.read_bytes() for path in (tmp_path / seed).iterdir()})
    assert len(written[0]) == 4 and written[0] == written[1]


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize(("flag", "most"), [("--score", 10), ("--class-scores", 50)])
def test_too_many_rankings_are_refused(run, engine, flag, most):
    columns = [word for number in range(most + 1) for word in (flag, f"s{number}")]
    result = run(EXAMPLES / "loans.csv", "--label", "status", "--engine", engine, *columns)
    assert (result.exit_code, files()) == (2, [])
    assert flag in result.stderr and f"the limit is {most}" in result.stderr
