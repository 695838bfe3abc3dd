"""What Python users see: keywords in messages, and a signature that an editor can complete."""

import ast
import inspect
import pickle
import re
from typing import Literal, get_args, get_origin

import pytest
from hypothesis import given
from hypothesis import strategies as st

import reportgen
from reportgen.errors import quoted
from reportgen.options.combinations import with_keywords
from reportgen.options.settings import OPTIONS
from tests.support.programs import ROOT
from tests.support.samples import report_of, scored


def error_of(call, *arguments, **options):
    with pytest.raises(reportgen.InputError) as caught:
        call(*arguments, **options)
    return caught.value


def test_python_reads_keywords_and_the_command_flags(run):
    error = error_of(report_of, scored(50), bins=0)
    assert (str(error)[:12], error.option) == ("bins= needs ", "bins")
    assert run("any.csv", "--bins", 0).stderr.startswith("Error: --bins needs ")
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), copy.message, copy.option) == (str(error), error.message, "bins")


def test_a_remedy_can_be_pasted():
    data = scored(2000, separation=-2)
    error = error_of(report_of, data)
    assert "direction='low'" in str(error) and "--" not in str(error) and error.option == "direction"


def test_the_error_says_where():
    error = error_of(report_of, {"y": [1, 0, 1], "s": ["1", "2", "--bins 3"]})
    assert (error.column, error.row) == ("s", 3) and "'--bins 3'" in str(error)


@pytest.mark.parametrize("write", ["to_excel", "to_html", "save"])
def test_a_report_speaks_python_and_the_command_does_not(write, tmp_path, run):
    for name in ("--out.xlsx", "--out.html"):
        (tmp_path / name).write_text("mine")
    error = error_of(getattr(report_of(scored(50)), write), tmp_path / "--out.xlsx")
    assert "--out.xlsx'" in str(error) and "with out=, or replace it with force=True." in str(error)
    assert "replace it with --force." in run("any.csv", "--out=--out").stderr


def test_the_tables_use_their_own_argument_names():
    assert str(error_of(reportgen.gains_table, [1, 0], [2, 1], ties="no")).startswith("ties= needs")
    for table in (reportgen.gains_table, reportgen.threshold_table):
        error = error_of(table, ["a", "b"], [2, 1])
        assert "pos_label" in str(error) and "--" not in str(error)


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("Give --decimal . or --decimal ,", "Give decimal='.' or decimal=','"),
        ("give --decimal.", "give decimal=."),
        ("give --direction old=low. Or", "give direction='old=low'. Or"),
        ("Name --treated and --control.", "Name treated= and control=."),
        ("--model 'it''s \"--bins\"' is not", "model='it''s \"--bins\"' is not"),
        ("the model's --score, the users' --label", "the model's score=, the users' label="),
        ("as in --range A4:F14, or --encoding utf-16.", "as in range='A4:F14', or encoding='utf-16'."),
        ("--date-format (such as %d)", "date_format= (such as %d)"),
        ("Give --cost --value", "Give cost= value="),
        ("pip install --upgrade x", "pip install --upgrade x"),
    ],
)
def test_respelling(flags, keywords):
    assert with_keywords(flags) == keywords


@given(
    st.lists(
        st.lists(st.sampled_from(["'", '"', "\\", " ", "a", "--bins", "\n"]), max_size=7).map("".join),
        min_size=2,
        max_size=2,
    )
)
def test_quoted_text_is_never_respelt(texts):
    first, second = map(quoted, texts)
    message = "The file's {} is not {}: give {} or {}"
    assert with_keywords(message.format(first, second, "--bins", first)) == message.format(
        first, second, "bins=", first
    )


def test_a_windows_path_keeps_single_backslashes():
    assert r"'C:\data\scores.csv'" in str(error_of(reportgen.build, r"C:\data\scores.csv"))


def test_every_flag_in_the_source_is_an_option():
    """Any other would reach Python users as it is."""
    named = {
        flag
        for path in (ROOT / "reportgen").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for flag in re.findall(r"(?<![\w-])--([a-z]+(?:-[a-z]+)*)(?![\w-])", node.value)
    }
    assert {flag.replace("-", "_") for flag in named} - set(OPTIONS) <= {"help"}


def test_build_spells_out_every_option():
    parameters = inspect.signature(reportgen.build).parameters
    keywords = {name for name, each in parameters.items() if each.kind is each.KEYWORD_ONLY}
    assert keywords == {*OPTIONS, "pos_label", "sample_weight"}, (
        "Keep build, in reportgen/api.py, in step with Settings."
    )
    for name, option in OPTIONS.items():
        literals = [
            get_args(each) for each in get_args(parameters[name].annotation) if get_origin(each) is Literal
        ]
        assert literals == ([option.choices] if option.choices else []), name
        assert parameters[name].default is None  # any other would override a settings file
        assert f"{name}: {with_keywords(option.help)}" in reportgen.build.__doc__
