"""A report is read by someone with no statistics, and says only what bears on its decision."""

import re

import numpy as np
import pytest

import reportgen
from tests.support.gallery import GALLERY, noise
from tests.support.samples import from_counts, grouped, report_of, scored, text_of

COINED = re.compile(r"\bthe stop\b|\bstops\b|\bdepth\b|beyond chance|base rate|In this data\.", re.IGNORECASE)
STATISTICAL = re.compile(r"\bAUC\b|95%|\binterval|p-value|--[a-z]")


def on_summary(report):
    blocks = report.description.sections[0].blocks_for("page")
    return [block.text.value for block in blocks if hasattr(block, "text") and block.text.value]


def codes(report):
    return {finding.code: finding.level for finding in report.findings}


@pytest.mark.parametrize(
    "name", ["scored", "compared", "fitted_groups", "noise", "tiny", "classes", "pooled"]
)
def test_no_coined_word_is_shown_and_a_warning_needs_no_statistics(name):
    report = GALLERY[name]()
    sections = report.description.sections
    texts = [text for section in sections for text in (section.title, section.guide)]
    texts += [block.title for section in sections for block in section.blocks]
    texts += [*on_summary(report), *(finding.text for finding in report.findings)]
    assert [text for text in texts if COINED.search(text)] == []
    assert [text for text in report.description.warnings if STATISTICAL.search(text)] == []


def segmented(strengths, rows, random):
    """Segments in which a positive scores so many standard deviations above a negative."""
    part = np.repeat(list(strengths), rows)
    y = (random.random(len(part)) < 0.15).astype(int)
    return {
        "y": y,
        "s": random.normal(size=len(y)) + y * np.repeat([*strengths.values()], rows),
        "part": part,
    }


def test_segments_are_ordered_by_how_well_the_model_works_and_not_by_size():
    data = segmented({"big": 0.6, "mid": 1.2, "wee": 2.2}, [4000, 1000, 400], np.random.default_rng(0))
    report = report_of(data, segment="part", cost=1, value=20)
    section = next(each for each in report.description.sections if each.name == "Segments")
    assert section.blocks[1].columns[0].value.tolist() == ["wee", "mid", "big"]
    assert section.blocks[0].text.value == (
        "The ranking beats random picking in all 3 segments. It works clearly better in wee than in big."
    )


def test_equal_segments_are_rarely_said_to_differ():
    """Testing each of the 28 pairs at 5% would find a difference in about half of these."""
    random, equal = np.random.default_rng(1), dict.fromkeys("abcdefgh", 1.5)
    reports = (report_of(segmented(equal, 150, random), segment="part") for _ in range(20))
    verdicts = [" ".join(on_summary(report)) for report in reports]
    assert sum("not work clearly better in one segment" in text for text in verdicts) >= 18


def test_a_few_rows_in_perfect_order_prove_nothing_about_their_segment():
    data, few = scored(900), from_counts((9, 3, 0), (-9, 0, 3))
    rows = {name: np.append(data[name], few[name]) for name in few}
    text = " ".join(on_summary(report_of(rows | {"part": ["rest"] * 900 + ["few"] * 6}, segment="part")))
    assert "In few the data cannot show whether" in text and "clearly better" not in text


def test_models_on_too_few_rows_get_no_verdict():
    data = from_counts((2, 4, 1), (1, 1, 30))
    table = report_of(data | {"t": data["s"][::-1]}, score=["s", "t"], cost=1, value=9).tables["comparison"]
    assert [*table.verdict, *table.verdict_at_stop] == ["too few rows to tell"] * 2


def long_names(**options):
    counts = {f"{'north ' * 9}{at} {'south ' * 9}": (90 - 10 * at, 10 + 10 * at) for at in range(8)}
    return grouped(counts, **options)


def test_a_long_rule_for_groups_points_to_their_table():
    assert on_summary(long_names(cost=1, value=1.9))[1] == (
        "The rule: take the first 4 groups of the ranking under Groups."
    )
    assert on_summary(long_names(cost=1, value=1.2))[1].startswith("The rule: g is north")


def test_the_terminal_tells_long_names_apart():
    lines = str(long_names()).split("TPR /")[1].splitlines()
    names = [re.split(r"\s{2,}", line.strip())[1] for line in lines if "north" in line]
    assert len(set(names)) == 8


@pytest.mark.parametrize("options", [{"base_rate": 0.05}, {"population": 9000}])
def test_an_adjusted_count_is_not_passed_off_as_the_datas_own(options):
    report = grouped({"A": (90, 10), "B": (10, 90)}, **options)
    assert "small_groups" not in codes(report)
    assert "of all rows with y = 1" in report_of(scored(500), **options).headline


def test_a_wrong_order_is_a_warning_only_where_it_moves_the_decision():
    data = from_counts((4, 270, 30), (3, 30, 270), (2, 120, 180), (1, 3, 297))
    far, near = report_of(data, bins=4, capacity=200), report_of(data, bins=4, capacity=600)
    assert (codes(far)["rank_reversal"], codes(near)["rank_reversal"]) == ("note", "warning")
    assert "order is wrong" not in " ".join(on_summary(far))
    assert "bin 3 has a clearly higher rate than bin 2 (40% against 10%)" in text_of(near, "rank_reversal")


def test_advice_to_contact_nobody_is_not_followed_by_advice_on_small_groups():
    assert "Merging small groups" in " ".join(on_summary(noise()))
    assert "Merging small groups" not in " ".join(on_summary(noise(cost=1, value=5)))


def test_the_order_is_not_praised_where_it_is_too_good():
    assert "held up" in " ".join(on_summary(grouped({"a": (300, 200), "b": (100, 400)})))
    report = grouped({"a": (499, 1), "b": (1, 499)})
    assert "too_good" in codes(report) and "held up" not in " ".join(on_summary(report))


def test_nothing_found_is_said_once():
    random = np.random.default_rng(0)
    data = {name: random.integers(0, 2, 800) for name in ("y", "a", "b")}
    text = " ".join(on_summary(reportgen.build(data, label="y", find_groups=True)))
    assert text.count("Nothing was found") == 1 and "held up" not in text and "Warning" not in text


def test_scores_near_0_and_1_read_as_decimals():
    data = scored(2000)
    text = str(report_of(data | {"s": 1 / (1 + np.exp(-9 * data["s"]))}))
    assert re.search(r"0\.0000\d", text) and not re.search(r"\d[Ee][-+]\d", text)
