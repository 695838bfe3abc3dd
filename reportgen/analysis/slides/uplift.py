"""This module makes the slides of an experiment."""

from collections.abc import Iterator

from reportgen.analysis.slides.decision import arms_named, reached
from reportgen.analysis.slides.material import SlideSources, chart_by, row_of_charts
from reportgen.formulas.formats import ONE_DECIMAL
from reportgen.report.blocks import Charts, remark
from reportgen.report.charts import Axis
from reportgen.report.description import Slide


def against_the_control(material: SlideSources) -> Iterator[Slide]:
    yield Slide(material.description.subject, (Charts(material.charts), remark(arms_named(material.study))))


def reach(material: SlideSources) -> Iterator[Slide]:
    study = material.study
    rates = remark(f"{arms_named(study)} {study.lead.curve.outcome.context(study.words).value}")
    # The second chart of the summary is the profit, which has a slide of its own, or else the uplift by bin.
    charts = material.charts[: 1 if study.objective.priced.value else 2]
    yield Slide(reached(study), (Charts(charts), rates))


def between_splits(material: SlideSources) -> Iterator[Slide]:
    words = material.study.words
    if material.study.lead.split is None:
        return
    verdict = "beats" if material.rows("summary")[0]["qini_area_low"] > 0 else "does not clearly beat"
    axis = Axis(f"Extra {words.amount or words.positives} over picking at random", ONE_DECIMAL)
    charts = chart_by("split", material.rows("summary", across="split"), "qini_area", axis, "bars")
    note = remark("Each bar is an average over every share contacted. A part with more rows adds more.")
    title = f"On {words.rows} that it never saw, the ranking {verdict} picking at random"
    yield Slide(title, (*row_of_charts(charts), note))
