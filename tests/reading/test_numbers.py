import random

import pytest

from reportgen.errors import InputError
from tests.reading.support import counted, left_out, scored


@pytest.fixture
def read_scores(save):
    def read_scores(texts, separator=";", **options):
        lines = [f'{row % 2}{separator}"{text}"' for row, text in enumerate(texts)]
        return scored(save("\n".join([f"y{separator}s", *lines])), **options).sample.scores[0].tolist()

    return read_scores


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1.200", "3,5"], [1200, 3.5]),
        (["1.200", "3.5"], [1.2, 3.5]),
        (["1,200", "0,125"], [1.2, 0.125]),
        (["1,200", "1,234,567"], [1200, 1234567]),
        (["1.234,5", "7"], [1234.5, 7]),
        (["1 234,5", "1\u202f000"], [1234.5, 1000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["12.5%", "0.7 %"], [0.125, 0.007]),
        (["$1,200.50", "-$3", "($4.25)", "EUR 5"], [1200.5, -3, -4.25, 5]),
        ([" $ 1.50 ", " $ -   "], [1.5, 0]),
        (["12,50 €", "3,00-"], [12.5, -3]),
        (["1.5E-3", "+2e2", ".5", "5."], [0.0015, 200, 0.5, 5]),
        (["1,5E-3", "2"], [0.0015, 2]),
        (["\u22120.5", " ０.２５ ", "'3"], [-0.5, 0.25, 3]),
    ],
)
def test_numbers_as_people_write_them(read_scores, texts, values):
    assert read_scores(texts) == values


def test_floats_are_exact(read_scores, small_blocks):
    generator = random.Random(1)
    values = [generator.random() * 10 ** generator.randint(-20, 20) for _ in range(300)]
    assert read_scores(map(repr, values)) == values
    assert read_scores([repr(value).replace(".", ",") for value in values]) == values


def test_the_last_value_can_settle_the_whole_column(read_scores, small_blocks):
    assert read_scores(["1.200"] * 200 + ["0,5"]) == [1200] * 200 + [0.5]


@pytest.mark.parametrize(
    ("texts", "separator"), [(["1.200", "2.500"], ";"), (["1,200", "950"], ","), (["1.200", "950"], ",")]
)
def test_a_mark_that_reads_both_ways_needs_the_option(read_scores, texts, separator):
    with pytest.raises(InputError, match=r"Row 2, column 's'.*--decimal"):
        read_scores(texts, separator)
    assert {read_scores(texts, separator, decimal=mark)[0] for mark in ".,"} == {1.2, 1200}


def test_a_comma_separated_file_uses_the_point(read_scores):
    assert read_scores(["1.200", "2.517"], ",") == [1.2, 2.517]


@pytest.mark.parametrize("mark", ".,")
def test_counts_have_no_decimals(save, mark):
    dataset = counted(save(f"node;events;cases\nA;18;1{mark}200\nB;5;950\n"))
    assert dataset.sample.weight.tolist() == [18, 1182, 5, 945]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("high", "not a number"),
        ("#DIV/0!", "not a number"),
        ("1.2.3", "not a number"),
        ("1$2", "not a number"),
        ("1 2", "not a number"),
        ("inf", "finite"),
        ("1e999", "finite"),
        ("0,5", "different decimal marks"),
    ],
)
@pytest.mark.parametrize("rows_after", [0, 1])
def test_other_text_is_an_error_with_its_row(read_scores, small_blocks, text, message, rows_after):
    with pytest.raises(InputError, match=f"Row 102, column 's'.*{message}"):
        read_scores(["0.5"] * 100 + [text] + ["0.5"] * rows_after)


def test_missing_scores_and_labels_leave_the_row_out(save):
    dataset = scored(save("y,s\n1,\n1,NaN\n0,n/a\n0,NULL\n1,#N/A\nNA,0.5\n ,0.5\n1,0.9\n0,0.1\n"))
    assert left_out(dataset) == {"no score in 's'": (2, 3, 4, 5, 6), "no label in 'y'": (7, 8)}
    assert dataset.sample.scores[0].tolist() == [0.9, 0.1]


def test_integers_that_floats_cannot_keep_apart(read_scores):
    assert read_scores([2**60, 2**61]) == [2**60, 2**61]
    with pytest.raises(InputError, match="too large to be told apart"):
        read_scores([2**60, 2**60 + 1])
    with pytest.raises(InputError, match="too large to be told apart"):
        scored({"y": [0, 1], "s": [2**60, 2**60 + 1]})


def test_a_long_column_of_decimal_commas_keeps_every_rule(read_scores):
    many = [f"{number},25" for number in range(300)]
    odd = {"1,200": 1.2, "1.200": 1200, "1.234,5": 1234.5, "-2,5E-1": -0.25, "12,5%": 0.125, "7": 7}
    assert read_scores([*many, *odd]) == [number + 0.25 for number in range(300)] + list(odd.values())
    with pytest.raises(InputError, match="different decimal marks"):
        read_scores([*many, "3.5"])
    with pytest.raises(InputError, match="Row 302"):
        read_scores([*many, "1,2,3"])
