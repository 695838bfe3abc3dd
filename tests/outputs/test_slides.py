"""The deck: valid, true to the report, editable, and in plain words."""

import io
import json
import re
import subprocess
import zipfile
from functools import cache, partial
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest
from PIL import Image

import reportgen
from tests.figures.cases import CORRECTED, GROUPS, MODELS, MONITORED, SCORED, UPLIFT
from tests.figures.columns.actions import APPROVE, FOLLOW_UP, LISTED, REVIEW
from tests.figures.drawn import native_chart
from tests.figures.expecting import load
from tests.figures.judging import faults_of
from tests.outputs.test_hand_over import draft
from tests.support.gallery import DISTINCT, GALLERY, built
from tests.support.programs import library, program
from tests.support.samples import first, report_of, scored, text_of
from tests.test_command import LEAVES

pytestmark = pytest.mark.xdist_group("slides")


def deck_of(report):
    library("pptx")
    from reportgen.outputs.saving import deck

    return deck(report.description)


def opened(content):
    return library("pptx").Presentation(io.BytesIO(content))


@cache
def case_deck(case, **more):
    return deck_of(reportgen.build(case.data, **case.options | more, slides=True))


@cache
def gallery_deck(name):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reportgen, "build", partial(reportgen.build, slides=True), raising=False)
        return deck_of(GALLERY[name]())


def titles(content):
    return [slide.shapes.title.text for slide in opened(content).slides]


def words_on(slide):
    return [text.text or "" for text in slide.element.iter("{*}t")]


def charts_in(content):
    """Each read from the workbook that Edit Data opens."""
    for slide in opened(content).slides:
        for chart in (shape.chart for shape in slide.shapes if shape.has_chart):
            sheet = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
            assert "f" not in {cell.data_type for row in sheet for cell in row}
            yield native_chart(ElementTree.fromstring(chart.part.blob), partial(cells_of, sheet))


def cells_of(sheet, holder):
    copy = [point.text for point in holder.findall(".//{*}v")]
    if (reference := holder.find(".//{*}f")) is None:
        return list(map(float, copy))
    values = [cell.value for (cell,) in sheet[reference.text.partition("!")[2].replace("$", "")]]
    filled = [value for value in values if value is not None]
    assert filled == (copy if holder.tag.endswith("cat") else pytest.approx(list(map(float, copy))))
    return values


def share(fraction):
    return f"{fraction:.1%}".replace(".0%", "%")


@pytest.mark.parametrize("name", DISTINCT)
def test_every_kind_of_report_gives_a_short_deck_that_fits(name):
    deck = opened(gallery_deck(name))
    assert deck.slide_width / deck.slide_height == pytest.approx(16 / 9) and 2 <= len(deck.slides) <= 10
    for slide in deck.slides:
        assert len(slide.shapes.title.text.split()) >= 3
        assert not re.search(
            r"--[a-z]|\bnan\b|in-sample|the stop\b", " ".join(words_on(slide)), re.IGNORECASE
        )
        assert len({shape.shape_id for shape in slide.shapes}) == len(slide.shapes)
        for shape in slide.shapes:
            bottom = deck.slide_height * (1 if shape.is_placeholder else 7 / 7.5)
            assert shape.left + shape.width <= deck.slide_width and shape.top + shape.height <= bottom
        if not slide.shapes.title.text.startswith("Weigh"):
            filled = max(shape.top + shape.height for shape in slide.shapes if not shape.is_placeholder)
            assert filled > 0.6 * deck.slide_height, slide.shapes.title.text


@pytest.mark.parametrize("name", ["wide", "uplift", "nasty_groups", "nasty_scores"])
def test_the_validator_accepts_it_and_users_text_is_no_formula(name, tmp_path):
    (path := tmp_path / "deck.pptx").write_bytes(gallery_deck(name))
    assert list(charts_in(gallery_deck(name)))
    validator = program("the OOXML validator", "ooxml-validator")
    result = subprocess.run([validator, path], capture_output=True, text=True, timeout=120)
    assert json.loads(result.stdout)["errors"] == []


@pytest.mark.parametrize("case", [SCORED, CORRECTED, MODELS, GROUPS, UPLIFT, APPROVE, LISTED], ids=str)
def test_charts_plot_what_the_oracles_work_out(case):
    load("charts")
    charts = list(charts_in(case_deck(case)))
    assert [chart for chart in charts if chart.title.lower().endswith("profit")] and len(charts) >= 2
    assert [fault for chart in charts for fault in faults_of(case, chart)] == []


