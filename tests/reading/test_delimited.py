import csv
import gzip
import hashlib
import io

import pytest
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from reportgen.errors import InputError
from reportgen.reading.in_memory import read_dataset
from reportgen.reading.values.spelling import fold
from tests.reading.support import keys_of, left_out, pairs, read, scored, settings, values_of

CLEAN = "y,s\n1,0.9\n0,0.4\n1,0.25\n"
PAIRS = [(True, 0.9), (False, 0.4), (True, 0.25)]
FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "lined up with spaces": "Scores for March\n  y     s\n  1   0,9 \n  0   0,4\n  1  0,25\n",
    "spaces and quotes": '"n" "y" "s"\n"1" "Ann Lee" 1 0.9\n"2" "" 0 0.4\n"3" "Bo" 1 0.25\n',
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces after separators": CLEAN.replace(",", ", "),
    "spaces before quotes": 'y, s, n\n1, "0.9", "a,b"\n0, "0.4", "c"\n1, "0.25", "d"\n',
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": "y,s\r1,0.9\n0,0.4\r1,0.25\r\n",
    "no last line end": CLEAN.strip(),
    "byte order mark": "\ufeff" + CLEAN,
    "title": "Campaign, March\n\nExported by,Ann\nRows,3\n" + CLEAN,
    "blank rows": "\n\ny,s\n\n1,0.9\n,\n  \n0,0.4\n1,0.25\n,,,\n\n",
    "empty columns": "y,,s,\n1,,0.9,\n0,,0.4,\n1,,0.25,\n",
    "separator after each row": "y,s\n1,0.9,\n0,0.4,\n1,0.25,\n",
    "unnamed index": ",y,s\n0,1,0.9\n1,0,0.4\n2,1,0.25\n",
    "row names of R": '"y","s"\n"1",1,0.9\n"2",0,0.4\n"3",1,0.25\n',
    "header in another case": CLEAN.replace("y,s", " Y ,S "),
    "quoted line breaks": 'n,y,s\n"a\nb",1,0.9\n"""c""\r\n",0,0.4\nd,1,0.25\n',
    "inch marks": 'n,y,s\n5" disk,1,0.9\nx,0,0.4\n3" disk,1,0.25\n',
    "short rows": "y,s,n\n1,0.9\n0,0.4,x\n1,0.25\n",
    "starts like a zip stream": "n,y,s\nx^,1,0.9\nb,0,0.4\nc,1,0.25\n",
    "footnote": CLEAN + "\nSource: CRM, March, 2024\n",
    "row count": CLEAN + "(3 rows)\n",
    "totals row": "n,y,s\na,1,0.9\nb,0,0.4\nc,1,0.25\nTotal,2,1.55\n",
    "unnamed totals row": CLEAN + "2,1.55\n",
    "row of units": "y,s\n-,%\n1,0.9\n0,0.4\n1,0.25\n",
    "code fence": "```csv\nn,y,s\na,1,0.9\nb,0,0.4\nc,1,0.25\n```\n",
    "joined files": "y,s\n1,0.9\ny,s\n0,0.4\n1,0.25\n",
    "end of file mark": CLEAN + "\x1a",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(save, form):
    dataset = scored(save(FORMS[form]))
    assert pairs(dataset) == PAIRS
    assert not any(entry.is_data for entry in dataset.origin.left_out)


@pytest.mark.parametrize("form", sorted(FORMS.keys() - {"unnamed totals row"}))
def test_every_form_reads_without_naming_columns(save, form):
    assert pairs(read(save(FORMS[form]))) == PAIRS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["Zürich", "€5", "Café crème", "£"])
def test_encodings_are_detected(save, encoding, word):
    dataset = read(
        save(f"group,bought\n{word},1\nb,0\n", encoding=encoding), label="bought", group_by="group"
    )
    assert keys_of(dataset.sample.groups) == [(word,), ("b",)]


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16-le", "utf-16-be"])
def test_encoding_option_overrides_detection(save, encoding):
    path = save("g,y\nМосква,1\nb,0\n", encoding=encoding)
    assert ("Москва",) in read(path, label="y", group_by="g", encoding=encoding).sample.groups.keys


def test_an_accent_far_down_the_file_is_decoded(save, small_blocks):
    path = save("g,y\n" + "a,1\n" * 500 + "Zürich,0\n", encoding="cp1252")
    assert read(path, label="y", group_by="g").sample.groups.keys == (("a",), ("Zürich",))


