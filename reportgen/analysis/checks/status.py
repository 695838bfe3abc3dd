"""Green, amber or red: the evidence against the limits, which a reader may type."""

from collections.abc import Iterable

import numpy as np

from reportgen.analysis.checks.wording import WORDING
from reportgen.formulas.cells import Cell, Column, Entry, Topic
from reportgen.formulas.expression import Expr, Typed
from reportgen.formulas.formats import NOT_AVAILABLE, STATISTIC, WHOLE
from reportgen.formulas.functions import is_number, when
from reportgen.frozen import frozen
from reportgen.options.checks import CHECKS, limits_in_use
from reportgen.options.settings import Settings
from reportgen.sample import Flags, Floats

GREEN, AMBER, RED = range(3)
STATUSES = ("green", "amber", "red")


@frozen
class LiveLimits:
    cells: tuple[Cell, Cell]
    amber: Cell
    red: Cell

    def levels(self, topic: Topic, title: str, change: Floats, beyond_noise: Flags) -> Column:
        """0, 1 or 2 for each change, and undefined where there is none."""
        size = topic.typed(f"{title}: change", change, STATISTIC)
        is_real = topic.typed(
            "Beyond noise", (beyond_noise & (np.nan_to_num(change) > 0)).astype(float), WHOLE
        )
        by_size = when(size >= self.red, RED, when(size >= self.amber, AMBER, GREEN))
        return topic.column("Level", when(is_number(size), is_real * by_size, np.nan), WHOLE)


def live_limits(settings: Settings, checks: Iterable[str]) -> dict[str, LiveLimits]:
    topic, given = Topic("Limits in use"), limits_in_use(settings.amber, settings.red)

    def of(check: str) -> LiveLimits:
        words, cells, in_use = WORDING[check], [], []
        for colour, limit, default in zip(STATUSES[1:], given[check], CHECKS[check], strict=True):
            label, note = f"{words.title}: {colour} from", words.limit if colour == "amber" else ""
            entry = Entry("Type a number of 0 or more.")
            cell = Cell(
                label, Typed(limit), words.limit_format, entry=entry, name=f"{colour}_{check}", note=note
            )
            cells.append(cell)
            in_use.append(topic.cell(label, when(is_number(cell), cell, default), words.limit_format))
        return LiveLimits((cells[0], cells[1]), *in_use)

    return {check: of(check) for check in checks}


def in_words(level: Expr) -> Expr:
    word = when(level >= RED, "Red", when(level >= AMBER, "Amber", "Green"))
    return when(is_number(level), word, NOT_AVAILABLE)
