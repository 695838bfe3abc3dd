"""What features ask of reading beyond the usual roles: further columns, and columns derived from others."""

from collections.abc import Callable, Sequence

from reportgen.frozen import frozen
from reportgen.options.settings import Settings
from reportgen.reading.roles.grouped import band_edges, check_bands
from reportgen.reading.roles.names import NOT_PREDICTED, class_and_column
from reportgen.reading.values.edges import band_names, round_edges
from reportgen.sample import Floats, ReadAs

SEGMENT_BANDS = 5


@frozen
class Further:
    """Columns for `Sample.columns`. One that is named and cannot be read is an error."""

    option: str  # for messages, as in "watch"
    names: Sequence[str] | None  # None for every column with no other role; unreadable ones are set aside
    read_as: ReadAs = "whatever it holds"
    without: Sequence[str] = ()


@frozen
class NamedBands:
    """A band includes its lower edge, so there is one more name than there are edges."""

    edges: tuple[float, ...]
    names: tuple[str, ...]


@frozen
class Banding:
    """A column of numbers that serves as ordered categories. Empty cells are a category of their own."""

    column: str
    bands: NamedBands | Callable[[Floats], NamedBands]  # or a way to find them from the filled cells


@frozen
class Grading:
    """A column of grades that serves as a score. The last of n grades scores 1, and the first n."""

    column: str
    order: Sequence[str]


@frozen
class Confidence:
    """The confidence in the `predicted` class, which becomes the confidence in the `positive` one."""

    column: str
    predicted: str
    positive: str | None


@frozen
class CountFromRate:
    """A share of `total`, which becomes a count."""

    column: str
    total: str
    unit: str | None


@frozen
class Float32Matching:
    """A column in which a float32 that prints as one of the `typed` numbers is read as that number."""

    column: str
    typed: Sequence[float]


Derivation = Banding | Grading | Confidence | CountFromRate | Float32Matching


def further_columns(settings: Settings) -> list[Further]:
    wishes = [Further("watch", settings.watch)] if settings.watch else []
    if settings.find_groups:
        wishes.append(Further("features", settings.features or None, without=settings.exclude))
    if unfitted := [name for name, edges in band_edges(settings, settings.group_by).items() if not edges]:
        wishes.append(Further("band", unfitted, "numbers"))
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
    """A column to group by at good edges is one band here, because finding those needs the outcomes."""
    if not settings.find_groups:
        check_bands(settings, settings.group_by)
    asked = band_edges(settings, [*settings.group_by, settings.segment or ""])
    return [
        Banding(
            name,
            _equal_bands if name == settings.segment and not edges else NamedBands(edges, band_names(edges)),
        )
        for name, edges in asked.items()
    ]


def _equal_bands(values: Floats) -> NamedBands:
    edges = tuple(round_edges(values, SEGMENT_BANDS, dates=False)[0].tolist())
    return NamedBands(edges, band_names(edges))
