"""The same readouts of every ranking, as cells or columns that follow the choice on the Decision sheet."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from reportgen.formulas.cells import Cell, Column
from reportgen.formulas.expression import UNDEFINED, as_expression
from reportgen.workings.outcomes.outcome import Readout
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

Readouts = Mapping[Ranking, Mapping[str, Readout]]


def readouts_of(rankings: Iterable[Ranking], read: Callable[[Ranking], Iterable[Readout]]) -> Readouts:
    return {ranking: {each.key: each for each in read(ranking)} for ranking in rankings}


def picked_cell(study: Study, readouts: Readouts, key: str, name: str | None = None) -> Cell:
    like = readouts[study.lead][key]

    def own(ranking: Ranking) -> Readout:
        """A model whose scores the list lacks has none of the list's figures."""
        return readouts[ranking].get(key, replace(like, figure=UNDEFINED, note=""))

    remark = like.note if isinstance(like.note, str) else lambda ranking: as_expression(own(ranking).note)
    return study.cell(like.label, lambda ranking: own(ranking).figure, like.format, remark, name)


def picked_column(study: Study, readouts: Readouts, key: str) -> Column:
    like = readouts[study.lead][key]
    content = study.chosen(like.label, lambda ranking: readouts[ranking][key].figure, like.format)
    return Column(like.label, content, like.format)


def values_of(readouts: Mapping[str, Readout]) -> dict[str, object]:
    return {key: each.figure.value for key, each in readouts.items()}
