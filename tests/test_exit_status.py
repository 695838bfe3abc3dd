"""Status 1 means that a --fail-on finding was raised, and nothing else."""

import os
import subprocess
import sys

from tests.support.samples import EXAMPLES

PEOPLE = (os.fspath(EXAMPLES / "people.csv"), "--label=red", "--group-by=married")


def test_an_unexpected_error_has_a_status_of_its_own():
    script = "from reportgen import cli; cli._make_report = lambda *_: {}['grade']; cli.run()"
    result = subprocess.run([sys.executable, "-c", script, *PEOPLE], capture_output=True, text=True)
    assert result.returncode == 3
    assert "KeyError: 'grade'" in result.stderr and "Please report it" in result.stderr


def test_so_has_an_output_that_nobody_reads(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "reportgen", *PEOPLE, "--out", tmp_path / "report"]
    result = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")
