"""Works out which columns the options ask for, finds them in the header, and reads their cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
import polars as pl

from reportgen import limits
from reportgen.dataset import Flags, Floats, ReadAs
from reportgen.errors import InputError, did_you_mean, listed, quoted
from reportgen.options.parsing import column_and_edges, flag_of
from reportgen.options.settings import Settings
from reportgen.reading.formats.table import RawTable, as_text, blank_rows, one_ahead
from reportgen.reading.values.edges import band_names, round_edges
from reportgen.reading.values.numbers import NumberCollector, NumberColumn
from reportgen.reading.values.row_tracking import RowFilter
from reportgen.reading.values.spelling import fold, tidy
from reportgen.reading.values.texts import TextCollector, TextColumn

# Finds the columns that the options name, however the data spells them.

NOT_PREDICTED = "none"  # given to --predicted, it says that the score is not a confidence
_SEVERAL_COLUMNS = ("label", "score", "group_by")
ONE_COLUMN = (
    *("positives", "total", "negatives", "rate", "count", "weight", "amount", "predicted", "id"),
    *("split", "segment", "period", "treatment"),
)


def find_column(header: Sequence[str], name: str, flag: str) -> int:
    """Return a column's position. An exact match wins over one in another case or Unicode form."""
    for form in (tidy, fold):
        wanted = form(name)
        places = [place for place, title in enumerate(header) if form(title) == wanted]
        if len(places) == 1:
            return places[0]
        if places:
            raise InputError(
                f"The column {quoted(name)} appears more than once, as columns {places[0] + 1} and "
                f"{places[1] + 1}. Rename or remove one of them.",
                column=name,
            )
    titles = [tidy(title) for title in header if tidy(title)]
    raise InputError(
        f"There is no column {quoted(name)} for {flag}.{did_you_mean(name, titles)} "
        f"The columns are {listed(titles, 20)}.",
        column=name,
    )


def column_called(header: Sequence[str], name: str | None) -> str | None:
    """Return the name as the header spells it, or None if there is no such column."""
    if name is None or fold(name) not in map(fold, header):
        return None
    return tidy(header[find_column(header, name, "the report")])


def class_and_column(entry: str, header: Sequence[str] = ()) -> tuple[str, str]:
    """Split a --class-scores entry, which is `CLASS=COLUMN` or a column named after its class."""
    if "=" not in entry or fold(entry) in map(fold, header):
        return entry, entry
    name, _, column = entry.rpartition("=")
    return name.strip(), column.strip()


def named_columns(settings: Settings) -> list[str]:
    several = [name for option in _SEVERAL_COLUMNS for name in getattr(settings, option)]
    single = [name for option in ONE_COLUMN if (name := getattr(settings, option)) is not None]
    single = [name for name in single if name != settings.predicted or name != NOT_PREDICTED]
    return several + single + [class_and_column(entry)[1] for entry in settings.class_scores]


def check_column_counts(settings: Settings) -> None:
    for option, most in (
        ("score", limits.MODELS),
        ("class_scores", limits.CLASSES),
        ("group_by", limits.GROUP_COLUMNS),
    ):
        if (given := len(getattr(settings, option))) > most:
            raise InputError(
                f"{flag_of(option)} names {given:,} columns, and the limit is {most}. Name fewer."
            )


def respell(settings: Settings, header: Sequence[str]) -> Settings:
    """Return the settings with every column name spelt as it is in the header."""

    def spelt(name: str, option: str) -> str:
        return tidy(header[find_column(header, name, flag_of(option))])

    changes: dict[str, Any] = {
        option: tuple(spelt(name, option) for name in getattr(settings, option))
        for option in _SEVERAL_COLUMNS
    }
    for option in ONE_COLUMN:
        if (name := getattr(settings, option)) is not None and (option, name) != ("predicted", NOT_PREDICTED):
            changes[option] = spelt(name, option)
    classes = [class_and_column(entry, header) for entry in settings.class_scores]
    changes["class_scores"] = tuple(
        ("" if name == column else f"{name}=") + spelt(column, "class_scores") for name, column in classes
    )
    _refuse_repeats([fold(name) for name, _ in classes], "--class-scores")
    _refuse_repeats(changes["group_by"], "--group-by")
    ranked = "label" if len(settings.label) > 1 else "score"
    _refuse_repeats(changes[ranked], flag_of(ranked))
    for label in changes["label"]:
        if label in changes["score"] or label in changes["group_by"]:
            raise InputError(
                f"The column {quoted(label)} is both the label and what ranks the rows, so it would "
                "predict itself. Name two different columns.",
                option="label",
                column=label,
            )
    shown = [*changes["label"], *changes["score"], *changes["group_by"], *settings.watch, *settings.features]
    shown += [changes.get(option, "") for option in ONE_COLUMN if option != "id"]
    if settings.id is not None and fold(settings.id) in map(fold, shown):
        raise InputError(
            f"The column {quoted(settings.id)} is the --id, and ids never appear in a report. "
            "Do not use it for any other option.",
            column=changes["id"],
        )
    return replace(settings, **changes)


