"""Judges from each column's name and first rows whether it could be a label or a score."""

import re
from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from reportgen.options.settings import Settings
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.roles.labels import label_key, truth_of
from reportgen.reading.roles.names import named_columns
from reportgen.reading.values.numerals import read_numerals
from reportgen.reading.values.spelling import MISSING, fold, folded_words, plain_number, tidy

_IDENTIFIER_NAME = re.compile(r"^$|^unnamed\b|^(row|row ?num(ber)?|#)$|(^|[\W_])(id|index|idx|key|no|nr)\.?$")
SCORE_NAME = re.compile(r"score|prob|pred|rank|risk|propensity")
LABEL_NAME = re.compile(
    r"^y(_true)?$|label|target|outcome|actual|result|status|class|respon|conver|bought|purchase|churn|fraud"
    r"|default|bad|good|click|event|surviv|subscri"
)
_OUTCOME_WORDS = re.compile(
    r"good|bad|pos|neg|fraud|default|paid|w[io]n|los|succe|fail|pass|churn|accept|reject"
)
_NO_OUTCOME_WORDS = re.compile(r"train(ing)?|test|hold.?out|valid\w*|treat\w*|control|m|f|(fe)?male")
_ROWS_SAMPLED = 1_000
_MOST_SPELLINGS = 50
# A totals row and a footnote or two do not stop a column from being the label.
_MOST_STRAYS = 3


@dataclass
class Profile:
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
        """Tell whether the column holds a yes and a no, or `positive` and one other value.

        If `complete` is false, one of the two classes is enough.
        """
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

    @property
    def sounds_like_an_outcome(self) -> bool:
        return bool(LABEL_NAME.search(fold(self.name)) or any(map(_OUTCOME_WORDS.match, self.values or ())))

    @property
    def could_be_an_outcome(self) -> bool:
        """Tell whether the column has two repeating values, other than such pairs as train and test."""
        values = self.values or Counter()
        is_other = all(map(_NO_OUTCOME_WORDS.fullmatch, values))
        return self.has_two_names and not is_other and (values.total() > 3 or self.sounds_like_an_outcome)


def profile_columns(table: RawTable, settings: Settings, needs_label: bool) -> list[Profile]:
    taken = named_columns(settings)
    names = [tidy(name) for name in table.header]
    columns = [Profile(place, name) for place, name in enumerate(names) if name and name not in taken]
    undecided = columns
    for chunk in table.chunks([column.place for column in columns], ()):
        for column in undecided:
            cells = chunk.frame.get_column(str(column.place))
            column.is_score |= _could_be_score(column.name, cells)
            if needs_label:
                too_many = as_text(cells.head(_ROWS_SAMPLED)).n_unique() > _MOST_SPELLINGS
                column.count(as_text(cells.head(_ROWS_SAMPLED) if too_many else cells))
        # Rows may be sorted by the label, so one class alone rules nothing out.
        undecided = [
            column
            for column in undecided
            if column.is_binary(settings.positive, complete=False)
            or (len(column.values or ()) == 1 and column.sounds_like_an_outcome)
        ]
        settled = len(undecided) == 1 and undecided[0].is_binary(settings.positive, complete=True)
        if chunk.frame.height and (not needs_label or settled or not undecided):
            break
    return columns


def is_counter(values: pl.Series) -> bool:
    steps = values.cast(pl.Float64).diff().drop_nulls()
    return len(values) > 2 and bool((steps == 1).all() or (steps == -1).all())


def _could_be_score(name: str, cells: pl.Series) -> bool:
    texts = as_text(cells.drop_nulls().head(_ROWS_SAMPLED)).drop_nulls()
    values = texts.cast(pl.Float64, strict=False).drop_nulls()
    if len(values) < len(texts):
        numerals = read_numerals(texts)
        values = pl.Series(numerals.likeliest_values())
        texts = texts.filter(~numerals.is_missing)
    values = values.drop_nans()
    if 2 * len(values) <= len(texts):
        return False
    if SCORE_NAME.search(fold(name)):
        return True
    if not (values == values.floor()).all():
        return True
    if has_identifier_name(name):
        return False
    counts_up = is_counter(values) and values[0] < values[-1]
    all_different = len(values) >= 50 and values.n_unique() == len(values)
    return not (counts_up or all_different)


def has_identifier_name(name: str) -> bool:
    return _IDENTIFIER_NAME.search(folded_words(name)) is not None
