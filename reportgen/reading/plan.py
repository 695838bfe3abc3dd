"""Describes which columns to read, and which models to make of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from reportgen.options.settings import Settings
from reportgen.reading.roles.measures import count_columns
from reportgen.reading.values.dates import has_time
from reportgen.reading.wishes import Banding, Confidence, CountFromRate, Derivation, Grading, derivations
from reportgen.sample import Model


@dataclass(frozen=True)
class RequestedColumns:
    """Lists the columns to take from one file by their role, with the user's answers about its rows."""

    labels: tuple[str, ...] = ()
    positive: str | None = None
    categories: tuple[str, ...] = ()
    dates: str | None = None  # a category whose time of day is dropped
    scores: tuple[str, ...] = ()
    counts: tuple[str, ...] = ()
    weight: str | None = None
    amount: str | None = None
    derivations: tuple[Derivation, ...] = ()
    totals: str | None = None
    blank_labels: str | None = None
    groups: tuple[str, ...] = ()  # those of the categories that are ranked

    @property
    def texts(self) -> list[str]:
        """List the columns to read as text, as the file holds them before any column is derived."""
        sources = [each.predicted for each in self.derivations if isinstance(each, Confidence)]
        names = [*self.labels, *self.categories, *self.derived(Grading), *sources]
        return _distinct(names, without=self.derived(Banding))

    @property
    def numbers(self) -> list[str]:
        names = [*self.scores, *self.counts, self.weight, self.amount, *self.derived(Banding)]
        return _distinct(names, without=self.derived(Grading))

    def derived(self, kind: type[Derivation]) -> list[str]:
        return [each.column for each in self.derivations if isinstance(each, kind)]

    def without(self, columns: Sequence[str]) -> "RequestedColumns":
        """Return a copy without the labels and the amount that come from another file."""
        labels = tuple(_distinct(self.labels, columns))
        return replace(self, labels=labels, amount=None if self.amount in columns else self.amount)

    def is_whole(self, name: str) -> bool:
        return name in self.counts and name not in self.derived(CountFromRate)


def _distinct(names: Iterable[str | None], without: Sequence[str] = ()) -> list[str]:
    return [name for name in dict.fromkeys(names) if name is not None and name not in without]


@dataclass(frozen=True)
class Plan:
    settings: Settings  # with inferred columns filled in, and every column spelt as the data spells it
    models: tuple[Model, ...]  # their positive class is still as the user gave it

    @property
    def wanted(self) -> RequestedColumns:
        settings = self.settings
        categories = _distinct([*settings.group_by, settings.split, settings.segment, settings.treatment])
        keeps_time = has_time(settings.date_format) or settings.period in (*categories, *settings.label)
        return RequestedColumns(
            labels=settings.label,
            positive=settings.positive,
            categories=tuple(_distinct([*categories, settings.period])),
            dates=None if keeps_time else settings.period,
            scores=tuple(_distinct(model.score_column for model in self.models)),
            counts=tuple(count_columns(settings)),
            weight=settings.weight,
            amount=settings.amount,
            derivations=tuple(derivations(settings)),
            totals=settings.totals,
            blank_labels=settings.blank_labels,
            groups=settings.group_by,
        )