def _refuse_repeats(names: Sequence[str], flag: str) -> None:
    for place, name in enumerate(names):
        if name in names[:place]:
            raise InputError(f"{flag} names {quoted(name)} twice. Name it once.")


def resolve_directions(given: Sequence[str], models: Sequence[tuple[str, str]]) -> list[str | None]:
    """Return the direction of each (name, score column). `COLUMN=low` wins over a plain `high`.

    >>> resolve_directions(["high", "B=low"], [("a", "a"), ("b", "b")])
    ['high', 'low']
    """
    chosen: dict[int | None, str] = {}
    for entry in given:
        target, equals, word = entry.rpartition("=")
        direction = fold(word)
        if direction not in ("high", "low"):
            raise InputError(f"--direction needs high, low or COLUMN=low, not {quoted(entry)}.")
        places: list[int | None] = [None]
        if equals:
            places = [place for place, model in enumerate(models) if target.strip() in model] or [
                place for place, model in enumerate(models) if fold(target) in map(fold, model)
            ]
        if not places:
            columns = [column for _, column in models]
            known = f" The scores are {listed(columns)}." if columns else ""
            raise InputError(f"--direction names {quoted(target)}, which is not a score column.{known}")
        for place in places:
            if chosen.setdefault(place, direction) != direction:
                raise InputError(
                    "--direction says both high and low. Give one, or write COLUMN=low for one score."
                )
    return [chosen.get(place, chosen.get(None)) for place in range(len(models))]


# Works out which columns --band and --find-groups apply to.


def band_edges(settings: Settings, columns: Sequence[str]) -> dict[str, tuple[float, ...]]:
    """Return the edges of each column that --band names. They are empty if reportgen is to pick them."""
    asked = {fold(column): edges for column, edges in map(column_and_edges, settings.band)}
    return {name: asked[fold(name)] for name in columns if fold(name) in asked}


def feature_names(settings: Settings, read: Sequence[str]) -> list[str]:
    """Return those of the columns in `read` that the search for groups may use."""
    with_a_role = set(map(fold, named_columns(settings)))
    for name in settings.features:
        if fold(name) in with_a_role:
            raise InputError(
                f"The column {quoted(name)} already has another role, such as the label. "
                "Leave it out of --features.",
                column=name,
            )
    wanted = set(map(fold, settings.features or read)) - with_a_role - set(map(fold, settings.exclude))
    return [name for name in read if fold(name) in wanted]


def check_bands(settings: Settings, columns: Sequence[str]) -> None:
    """Check that --band names each column once, and only the segment or one of these `columns`."""
    usable, seen = {fold(name) for name in (*columns, settings.segment or "")}, set()
    for column, _ in map(column_and_edges, settings.band):
        if fold(column) in seen:
            raise InputError(f"--band names {quoted(column)} twice. Name it once.", column=column)
        if not column or fold(column) not in usable:
            raise InputError(
                f"--band names {quoted(column)}, but the report does not use that column. "
                "Add it to --group-by, --segment or --features.",
                column=column,
            )
        seen.add(fold(column))


# Lists the extra columns that the options need, and the columns to work out from others.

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
    bands: NamedBands | Callable[[Floats], NamedBands]  # or a function that picks them from the values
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


def requested_extra_columns(settings: Settings) -> list[ExtraColumn]:
    requests = [ExtraColumn("watch", settings.watch)] if settings.watch else []
    if settings.find_groups:
        requests.append(ExtraColumn("features", settings.features or None, without=settings.exclude))
    if banded := list(band_edges(settings, settings.group_by)):
        requests.append(ExtraColumn("band", banded, "numbers"))
    return requests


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
            settings.missing or (),
        )
        for name, edges in asked.items()
    ]


def _equal_bands(values: Floats) -> NamedBands:
    edges = tuple(round_edges(values, SEGMENT_BANDS, dates=False)[0].tolist())
    return NamedBands(edges, band_names(edges))


# Reads the columns in use from a table of any format.

Progress = Callable[[float], None]

# Footnotes are looked for among this many last rows.
LAST_ROWS = 30