def test_titles_state_the_report_s_own_figures():
    stop = first(SCORED.report, "decision")
    lift = stop.gain / stop.depth
    recommendation, reach, profit = titles(case_deck(SCORED))[:3]
    assert recommendation in (SCORED.report.headline, SCORED.report.description.subject)
    assert reach.startswith(f"Contacting the top {share(stop.depth)} reaches {share(stop.gain)} of positives")
    assert f"which is {lift:.1f} times" in reach
    leading = f"{stop.profit:,.0f}"
    if stop.profit_expected < 0.95 * stop.profit:
        leading = f"about {float(f'{stop.profit_expected:.2g}'):,.0f}"
    assert re.search(
        f"a profit of {leading}.*everyone would give a loss of {-stop.profit_everyone:,.0f}$", profit
    )


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (LISTED, "Contacting the top {depth} reaches {gain} of"),
        (REVIEW, "Reviewing the top {depth} catches {gain} of"),
        (APPROVE, "Approving the safest {rest} avoids {gain} of bad loans"),
    ],
    ids=str,
)
def test_each_action_has_its_own_words_and_the_figures_of_the_decision(case, words):
    row = first(case.report, "decision")
    words = words.format(depth=share(row.depth), rest=share(1 - row.depth), gain=share(row.gain))
    assert any(title.startswith(words) for title in titles(case_deck(case)))


@pytest.mark.parametrize("case", [UPLIFT, FOLLOW_UP], ids=str)
def test_an_experiment_s_arms_are_named(case):
    for slide in list(opened(case_deck(case)).slides)[:2]:
        assert "Contact means “offer”, and the control group is “none”." in " ".join(words_on(slide))


def test_a_red_accent_shades_no_tile_or_table():
    fills = [
        shape.fill.fore_color.rgb
        for slide in opened(case_deck(GROUPS, accent="#C62828")).slides
        for each in slide.shapes
        for shape in (each.table.iter_cells() if each.has_table else [each] * each.has_text_frame)
        if shape.fill.type == 1
    ]
    assert len(fills) > 30 and all(red <= blue for red, _, blue in fills)


def test_last_time_is_compared_in_the_workbook_s_words():
    shapes = [shape for slide in opened(gallery_deck("checked")).slides for shape in slide.shapes]
    (table,) = (shape.table for shape in shapes if shape.has_table)
    names = [row.cells[0].text for row in table.rows][1:]
    assert names == ["Old cutoff, old data", "Old cutoff, this data", "New cutoff, this data"]


def test_segments_and_periods_are_those_of_the_tables():
    drawn = {
        chart.title: dict(zip(chart.series[0].xs, chart.series[0].ys, strict=True))
        for chart in charts_in(case_deck(MONITORED))
    }
    for facet, column, title in (
        ("segment", "selected_rate", "Response rate at the cutoff"),
        ("segment", "profit", "Profit at the cutoff"),
        ("period", "selected_rate", "Response rate at the cutoff"),
        ("period", "top_decile_lift", "Lift of the top 10%"),
    ):
        expected = {row[facet]: row[column] for row in MONITORED.tables[f"{facet}s"]}
        assert drawn[f"{title}, by {facet}"] == pytest.approx(expected)
    rates = sorted((row["selected_rate"], row["segment"]) for row in MONITORED.tables["segments"])
    least, most = (f"{share(rate)} in {name}" for rate, name in (rates[0], rates[-1]))
    assert f"At the cutoff, the response rate runs from {least} to {most}" in titles(case_deck(MONITORED))


def test_who_lists_the_best_groups_first():
    (table,) = (
        shape.table for slide in opened(case_deck(GROUPS)).slides for shape in slide.shapes if shape.has_table
    )
    best = sorted(GROUPS.tables["groups"], key=lambda row: -row["probability"])[:6]
    shown = [[cell.text for cell in row.cells] for row in table.rows][1:]
    assert [row[3] for row in shown] == [f"{row['probability']:.1%}" for row in best]
    assert [row[0] for row in shown] == [f"{row['rank']:.0f}" for row in best]
    assert best[0]["cell"] in shown[0][1]


def test_approving_shows_the_approved():
    options = {"label": "y", "group_by": "cell", "good_profit": 2, "bad_loss": 7, "population": 5000}
    report = reportgen.build(GROUPS.data, **options, slides=True)
    deck, stop = deck_of(report), first(report, "decision")
    assert stop.profit_expected < 0.95 * stop.profit
    assert all(f"Approving the safest {share(stop.approval_rate)} " in title for title in titles(deck)[1:3])
    assert titles(deck)[3].startswith(
        f"Plan on a profit of about {float(f'{stop.profit_expected:.2g}'):,.0f};"
    )
    (table,) = (shape.table for slide in opened(deck).slides for shape in slide.shapes if shape.has_table)
    safest = [cell.text for cell in table.rows[1].cells]
    assert (safest[3], safest[-1]) == (f"{report.tables['groups'].probability.min():.1%}", "yes")

    stop, everyone = first(APPROVE.report, "decision"), APPROVE.lead.everyone.rate
    rates = (
        f"{share(stop.approval_rate)} gives a bad rate of {share(stop.bad_rate)}, against {share(everyone)}"
    )
    assert titles(case_deck(APPROVE))[1] == f"Approving the safest {rates} for everyone"


