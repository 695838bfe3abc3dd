"""Names a report's charts, so that a program can ask for one."""

import re
from collections import Counter

from reportgen.report.blocks import Charts
from reportgen.report.charts import Chart
from reportgen.report.description import Description


def charts_by_name(description: Description) -> dict[str, Chart]:
    """Return the page's charts, in order, each named after its title: "Decile lift" is `decile_lift`.

    A title that ends with the usual term in brackets, as in "Positives reached (gain)", gives that term.
    A title such as "KS: new_model" is cut at the colon if it is on the summary, or the only one of its kind.
    A name that is taken gets its section's name in front, and then a number at the end.
    """
    found = [
        (section, re.sub(r"^.*\((gain|lift)\)", r"\1", chart.title), chart)
        for section in description.sections
        for block in section.blocks_for("page")
        if isinstance(block, Charts) and block.is_shown
        for chart in block.charts
    ]
    kinds = Counter(title.partition(":")[0] for _, title, _ in found)
    named: dict[str, Chart] = {}
    for section, title, chart in found:
        kind = title.partition(":")[0]
        name = _as_name(kind if kinds[kind] == 1 or section is description.sections[0] else title)
        if name in named:
            name = f"{_as_name(section.name)}_{name}"
        numbered = (f"{name}_{number}" for number in range(2, len(found) + 2))
        named[next(each for each in (name, *numbered) if each not in named)] = chart
    return named


def _as_name(title: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", title.lower()))
