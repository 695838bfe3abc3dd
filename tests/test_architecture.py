"""Imports run one way, and an installed copy works away from the checkout."""

import ast
import os
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from tests.support.programs import ROOT, program
from tests.support.samples import EXAMPLES

BASE = {"earlier", "errors", "limits", "options", "sample", "version"}
MAY_IMPORT = {
    "counting": set(),
    "reading": set(),
    "formulas": set(),
    "report": {"formulas"},
    "engines": {"counting", "reading"},
    "audiences": {"counting", "reading"},
    "workings": {"counting", "formulas", "report"},
    "analysis": {"counting", "formulas", "report", "workings"},
    **{name: set() for name in BASE},
}


def imports():
    """{module: the modules of ours that it imports}, without the package's name."""
    files = {
        ".".join(path.relative_to(ROOT / "reportgen").with_suffix("").parts): path
        for path in (ROOT / "reportgen").rglob("*.py")
    }
    graph = {}
    for module, path in files.items():
        graph[module] = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("reportgen"):
                for alias in node.names:
                    named = f"{node.module}.{alias.name}".removeprefix("reportgen.")
                    graph[module].add(named if named in files else named.rpartition(".")[0])
    return graph


def test_layers_import_only_from_below():
    for module, imported in imports().items():
        layer = module.split(".")[0]
        if layer in MAY_IMPORT:
            assert {each.split(".")[0] for each in imported} <= MAY_IMPORT[layer] | BASE | {layer}, module


def test_no_import_cycle():
    graph = imports()
    assert set(graph) <= set(TopologicalSorter(graph).static_order())


def test_a_plain_run_imports_no_library_that_it_does_not_need(tmp_path):
    script = (
        "import sys; from reportgen.cli import command; command.main(standalone_mode=False); "
        "print(*sys.modules)"
    )
    arguments = [
        EXAMPLES / "campaign.csv",
        "--label=responded",
        "--score=new_model",
        "--quiet",
        "--out",
        tmp_path,
    ]
    loaded = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    )
    assert "xlsxwriter" in loaded.stdout.split()
    assert not {"pandas", "pyarrow", "openpyxl", "duckdb", "scipy", "resvg_py"} & set(loaded.stdout.split())


@pytest.mark.skipif(not os.environ.get("CI"), reason="builds packages, which needs the network; runs in CI")
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_runs_away_from_the_checkout(way, tmp_path):
    def call(*words, **options):
        return subprocess.run(
            words, check=True, capture_output=True, text=True, **{"cwd": tmp_path, **options}
        ).stdout

    source = tmp_path / "source"
    for name in ("reportgen", "templates"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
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
    call(*pip, "install", "--no-deps", "--target", "site", package)
    shutil.rmtree(source, ignore_errors=True)

    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    templates = call(
        sys.executable,
        "-c",
        "from reportgen.outputs.html.templating import *; print(TEMPLATES)",
        env=environment,
    )
    assert templates.strip() == str(tmp_path / "site" / "reportgen" / "templates")
    call(
        tmp_path / "site" / "bin" / "reportgen",
        EXAMPLES / "people.csv",
        "--label=red",
        "--group-by=married",
        "--email",
        env=environment,
    )
    assert len(list(tmp_path.glob("people-report.*"))) == 3
    assert (tmp_path / "site" / "reportgen" / "py.typed").is_file()