def test_a_warning_about_another_model_is_no_caution():
    data = scored(3000) | {"noise": scored(3000, seed=1)["s"]}
    report = report_of(data, score=["s", "noise"], direction="high", slides=True)
    slides = list(opened(deck_of(report)).slides)
    assert "caution" not in " ".join(text for slide in slides for text in words_on(slide))
    assert slides[-1].shapes.title.text.startswith("s ranks best")
    assert "Source: " in " ".join(words_on(slides[0]))
    assert text_of(report, "no_better_than_random") in " ".join(words_on(slides[-1]))


def test_verdicts_follow_the_findings():
    assert any(title.startswith("new does best") for title in titles(case_deck(MODELS, model="old")))
    assert any("holds up" in title for title in titles(case_deck(MODELS)))
    assert any("is weaker" in title for title in titles(gallery_deck("fitted_groups")))
    assert any("no change" in title for title in titles(gallery_deck("monitored")))
    assert any("has changed" in title for title in titles(gallery_deck("checked")))
    assert not any("groups" in title for title in titles(gallery_deck("noise")))  # the advice is not to act


@pytest.mark.parametrize("name", ["checked", "noise", "tiny"])
def test_no_warning_is_left_out(name):
    slides = list(opened(gallery_deck(name)).slides)
    warnings = [finding.text for finding in built(name).findings if finding.level == "warning"]
    words = " ".join(
        text for slide in (slides[-2:] if warnings[1:] else slides[:1]) for text in words_on(slide)
    )
    assert warnings and all(warning in words for warning in warnings)
    assert ("cautions at the end" in " ".join(words_on(slides[0]))) == (len(warnings) > 1)


def test_the_command_writes_attaches_and_clears_away_the_deck(run, monkeypatch):
    library("pptx")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    Image.new("RGB", (90, 30), "teal").save("logo.png")
    options = (*LEAVES, "--out", "r", "--slides", "--email", "--logo", "logo.png", "--accent", "#00695c")
    assert "Wrote r.pptx" in run(*options).stdout
    content = Path("r.pptx").read_bytes()
    assert {part.get_filename(): part.get_payload(decode=True) for part in draft().iter_attachments()}[
        "r.pptx"
    ] == content
    with zipfile.ZipFile("r.pptx") as package:
        assert package.read("ppt/media/image1.png") == Path("logo.png").read_bytes()
        assert b"00695C" in package.read("ppt/theme/theme1.xml")
        assert {part.date_time[0] for part in package.infolist()} == {1980}
    assert opened(content).core_properties.author == opened(content).core_properties.last_modified_by == ""
    assert run(*options).exit_code == 0 and Path("r.pptx").read_bytes() == content

    edited = opened(content)
    edited.slides[0].shapes.title.text = "Mine"
    edited.save("r.pptx")
    assert run(*options).exit_code == 2
    assert run(*LEAVES, "--out", "r").exit_code == 0
    assert not Path("r.pptx").exists() and titles(Path("r-outdated.pptx").read_bytes())[0] == "Mine"


def test_a_ranking_of_amounts_that_is_overfitted_is_not_said_to_hold_up():
    noise = scored(4000, separation=0)["s"]
    amounts, parts = [row % 97 for row in range(4000)], ["train", "test"] * 2000
    scores = noise + [amount * (part == "train") for amount, part in zip(amounts, parts, strict=True)]
    data = {"a": amounts, "s": scores, "part": parts}
    report = reportgen.build(data, amount="a", score="s", split="part", slides=True)
    conclusions = " ".join(slide.conclusion for slide in report.description.slides)
    assert text_of(report, "overfit") and "is weaker" in conclusions and "holds up" not in conclusions


def test_an_experiment_with_two_models_and_a_holdout():
    report = reportgen.build(
        UPLIFT.data, **UPLIFT.options | {"score": ["new", "old"], "split": "sample"}, slides=True
    )
    content, stops = deck_of(report), report.tables["decision"].query("split == 'test'")
    best = stops.model[stops.profit.idxmax()]
    areas = report.tables["summary"].query("model == @best").set_index("split")
    verdict = "beats" if areas.qini_area_low["test"] > 0 else "does not clearly beat"
    assert titles(content)[3:5] == [
        f"{best} does best at this decision",
        f"On rows that it never saw, the ranking {verdict} picking at random",
    ]
    (bars,) = list(charts_in(content))[-1].series
    assert dict(zip(bars.xs, bars.ys, strict=True)) == pytest.approx(areas.qini_area.to_dict())
