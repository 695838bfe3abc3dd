import gc
import inspect
import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from reportgen.cli import command
from tests.support.gallery import GALLERY, built

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Reports and parsed workbooks are millions of long-lived objects, which need not be searched so often.
gc.set_threshold(100_000)

# From click 8.2 on, it always is.
STDERR_APART = {"mix_stderr": False} if "mix_stderr" in inspect.signature(CliRunner).parameters else {}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command, in an empty folder. Any exception but its own exit fails the test."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, **options):
        words = [os.fspath(each) if isinstance(each, os.PathLike) else str(each) for each in arguments]
        return CliRunner(**STDERR_APART).invoke(command, words, catch_exceptions=False, **options)

    return invoke


@pytest.fixture(scope="session")
def reports():
    return {name: built(name) for name in GALLERY}


@pytest.fixture(scope="session")
def workbooks(reports, tmp_path_factory):
    """A folder with the gallery's workbooks. Tests that use it belong in the xdist group "workbooks"."""
    folder = tmp_path_factory.mktemp("workbooks")
    for name, report in reports.items():
        report.to_excel(folder / f"{name}.xlsx")
    return folder
