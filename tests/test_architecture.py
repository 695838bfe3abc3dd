"""Imports run one way, and a run makes only those that it needs."""

import ast
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter

from tests.support.programs import ROOT
from tests.support.samples import EXAMPLES

BASE = {"dataset", "errors", "limits", "options", "version"}
MAY_IMPORT = {
    "formulas": set(),
    "report": {"formulas"},
    "core": {"formulas", "report"},
    "reading": {"core"},  # an engine counts the rows that stay inside it
    "outputs": {"formulas", "report"},
    "features": {"core", "formulas", "outputs", "reading", "report"},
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


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path in (ROOT / "reportgen").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(path.relative_to(ROOT).as_posix())
    assert homes and {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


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
    assert not {"pandas", "pyarrow", "openpyxl", "duckdb", "scipy", "matplotlib", "numpy.ma"} & set(
        loaded.stdout.split()
    )
