"""An installed copy works away from the checkout, and says how to get what it lacks."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import reportgen
from reportgen.errors import EXTRAS, as_typed
from tests.support.programs import ROOT, program
from tests.support.samples import EXAMPLES

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
PEOPLE = (EXAMPLES / "people.csv", "--label=red", "--group-by=married")


def test_the_extras_are_those_that_are_declared():
    declared = PROJECT["optional-dependencies"]
    assert declared.keys() - EXTRAS.keys() == {"test", "lint", "benchmark"}
    for extra, libraries in EXTRAS.items():
        assert [each.split(">=")[0] for each in declared[extra]] == list(libraries.values())


def test_every_dependency_has_a_floor_and_no_upper_cap():
    extras = [each for extra in EXTRAS for each in PROJECT["optional-dependencies"][extra]]
    for each in PROJECT["dependencies"] + extras:
        assert re.fullmatch(r"[a-z0-9-]+(\[\w+])?>=[0-9.]+(;.*)?", each)


@pytest.mark.parametrize(
    ("option", "module", "library"),
    [("--slides", "pptx", "python-pptx"), ("--engine=duckdb", "duckdb", "duckdb")],
)
def test_a_missing_extra_gives_the_line_that_installs_it(run, monkeypatch, option, module, library):
    monkeypatch.setitem(sys.modules, module, None)
    result = run(*PEOPLE, option)
    assert (result.exit_code, list(Path().iterdir())) == (2, [])
    assert result.stderr.endswith(f"Run: {as_typed(sys.executable)} -m pip install {library}\n")


def test_a_cluster_is_not_told_to_replace_its_own_spark(monkeypatch):
    frame = type("DataFrame", (), {"__module__": "pyspark.sql"})()
    monkeypatch.setattr("reportgen.errors.find_spec", {"pyspark": True}.get)
    with pytest.raises(reportgen.InputError, match=r"\[spark\] extra.* -m pip install sqlglot$"):
        reportgen.build(frame, label="y", score="s")


def test_spark_is_installed_with_what_its_workers_need(monkeypatch):
    frame = type("DataFrame", (), {"__module__": "pyspark.sql"})()
    monkeypatch.setattr("reportgen.errors.find_spec", {}.get)
    with pytest.raises(reportgen.InputError, match=r' -m pip install "pyspark\[sql]" sqlglot$'):
        reportgen.build(frame, label="y", score="s")


def test_without_ironcalc_only_a_list_in_a_workbook_is_refused(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "ironcalc", None)
    pd.read_csv(PEOPLE[0]).to_excel("people.xlsx", index=False)
    options = ("people.xlsx", *PEOPLE[1:], "--capacity=9", "--contacts")
    assert run(*options, PEOPLE[0]).exit_code == 0
    result = run(*options, "people.xlsx")
    assert result.exit_code == 2 and "Save the list as CSV" in result.stderr


def test_the_shell_runs_a_program_as_it_is_typed(tmp_path):
    script = tmp_path / "Ann's tools (old)" / "say it.cmd"
    script.parent.mkdir()
    script.write_text("@echo ran" if os.name == "nt" else "#!/bin/sh\necho ran")
    script.chmod(0o755)
    assert subprocess.check_output(as_typed(str(script)), shell=True).split() == [b"ran"]


@pytest.mark.skipif(not os.environ.get("CI"), reason="builds packages, which needs the network; runs in CI")
@pytest.mark.xdist_group("installing")
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_runs_away_from_the_checkout(way, tmp_path):
    def call(*words, **options):
        return subprocess.check_output(words, text=True, **{"cwd": tmp_path, **options})

    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("reportgen", "templates"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    pip = (sys.executable, "-m", "pip")
    if way == "wheel":
        call(*pip, "wheel", "--no-deps", "./source")
        (package,) = tmp_path.glob("lift_reportgen-*.whl")
    else:
        git = (program("git", "git"), "-c", "user.name=test", "-c", "user.email=test@example.com")
        for words in (("init",), ("add", "."), ("commit", "-m", "Everything")):
            call(*git, *words, cwd=source)
        package = f"git+{source.as_uri()}"
    call(*pip, "install", "--no-deps", "--no-compile", "--target", site, package)
    shutil.rmtree(source, ignore_errors=True)

    environment = os.environ | {"PYTHONPATH": str(site)}
    script = "from reportgen.outputs.html.page import TEMPLATES; print(TEMPLATES)"
    templates = Path(call(sys.executable, "-c", script, env=environment).strip())
    assert templates == site / "reportgen" / "templates"
    assert sorted(os.listdir(templates)) == sorted(os.listdir(ROOT / "templates"))  # noqa: PTH208
    call(site / "bin" / "reportgen", *PEOPLE, "--email", "--slides", env=environment)
    assert {path.suffix for path in tmp_path.glob("people-report.*")} == {".xlsx", ".html", ".eml", ".pptx"}
    assert (site / "reportgen" / "py.typed").is_file()
