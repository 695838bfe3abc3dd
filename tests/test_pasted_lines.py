"""The manual's commands work as pasted into a POSIX shell, cmd and Windows PowerShell 5.

A block marked `sh` or `console` is for all three. One marked `bash` is for Linux and macOS, and one marked
`bat` for both of Windows' shells.
"""

import re

import pytest

from reportgen import cli as help
from tests.support.programs import ROOT
from tests.test_docs import PAGES, name_of

# What all three shells read alike. PowerShell has its own meaning for a bare comma and a leading @.
BARE = r"[\w./:=+-][\w./:=+%@-]*"
QUOTED = r'"(?:[^"$`\\!%]+|\$)"'
README = (ROOT / "README.md").read_text(encoding="utf-8")


def is_portable(line):
    """cmd takes what stands between two percent signs for a variable."""
    return bool(re.fullmatch(rf"{BARE}(?: (?:{BARE}|{QUOTED}))*", line)) and line.count("%") < 2


def blocks(text, languages):
    return [block.splitlines() for block in re.findall(rf"(?ms)^```(?:{languages})\n(.*?)^```", text)]


def as_on_linux(line):
    return re.sub("^py ", "python3 ", line).replace(".venv\\Scripts\\", ".venv/bin/")


@pytest.mark.parametrize(
    "line",
    [
        "pip install . && reportgen",
        "reportgen a.csv \\",
        "reportgen --currency '$'",
        'reportgen --title "$5 off"',
        "reportgen --group-by a,b",
        "reportgen --date-format %d/%m/%Y",
        "reportgen a.csv # why",
        "# why",
        "NO_COLOR=1 reportgen < a.csv",
    ],
)
def test_what_one_shell_reads_otherwise_is_caught(line):
    assert not is_portable(line)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_are_read_alike_by_every_shell(page):
    text = page.read_text(encoding="utf-8")
    lines = [line for block in blocks(text, "sh|shell|console") for line in block if line]
    assert [line for line in lines if not is_portable(line) or ".venv/" in line] == []


def test_so_are_the_examples_in_help():
    assert [line for line in help.EXAMPLES if not is_portable(line)] == []


def test_the_readme_gives_windows_the_same_lines():
    """Windows PowerShell 5 has no &&, so there each command has a line of its own."""
    posix = [line.split(" && ") for (line,) in blocks(README, "bash")]
    assert [[as_on_linux(line) for line in block] for block in blocks(README, "bat")] == posix != []
    assert all(is_portable(line) for block in posix for line in block)


def test_ci_runs_the_readme_s_test_command():
    (lines,) = (block for block in blocks(README, "bash") if "pytest" in block[-1])
    assert "\n".join(["", *lines, ""]) in (ROOT / ".ci" / "run").read_text(encoding="utf-8")
