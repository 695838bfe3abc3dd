"""Defines the clean columns that reading hands to counting. Every array has one value for each row in use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer]
Flags = NDArray[np.bool_]

NEARLY_ALL = 0.95  # A period with less than this much of the usual share of outcomes is incomplete.


@dataclass(frozen=True)
class Categories:
    """A row's value is `values[codes[row]]`. Values are in natural order, and periods are in time order."""

    codes: Integers
    values: tuple[str, ...]
    empty: int | None = None  # In `Sample.columns`, this is the code of the empty cells.
    # This lists the ways in which the data spells each value.
    spellings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Unreadable:
    """This counts the cells that were read as empty, because they hold no number or date as their column
    does.
    """

    cells: int
    first_row: int  # It is numbered as in the user's own file.


@dataclass(frozen=True)
class Numbers:
    values: Floats  # An empty cell is NaN.
    unreadable: Unreadable | None = None
    missing_codes: tuple[float, ...] = ()  # These values, such as -999, are outside the order of the others.


@dataclass(frozen=True)
class Dates:
    values: Floats  # These are days since 1 January 1970. An empty cell is NaN.
    unreadable: Unreadable | None = None


Column = Numbers | Dates | Categories
# Among "categories", a cell such as "n/a" is empty. Among "names" it is a value like any other.
ReadAs = Literal["numbers", "dates", "categories", "names", "whatever it holds"]


@dataclass(frozen=True)
class Groups:
    """A row's combination of the `columns` is `keys[codes[row]]`. Keys are in natural order."""

    codes: Integers
    columns: tuple[str, ...]
    keys: tuple[tuple[str, ...], ...]
    # For each column, this lists the ways in which the data spells each value.
    spellings: Mapping[str, Mapping[str, tuple[str, ...]]] = field(default_factory=dict)


@dataclass(frozen=True)
class Model:
    """A model is one way to rank the rows: by a score or by groups, for one label or one class of a label."""

    name: str
    score_column: str | None
    label_column: str | None
    positive_class: str | None  # It is spelled as in the file, and is None without a label column.
    direction: str | None = None  # This is "high" or "low", or None if the user did not say.
    rest: tuple[str, ...] = ()  # If several labels count as negative, they are listed here.
    band_scores: tuple[float, ...] = ()  # If each score is a band by itself, they are listed here.
    grades: tuple[str, ...] = ()  # If the scores stand for grades, these are their names, best first.


@dataclass(frozen=True)
class Labelled:
    """This counts the cases that have an outcome. A count column is applied, and sampling weights are not."""

    cases: int
    positives: int


@dataclass(frozen=True)
class LeftOut:
    reason: str  # This completes "3 rows left out: ...", as in "no score in 'model_a'".
    rows: int
    first_rows: tuple[int, ...] = ()  # They are numbered as in the user's own file.
    is_data: bool = True  # This is False for a totals row or a footnote.
    labelled: Labelled | None = field(default=None, compare=False)


@dataclass(frozen=True)
class SetAside:
    column: str
    reason: str  # This completes "The column was set aside because ...".


@dataclass(frozen=True)
class Scoring:
    """This counts the cases of one period or split that have no score, which may be all of them."""

    facet: str  # This is "period", "split", or "all" for the whole table.
    value: str
    cases: int  # This counts every case, with or without a score or label, and ignores sampling weights.
    unscored: Mapping[str, int]  # Each score column has its own count.
    outcomes_in: float = field(default=1.0, compare=False)  # This share of scored cases has a label.


@dataclass(frozen=True)
class Merged:
    """This lists the spellings that were read as one value."""

    column: str
    value: str
    spellings: tuple[str, ...]


@dataclass(frozen=True)
class Join:
    """This describes the --outcomes file, and how its rows matched the data's."""

    name: str
    sha256: str | None
    matched: int  # This counts rows of the data.
    only_in_data: int
    only_in_outcomes: int
    unlisted_are_negative: bool  # If this is False, a row that is not listed has no outcome.