def test_gzip_and_the_origin(save):
    packed = gzip.compress(CLEAN.encode())
    dataset = scored(save(packed, "data.csv.gz"))
    assert pairs(dataset) == PAIRS
    assert (dataset.origin.name, dataset.origin.sha256) == ("data.csv.gz", hashlib.sha256(packed).hexdigest())


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert pairs(read("-")) == PAIRS


def test_separator_and_header_row_options(save):
    assert pairs(scored(save("y~s\n0~0\n" + CLEAN.replace(",", "~")), separator="~", header_row=3)) == PAIRS


def test_rows_are_numbered_as_in_the_file(save, small_blocks):
    dataset = scored(save("Title\n\ny,s\n" + "1,0.5\n\n" * 100 + "0,\n,0.3\n0,0.1\n"))
    assert left_out(dataset) == {"no score in 's'": (204,), "no label in 'y'": (205,)}
    assert (dataset.origin.rows_read, dataset.origin.rows_used) == (103, 101)


def test_progress_rises_to_one(save, small_blocks):
    seen = []
    read_dataset(save(CLEAN + "0,0.5\n" * 200), settings(), seen.append)
    assert len(seen) > 3 and seen == sorted(seen) and seen[-1] == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("y,s\n1,0,9\n0,0,4\n", "Row 2 has 3 fields"),
        ("y,s\n" + "1,0.5\n0,0.1\n" * 50 + "1,0,9\n", "Row 102 has 3 fields"),
        ("y,s,n\n1,0.9,\n0,0,4,\n0,0.1,\n", "Row 3 has 4 fields"),
        ('y,s,n\n1,0.9,a\n0,0.4,"open\n1,0.3,b\n', "Row 3 has a quote"),
        ('y,s,n\n1,0.9,"open\n0,0.4,b\n0,0.3,"also open\n', "Row 2 has a quote"),
        ("a y s\nx 1 0.9\n  0 0.4\nx 0 0.1\n", "Row 3 has 2 fields"),
        ("y,s,s\n1,0.9,0.1\n", "more than once"),
        ("y,ss\n1,0.9\n", "Did you mean 'ss'"),
        ("y,s\n", "no rows"),
        ("", "is empty"),
        (" \n\n", "is empty"),
        (bytes(range(256)) * 4, "--encoding"),
        (b"%PDF-1.7", "PDF"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged"),
        (b"PK\x03\x04 broken", "damaged"),
        (b"PAR1\x15 broken", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_bad_files_get_a_message(save, content, message):
    with pytest.raises(InputError, match=message):
        scored(save(content))


def test_bad_paths_and_options_get_a_message(save, tmp_path):
    path = save(CLEAN)
    for source, options, message in [
        (tmp_path, {}, "is a folder"),
        (tmp_path / "date.csv", {}, "Did you mean 'data.csv'"),
        (path, {"encoding": "zip"}, "--encoding needs"),
        (path, {"separator": "::"}, "--separator needs"),
        (path, {"header_row": 50}, "Row 50 of 'data.csv' is empty"),
    ]:
        with pytest.raises(InputError, match=message):
            scored(source, **options)


TEXT = st.text("ab é€,;|\t\"'\n=0", max_size=8)
ROW = st.tuples(TEXT, st.booleans(), st.floats(-1e9, 1e9))


@hypothesis_settings(
    max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(
    rows=st.lists(ROW, max_size=40),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    decimal=st.sampled_from(".,"),
    words=st.sampled_from([("0", "1"), ("No", " yes"), ("FALSE", "TRUE"), ("0.0", "1.0")]),
    order=st.permutations(range(3)),
    title=st.booleans(),
)
def test_random_tables_in_random_dialects_read_back_equal(
    save, small_blocks, rows, separator, line_end, quoting, encoding, decimal, words, order, title
):
    rows = [("a", True, 0.5), ("b", False, 0.25), *rows]
    cells = [("g", "y", "s"), *((g, words[y], repr(s).replace(".", decimal)) for g, y, s in rows)]
    text = io.StringIO(newline="")
    writer = csv.writer(text, delimiter=separator, lineterminator="\0\n", quoting=quoting)
    writer.writerows([["An export"], []] * title + [[row[place] for place in order] for row in cells])
    path = save(text.getvalue().replace("\0\n", line_end), encoding=encoding)
    # Random letters are no language, so nothing tells their code page.
    dataset = scored(path, segment="g", encoding=encoding if encoding == "cp1252" else None)
    assert pairs(dataset) == [(y, s) for _, y, s in rows]
    assert list(map(fold, values_of(dataset.sample.segment))) == [fold(g) or "(empty)" for g, _, _ in rows]
