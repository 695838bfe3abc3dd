"""Chooses the label and the score where the options name none, and only one reading fits."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

import polars as pl

from reportgen.errors import InputError, listed
from reportgen.options.settings import Settings
from reportgen.reading.formats.header import looks_like_value
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.roles.labels import label_key, truth_of
from reportgen.reading.roles.names import named_columns
from reportgen.reading.values.numerals import read_numerals
from reportgen.reading.values.spelling import MISSING, fold, plain_number, tidy

_IDENTIFIER_NAME = re.compile(r"^$|^unnamed\b|^(row|row ?num(ber)?|#)$|(^|[\W_])(id|index|idx|key|no|nr)\.?$")
_SCORE_NAME = re.compile(r"score|prob|pred|rank|risk|propensity")
_ROWS_SAMPLED = 1_000
_MOST_SPELLINGS = 50
# A totals row and a footnote or two do not stop a column from being the label.
_MOST_STRAYS = 3


@dataclass
class _Column:
    place: int
    name: str
    is_score: bool = False
    values: Counter[str] | None = field(default_factory=Counter)  # None once there are too many for a label

    def count(self, texts: pl.Series) -> None:
        if self.values is None or texts.head(_ROWS_SAMPLED).n_unique() > _MOST_SPELLINGS:
            self.values = None
            return
        found = texts.drop_nulls().alias("text").value_counts()
        for text, rows in found.head(_MOST_SPELLINGS + 1).iter_rows():
            if (key := label_key(text)) not in MISSING:
                self.values[key] += rows
        if len(found) > _MOST_SPELLINGS:
            self.values = None

    def is_binary(self, positive: str | None, *, complete: bool) -> bool:
        """With a class that names itself, or with `positive`. Until `complete`, one class is enough."""
        if self.values is None:
            return False
        answers = {key: rows for key, rows in self.values.items() if truth_of(key) is not None}
        if positive is None or (truth_of(positive) is not None and answers):
            classes = len(set(map(truth_of, answers)))
        else:
            answers = dict(self.values.most_common(2))
            classes = len(answers) if label_key(positive) in answers else 0
        strays = self.values.total() - sum(answers.values())
        return (classes == 2 or not complete) and strays <= min(_MOST_STRAYS, self.values.total() // 4)

    @property
    def has_two_names(self) -> bool:
        values = self.values or ()
        return len(values) == 2 and all((plain_number(key) or 0.0).is_integer() for key in values)


def infer_columns(table: RawTable, settings: Settings) -> Settings:
    amounts_only = settings.amount is not None and bool(settings.score)
    needs_label = not (settings.label or settings.positives or amounts_only)
    needs_score = not (
        settings.score
        or settings.group_by
        or settings.find_groups
        or settings.class_scores
        or settings.treatment
    )
    if not needs_label and not needs_score:
        return settings
    if all(looks_like_value(name) for name in table.header if name.strip()):
        raise InputError("The data starts without column names. Add a row of names, or give --header-row.")
    columns = _profile(table, settings, needs_label)
    if needs_label:
        label = _one_of(_labels(columns, settings.positive), "the label", "--label", table)
        settings = replace(settings, label=(label,))
    if needs_score:
        scores = [column.name for column in columns if column.is_score and column.name not in settings.label]
        settings = replace(settings, score=(_one_of(scores, "the score", "--score", table),))
    return settings


def _profile(table: RawTable, settings: Settings, needs_label: bool) -> list[_Column]:
    taken = named_columns(settings)
    names = [tidy(name) for name in table.header]
    columns = [_Column(place, name) for place, name in enumerate(names) if name and name not in taken]
    undecided = columns
    for chunk in table.chunks([column.place for column in columns], ()):
        for column in undecided:
            cells = chunk.frame.get_column(str(column.place))
            column.is_score |= _could_be_score(column.name, cells)
            if needs_label:
                too_many = as_text(cells.head(_ROWS_SAMPLED)).n_unique() > _MOST_SPELLINGS
                column.count(as_text(cells.head(_ROWS_SAMPLED) if too_many else cells))
        # Rows may be sorted by the label, so one class alone rules nothing out.
        undecided = [column for column in undecided if column.is_binary(settings.positive, complete=False)]
        settled = len(undecided) == 1 and undecided[0].is_binary(settings.positive, complete=True)
        if chunk.frame.height and (not needs_label or settled or not undecided):
            break
    return columns


def _labels(columns: list[_Column], positive: str | None) -> list[str]:
    """Failing a column that names its positive class, one that leads to the message about what is wrong."""
    return (
        [column.name for column in columns if column.is_binary(positive, complete=True)]
        or [column.name for column in columns if column.has_two_names]
        or [column.name for column in columns if column.values and column.is_binary(None, complete=False)]
    )


def _could_be_score(name: str, cells: pl.Series) -> bool:
    texts = as_text(cells.drop_nulls().head(_ROWS_SAMPLED)).drop_nulls()
    values = texts.cast(pl.Float64, strict=False).drop_nulls()
    if len(values) < len(texts):
        numerals = read_numerals(texts)
        values = pl.Series(numerals.values(max(numerals.fits, key=lambda mark: numerals.fits[mark].sum())))
        texts = texts.filter(~numerals.is_missing)
    values = values.drop_nans()
    if 2 * len(values) <= len(texts):
        return False
    if _SCORE_NAME.search(fold(name)):
        return True
    if not (values == values.floor()).all():
        return True
    if has_identifier_name(name):
        return False
    counts_up = len(values) > 2 and (values.diff().drop_nulls() == 1).all()
    all_different = len(values) >= 50 and values.n_unique() == len(values)
    return not (counts_up or all_different)


def has_identifier_name(name: str) -> bool:
    return _IDENTIFIER_NAME.search(fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))) is not None


def _one_of(candidates: list[str], role: str, flag: str, table: RawTable) -> str:
    if len(candidates) == 1:
        return candidates[0]
    other_way = " (or, with no model, give --find-groups or --group-by)" if flag == "--score" else ""
    if candidates:
        raise InputError(
            f"Several columns could be {role}: {listed(candidates)}. Choose with {flag}{other_way}."
        )
    names = [tidy(name) for name in table.header if tidy(name)]
    raise InputError(
        f"No column is plainly {role}. Name it with {flag}{other_way}. The columns are {listed(names, 20)}."
    )
