"""Lists the extra columns that the options need, and the columns to work out from others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reportgen.options.settings import Settings
from reportgen.reading.roles.grouped import band_edges, check_bands
from reportgen.reading.roles.names import NOT_PREDICTED, class_and_column
from reportgen.reading.values.edges import band_names, round_edges
from reportgen.sample import Floats, ReadAs

SEGMENT_BANDS = 5


@dataclass(frozen=True)
class ExtraColumn:
    """Asks for extra columns in `Sample.columns`. It is an error if a named one cannot be read."""

    option: str  # for messages, as in "watch"
    names: Sequence[str] | None  # None for every column with no other role; unreadable ones are set aside
    read_as: ReadAs = "whatever it holds"
    without: Sequence[str] = ()


@dataclass(frozen=True)
class NamedBands:
    """Holds the edges of bands, and their names. A band includes its lower edge."""

    edges: tuple[float, ...]
    names: tuple[str, ...]


@dataclass(frozen=True)
class Banding:
    """Asks for a column of numbers to be cut into bands. Empty cells get a band of their own."""

    column: str
    bands: NamedBands | Callable[[Floats], NamedBands]  # or a way to find them from the filled cells
    missing_codes: tuple[float, ...] = ()  # Each of these gets a band of its own too.


@dataclass(frozen=True)
class Grading:
    """Asks for a column of grades to become a score. The first of n grades scores n, and the last 1."""

    column: str
    order: Sequence[str]


@dataclass(frozen=True)
class Confidence:
    """Asks for the confidence in the `predicted` class to become the confidence in the `positive` one."""

    column: str
    predicted: str
    positive: str | None


@dataclass(frozen=True)
class CountFromRate:
    """Asks for a column of rates to become counts, by multiplying it by the column `total`."""

    column: str
    total: str
    unit: str | None


@dataclass(frozen=True)
class Float32Matching:
    """Asks for each float32 that prints as one of the `typed` numbers to be read as that number."""

    column: str
    typed: Sequence[float]


Derivation = Banding | Grading | Confidence | CountFromRate | Float32Matching


def further_columns(settings: Settings) -> list[ExtraColumn]:
    wishes = [ExtraColumn("watch", settings.watch)] if settings.watch else []
    if settings.find_groups:
        wishes.append(ExtraColumn("features", settings.features or None, without=settings.exclude))
    if banded := list(band_edges(settings, settings.group_by)):
        wishes.append(ExtraColumn("band", banded, "numbers"))
    return wishes


def derivations(settings: Settings) -> list[Derivation]:
    derived: list[Derivation] = [
        Grading(column, settings.order) for column in settings.score if settings.order
    ]
    predicted = None if settings.predicted == NOT_PREDICTED else settings.predicted
    if typed := [*settings.edges, *filter(None, [settings.threshold])]:
        if predicted is not None:  # a confidence of 0.3 in the other class becomes a score of 0.7
            typed += [round(1 - number, 15) for number in typed]
        scores = [*settings.score, *(class_and_column(entry)[1] for entry in settings.class_scores)]
        derived += [Float32Matching(column, typed) for column in scores]
    if predicted is not None:
        derived += [Confidence(column, predicted, settings.positive) for column in settings.score]
    if settings.rate is not None and settings.total is not None:
        derived.append(CountFromRate(settings.rate, settings.total, settings.rate_unit))
    return derived + _bandings(settings)


def _bandings(settings: Settings) -> list[Banding]:
    """List the columns to cut into bands.

    A --group-by column with no edges stays one band for now, because picking edges needs the outcomes.
    """
    if not settings.find_groups:
        check_bands(settings, settings.group_by)
    asked = band_edges(settings, [*settings.group_by, settings.segment or ""])
    return [
        Banding(
            name,
            _equal_bands if name == settings.segment and not edges else NamedBands(edges, band_names(edges)),
            () if name in settings.group_by else settings.missing or (),
        )
        for name, edges in asked.items()
    ]


def _equal_bands(values: Floats) -> NamedBands:
    edges = tuple(round_edges(values, SEGMENT_BANDS, dates=False)[0].tolist())
    return NamedBands(edges, band_names(edges))
