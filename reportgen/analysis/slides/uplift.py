"""The slides of an experiment."""

from collections.abc import Iterator

from reportgen.analysis.slides.decision import reached
from reportgen.analysis.slides.material import Material, chart_by, row_of_charts, uncluttered
from reportgen.formulas.formats import ONE_DECIMAL
from reportgen.report.blocks import Charts, remark
from reportgen.report.charts import Axis
from reportgen.report.description import Slide


def against_the_control(material: Material) -> Iterator[Slide]:
    yield Slide(material.description.subject, (Charts(material.charts),))


def reach(material: Material) -> Iterator[Slide]:
    study = material.study
    why_qini_reads_lower = remark(study.lead.curve.outcome.context(study.words))
    yield Slide(reached(study), (Charts(tuple(map(uncluttered, material.charts))), why_qini_reads_lower))


def between_splits(material: Material) -> Iterator[Slide]:
    words = material.study.words
    if material.study.lead.split is None:
        return
    verdict = "beats" if material.rows("summary")[0]["qini_area_low"] > 0 else "does not clearly beat"
    axis = Axis(f"Extra {words.positives} over random targeting", ONE_DECIMAL)
    charts = chart_by("split", material.rows("summary", across="split"), "qini_area", axis, "bars")
    note = remark("Averaged over all depths. A larger split adds more.")
    title = f"On {words.rows} that it never saw, the ranking {verdict} random targeting"
    yield Slide(title, (*row_of_charts(charts), note))
