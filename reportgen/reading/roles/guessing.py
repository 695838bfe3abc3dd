"""Chooses the label and the score where the options name none, and only one reading fits."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import permutations

import polars as pl

from reportgen.errors import InputError, listed, quoted
from reportgen.options.settings import Settings
from reportgen.reading.formats.header import looks_like_value
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.roles.labels import label_key, truth_of
from reportgen.reading.roles.names import named_columns
from reportgen.reading.values.numerals import read_numerals
from reportgen.reading.values.spelling import MISSING, fold, plain_number, tidy

_IDENTIFIER_NAME = re.compile(r"^$|^unnamed\b|^(row|row ?num(ber)?|#)$|(^|[\W_])(id|index|idx|key|no|nr)\.?$")
_SCORE_NAME = re.compile(r"score|prob|pred|rank|risk|propensity")
_LABEL_NAME = re.compile(
    r"^y(_true)?$|label|target|outcome|actual|result|status|class|respon|conver|bought|purchase|churn|fraud"
    r"|default|bad|good|click|event|surviv|subscri"
)
_OUTCOME_WORDS = re.compile(
    r"good|bad|pos|neg|fraud|default|paid|w[io]n|los|succe|fail|pass|churn|accept|reject"
)
_NO_OUTCOME_WORDS = re.compile(r"train(ing)?|test|hold.?out|valid\w*|treat\w*|control|m|f|(fe)?male")
_TOTAL_NAME = re.compile(r"^n$|total|count|cases|size|rows|all|customers|obs")
_MOST_BANDS = 100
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

    @property
    def sounds_like_an_outcome(self) -> bool:
        return bool(_LABEL_NAME.search(fold(self.name)) or any(map(_OUTCOME_WORDS.match, self.values or ())))

    @property
    def could_be_an_outcome(self) -> bool:
        """Whether it has two values that repeat, which are not those of a split, an experiment or sex."""
        values = self.values or Counter()
        is_other = all(map(_NO_OUTCOME_WORDS.fullmatch, values))
        return self.has_two_names and not is_other and (values.total() > 3 or self.sounds_like_an_outcome)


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
        if not (labels := _labels(columns, settings.positive)):
            _refuse_ready_counts(table)
        label = _one_of(labels, "the label", "--label", table)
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


def _labels(columns: list[_Column], positive: str | None) -> list[str]:
    """Failing a column that names its positive class, one that leads to the message about what is wrong."""
    plain = [column for column in columns if column.is_binary(positive, complete=True)]
    rivals = [column for column in columns if column not in plain and column.could_be_an_outcome]
    if all(column.sounds_like_an_outcome for column in plain):
        rivals = [column for column in rivals if column.sounds_like_an_outcome]
    if positive is not None:  # which only the plain ones hold
        rivals = []
    return (
        [column.name for column in (plain + rivals if plain else ())]
        or [column.name for column in columns if column.has_two_names]
        or [column.name for column in columns if column.values and column.is_binary(None, complete=False)]
    )


def label_of_outcomes(table: RawTable, settings: Settings) -> str | None:
    """None where the file is just a list of those who responded."""
    columns = _profile(table, replace(settings, label=()), needs_label=True)
    answers = [each for each in columns if each.values and each.is_binary(settings.positive, complete=True)]
    named = [
        each
        for each in columns
        if each.sounds_like_an_outcome
        and 0 < len(each.values or ()) <= 2
        and not has_identifier_name(each.name)
    ]
    named = [
        each
        for each in named
        if each in answers
        or each.is_binary(None, complete=False)
        or not any(map(looks_like_value, each.values or ()))
    ]
    candidates = [each.name for each in columns if each in answers or each in named]
    says_which = any(each in answers or each.is_binary(None, complete=False) for each in named)
    if len(candidates) == 1 and (says_which or (settings.positive and answers)):
        return candidates[0]
    if candidates:
        raise InputError(
            f"{listed(candidates)} could be the outcome. Name it with --label, or give --label listed if "
            "being in this file is the outcome.",
            option="label",
        )
    return None


def _refuse_ready_counts(table: RawTable) -> None:
    """A short table with one column of whole numbers that never exceeds another is a summary."""
    frame = next(chunk.frame for chunk in table.chunks(range(len(table.header)), ()))
    counts = {}
    for place, name in enumerate(map(tidy, table.header if 1 < frame.height <= _MOST_BANDS else ())):
        cells = as_text(frame.get_column(str(place))).drop_nulls().str.replace_all(r"[,\s]", "")
        if (whole := cells.cast(pl.UInt64, strict=False)).null_count() == 0 < len(whole) and not _counts_up(
            whole
        ):
            counts[name] = whole
    for part, whole_name in sorted(
        permutations(counts, 2),
        key=lambda pair: (not _LABEL_NAME.search(fold(pair[0])), not _TOTAL_NAME.search(fold(pair[1]))),
    ):
        if len(counts[part]) == len(counts[whole_name]) and (counts[part] <= counts[whole_name]).all():
            raise InputError(
                "No column is plainly the label, and the rows look like ready counts. If they are, name them "
                f"as in --positives {quoted(part)} --total {quoted(whole_name)}, and the band with "
                f"--score or --group-by. Otherwise give --label. The columns are "
                f"{listed(table.header, 20)}.",
                option="positives",
            )


def _counts_up(values: pl.Series) -> bool:
    steps = values.cast(pl.Float64).diff().drop_nulls()
    return len(values) > 2 and bool((steps == 1).all() or (steps == -1).all())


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
    counts_up = _counts_up(values) and values[0] < values[-1]
    all_different = len(values) >= 50 and values.n_unique() == len(values)
    return not (counts_up or all_different)


def has_identifier_name(name: str) -> bool:
    return _IDENTIFIER_NAME.search(fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))) is not None


def _one_of(candidates: list[str], role: str, flag: str, table: RawTable) -> str:
    if len(candidates) == 1:
        return candidates[0]
    other_way = " (or, with no model, give --find-groups or --group-by)" if flag == "--score" else ""
    likely = _SCORE_NAME if flag == "--score" else _LABEL_NAME

    def likeliest_first(names: list[str]) -> list[str]:
        return sorted(names, key=lambda name: not likely.search(fold(name)))

    candidates = likeliest_first(candidates)
    if candidates:
        raise InputError(
            f"Several columns could be {role}: {listed(candidates)}. Choose with {flag}{other_way}."
        )
    names = likeliest_first([tidy(name) for name in table.header if tidy(name)])
    raise InputError(
        f"No column is plainly {role}. Name it with {flag}{other_way}. The columns are {listed(names, 20)}."
    )
