"""Clean columns: what reading hands to counting. Every array has one entry per row in use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, fields, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from reportgen.frozen import frozen

Floats = NDArray[np.float64]
Integers = NDArray[np.integer]
Flags = NDArray[np.bool_]

NEARLY_ALL = 0.95  # of the usual share of outcomes; a period with fewer is still waiting for some


@frozen
class Categories:
    """`values[codes[row]]` is a row's value. Values are in natural order, and periods in time order."""

    codes: Integers
    values: tuple[str, ...]
    empty: int | None = None  # in `Sample.columns`, the code of the empty cells
    spellings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # each value's texts in the data


@frozen
class Unreadable:
    """The cells of a column of numbers or dates that hold something else, and were read as empty."""

    cells: int
    first_row: int  # numbered as the user's own file shows it


@frozen
class Numbers:
    values: Floats  # NaN where the cell is empty
    unreadable: Unreadable | None = None


@frozen
class Dates:
    values: Floats  # days since 1 January 1970; NaN where the cell is empty
    unreadable: Unreadable | None = None


Column = Numbers | Dates | Categories
# Among "categories", a cell such as "n/a" is empty. Among "names" it is a value like any other.
ReadAs = Literal["numbers", "dates", "categories", "names", "whatever it holds"]


@frozen
class Groups:
    """`keys[codes[row]]` is a row's combination of the `columns`. Keys are in natural order."""

    codes: Integers
    columns: tuple[str, ...]
    keys: tuple[tuple[str, ...], ...]
    spellings: Mapping[str, Mapping[str, tuple[str, ...]]] = field(default_factory=dict)  # by column


@frozen
class Model:
    """One way to rank the rows: a score, one class against the rest, one of several labels, or groups."""

    name: str
    score_column: str | None
    label_column: str | None
    positive_class: str | None  # as the file spells it; None for ready counts and without a label
    direction: str | None = None  # "high", "low", or None where the user did not say
    rest: tuple[str, ...] = ()  # the labels that count as negative, where they are several
    band_scores: tuple[float, ...] = ()  # where each score is a band by itself
    grades: tuple[str, ...] = ()  # where the scores stand for grades: their names, best first


@frozen
class Labelled:
    """Cases that have an outcome. Counts are expanded, and sampling weights ignored."""

    cases: int
    positives: int


@frozen
class LeftOut:
    reason: str  # completes "3 rows left out: ...", as in "no score in 'model_a'"
    rows: int
    first_rows: tuple[int, ...] = ()  # numbered as the user's own file shows them
    is_data: bool = True  # False for a totals row or a footnote
    labelled: Labelled | None = field(default=None, compare=False)


@frozen
class SetAside:
    column: str
    reason: str  # completes "The column was set aside because ..."


@frozen
class Scoring:
    """How many cases of one period or split have no score. A period may have no scored case at all."""

    facet: str  # "period", "split", or "all" for the whole table
    value: str
    cases: int  # scored or not, labelled or not; counts are expanded, and sampling weights ignored
    unscored: Mapping[str, int]  # by score column
    outcomes_in: float = field(default=1.0, compare=False)  # the share of scored cases that have a label


@frozen
class Merged:
    """Spellings that were read as one value."""

    column: str
    value: str
    spellings: tuple[str, ...]


@frozen
class Join:
    """The --outcomes file, and how its rows met the data's."""

    name: str
    sha256: str | None
    matched: int  # rows of the data
    only_in_data: int
    only_in_outcomes: int
    unlisted_are_negative: bool  # otherwise a row that is not listed has no outcome


@frozen
class TypedCounts:
    """The table of groups in a returned workbook: labels, and then counts."""

    name: str
    rows: Sequence[Sequence[Any]]
    as_run: str  # a fingerprint of the table that the data gave


@frozen
class EditedCounts:
    """The returned workbook whose counts are used in place of the data's."""

    name: str
    groups_changed: int
    groups_added: int
    fingerprint_of_data: str


@frozen
class Origin:
    """Where the rows came from. `rows_read` is `rows_used` plus every row left out."""

    name: str  # a file name with no folder, or a word such as "DataFrame"
    sha256: str | None
    rows_read: int
    rows_used: int
    overall: Scoring
    left_out: tuple[LeftOut, ...] = ()
    sheet: str | None = None
    encoding: str | None = None  # of text that is not UTF-8
    amount_of_negatives: float = 0.0  # unweighted; it is in the data, but no figure counts it
    set_aside: tuple[SetAside, ...] = ()  # further columns that could not be read
    scoring: tuple[Scoring, ...] = ()  # periods in time order, then splits
    merged: tuple[Merged, ...] = ()
    join: Join | None = None
    labelled: Labelled | None = None  # among the rows used
    edited_counts: EditedCounts | None = None
    young_periods: tuple[str, ...] = ()  # these have too few outcomes yet, so their rows are left out


@frozen
class Roles:
    """The meaning of the --split, --period and --treatment values, each as the data spells it."""

    training: str | None = None
    holdout: str | None = None
    reference_period: str | None = None
    treated: str | None = None
    control: str | None = None


@frozen
class Sample:
    """A row may stand for many, so its measures are sums that add up across rows."""

    scores: tuple[Floats, ...]  # one per model, all finite; empty for groups
    positive: tuple[Flags, ...]  # one per model; empty without a label
    groups: Groups | None = None
    weight: Floats | None = None  # count x sampling weight; None when each row is one
    weight_squared: Floats | None = None  # count x sampling weight squared; None without --weight
    amount: Floats | None = None  # weight x amount; 0 on a negative, unless `negatives_have_amounts`
    amount_squared: Floats | None = None  # count x (sampling weight x amount) squared
    treated: Flags | None = None
    split: Categories | None = None
    segment: Categories | None = None
    period: Categories | None = None
    negatives_have_amounts: bool = False
    cluster: Integers | None = None  # a code from 0 up for each id, where ids repeat
    columns: Mapping[str, Column] = field(default_factory=dict)  # those that reading/wishes.py asks for

    def picked(self, pick: Callable[[NDArray[Any]], NDArray[Any]]) -> "Sample":
        """Other rows, chosen alike from every array. Models that share an array go on sharing it."""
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


@frozen
class NewRows:
    """The list that the decision is applied to: its scores, or for groups each row's place among them."""

    name: str
    scores: Mapping[str, Floats]  # by score column; NaN where missing
    places: Integers | None = None  # -1 for a group that the data never had


@frozen
class Dataset:
    origin: Origin
    models: tuple[Model, ...]
    roles: Roles
    sample: Sample
    # With --period: rows that have scores (or groups) but no outcome yet. They count towards PSI alone,
    # and share the category values and group keys of `sample`.
    pending: Sample | None = None