@dataclass(frozen=True)
class Cells:
    rows: RowFilter  # blank rows are already out of use, and are not counted
    texts: dict[str, TextColumn]
    numbers: dict[str, NumberColumn]
    # By the row's place: every cell of the first row and the last rows, and the fields of overlong rows.
    edges: dict[int, list[str]] = field(default_factory=dict)
    overlong: dict[int, int] = field(default_factory=dict)
    sums: dict[str, Floats] = field(default_factory=dict)  # by column, if an entry stands for many rows

    def summed(self, name: str) -> Floats:
        return self.sums.get(name, self.numbers[name].values)


class Extra(Protocol):
    """An extra column is read in the same pass, but does not decide which rows are data."""

    place: int

    @property
    def takes_floats(self) -> bool: ...

    def add(self, cells: pl.Series) -> None: ...


def collect(
    table: RawTable,
    texts: Sequence[TextCollector],
    numbers: Sequence[NumberCollector],
    progress: Progress | None = None,
    extras: Sequence[Extra] = (),
) -> Cells:
    collectors: list[TextCollector | NumberCollector] = [*texts, *numbers]
    places = [find_column(table.header, collector.name, "the report") for collector in collectors]
    read = [*places, *(extra.place for extra in extras)]
    floats: set[int] = set()
    filled: list[Flags] = [np.zeros(0, np.bool_)]
    edges = _FirstAndLastRows()
    overlong: dict[int, int] = {}
    skipped: list[tuple[int, str]] = []
    count = 0
    # With no column at all, a chunk would have no rows to count.
    for chunk in one_ahead(table.chunks(set(read) or {0}, floats)):
        skipped += chunk.skipped
        overlong |= {row - table.first_row: fields for row, fields in chunk.overlong}
        if len(overlong) > LAST_ROWS:
            raise overlong_error(table, *min(overlong.items()))
        blank = np.full(chunk.frame.height, table.has_blank_rows)
        for collector, place in zip(collectors, places, strict=True):
            blank &= collector.add(chunk.frame.get_column(str(place)))
        for extra in extras:
            extra.add(chunk.frame.get_column(str(extra.place)))
        takers = zip((*collectors, *extras), read, strict=True)
        floats |= {place for each, place in takers if each.takes_floats and read.count(place) == 1}
        if blank.any():
            blank[np.flatnonzero(blank)] = blank_rows(chunk.frame.filter(blank)).to_numpy()
        filled.append(~blank)
        edges.add(chunk.frame, filled[-1], count)
        count += chunk.frame.height
        if progress is not None:
            progress(chunk.fraction_read)
    rows = RowFilter(np.concatenate(filled), table.first_row)
    rows.note_skipped(skipped)
    if not rows.used:
        raise InputError("The data has column names but no rows under them. Check the export.")
    return Cells(
        rows,
        {collector.name: collector.finish() for collector in texts},
        {collector.name: collector.finish() for collector in numbers},
        edges.as_text(),
        overlong,
    )


def overlong_error(table: RawTable, place: int, fields: int) -> InputError:
    return InputError(
        f"Row {place + table.first_row:,} has {fields:,} fields, but the header has {len(table.header):,}. "
        f"If a value contains {table.separator!r}, put quotes around it. Otherwise give the right "
        f"{table.options.flag('separator')} or {table.options.flag('header_row')}.",
        option=table.options.option("separator"),
        row=place + table.first_row,
    )


class _FirstAndLastRows:
    """Keeps the first filled row and the last few, where units, totals and footnotes are found."""

    def __init__(self) -> None:
        self._first: list[tuple[list[int], pl.DataFrame]] = []
        self._last: list[tuple[list[int], pl.DataFrame]] = []

    def add(self, frame: pl.DataFrame, filled: Flags, start: int) -> None:
        if not filled.any():
            return
        if not self._first:
            first = int(filled.argmax())
            self._first = [([start + first], frame.slice(first, 1))]
        if filled[-LAST_ROWS:].all():
            places, last = list(range(len(filled))[-LAST_ROWS:]), frame.tail(LAST_ROWS)
        else:
            places = np.flatnonzero(filled)[-LAST_ROWS:].tolist()
            last = frame[places]
        self._last = [*self._last[-1:], ([start + place for place in places], last)]

    def as_text(self) -> dict[int, list[str]]:
        edges: dict[int, list[str]] = {}
        for places, frame in self._first + self._last:
            columns = [as_text(column).to_list() for column in frame.iter_columns()]
            edges |= {place: [column[at] or "" for column in columns] for at, place in enumerate(places)}
        return edges