@dataclass(frozen=True)
class TypedCounts:
    """This holds the table of groups in a returned workbook. Each row has its labels and then its counts."""

    name: str
    rows: Sequence[Sequence[Any]]
    as_run: str  # This is a fingerprint of the table that the data gave.


@dataclass(frozen=True)
class EditedCounts:
    """This describes a returned workbook whose counts are used in place of the data's."""

    name: str
    groups_changed: int
    groups_added: int
    fingerprint_of_data: str


@dataclass(frozen=True)
class Origin:
    """This says where the rows came from. `rows_read` is `rows_used` plus every row that was left out."""

    name: str  # This is a file name with no folder, or a word such as "DataFrame".
    sha256: str | None
    rows_read: int
    rows_used: int
    overall: Scoring
    left_out: tuple[LeftOut, ...] = ()
    sheet: str | None = None
    encoding: str | None = None  # This is set only for text that is not UTF-8.
    amount_of_negatives: float = 0.0  # This unweighted total is in the data, but no figure counts it.
    set_aside: tuple[SetAside, ...] = ()  # These extra columns could not be read.
    scoring: tuple[Scoring, ...] = ()  # Periods come first, in time order, and then splits.
    merged: tuple[Merged, ...] = ()
    join: Join | None = None
    labelled: Labelled | None = None  # This counts only the rows used.
    edited_counts: EditedCounts | None = None
    young_periods: tuple[str, ...] = ()  # These have too few outcomes yet, so their rows are left out.


@dataclass(frozen=True)
class Roles:
    """This says what the --split, --period and --treatment values mean. Each is spelled as in the data."""

    training: str | None = None
    holdout: str | None = None
    reference_period: str | None = None
    treated: str | None = None
    control: str | None = None


@dataclass(frozen=True)
class Sample:
    """This holds the columns of the rows in use. A row may stand for many cases, so its measures are sums."""

    scores: tuple[Floats, ...]  # Each model has an array of finite scores. Groups have none.
    positive: tuple[Flags, ...]  # Each model has an array, unless there is no label.
    groups: Groups | None = None
    weight: Floats | None = None  # This is count x sampling weight, or None if each row counts once.
    weight_squared: Floats | None = None  # This is count x sampling weight squared, given --weight.
    # This is weight x amount. Negatives have 0, unless `negatives_have_amounts`.
    amount: Floats | None = None
    amount_squared: Floats | None = None  # This is count x (sampling weight x amount) squared.
    treated: Flags | None = None
    split: Categories | None = None
    segment: Categories | None = None
    period: Categories | None = None
    negatives_have_amounts: bool = False
    cluster: Integers | None = None  # If ids repeat, this numbers each row's id from 0 up.
    columns: Mapping[str, Column] = field(default_factory=dict)  # These are extra columns, such as features.

    def picked(self, pick: Callable[[NDArray[Any]], NDArray[Any]]) -> "Sample":
        """Return the sample with `pick` applied to every array. Models that share an array still share it."""
        done: dict[int, NDArray[Any]] = {}

        def of(part: Any) -> Any:
            if isinstance(part, np.ndarray):
                return done[id(part)] if id(part) in done else done.setdefault(id(part), pick(part))
            if isinstance(part, Categories | Groups):
                return replace(part, codes=of(part.codes))
            if isinstance(part, Numbers | Dates):
                return replace(part, values=of(part.values))
            if isinstance(part, Mapping):
                return {name: of(column) for name, column in part.items()}
            return tuple(map(of, part)) if isinstance(part, tuple) else part

        return Sample(**{each.name: of(getattr(self, each.name)) for each in fields(self)})


@dataclass(frozen=True)
class NewRows:
    """This holds the list that the decision is applied to: its scores or, with groups, each row's group."""

    name: str
    scores: Mapping[str, Floats]  # Each score column has an array, with NaN for a missing score.
    places: Integers | None = None  # A group that the data never had is -1.


@dataclass(frozen=True)
class Dataset:
    origin: Origin
    models: tuple[Model, ...]
    roles: Roles
    sample: Sample
    # With --period, these rows have scores (or groups) but no outcome yet. They count only towards PSI,
    # and share the category values and group keys of `sample`.
    pending: Sample | None = None
