"""Guesses the label and the score if the options name none, and spots a column in the wrong role."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations

import numpy as np
import polars as pl

from reportgen.dataset import Flags, Floats, Model
from reportgen.errors import InputError, listed, quoted
from reportgen.options.combinations import problems_without_a_label
from reportgen.options.settings import Settings
from reportgen.reading.column_requests import Cells, column_called, find_column, named_columns
from reportgen.reading.derived_columns import predicting
from reportgen.reading.formats.layout import looks_like_value
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.role_columns import BAND_NAME, MOST_BANDS
from reportgen.reading.values.labels import label_key, truth_of
from reportgen.reading.values.numbers import read_numerals
from reportgen.reading.values.spelling import MISSING, fold, folded_words, plain_number, tidy

# Judges from each column's name and first rows whether it could be a label or a score.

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


# Guesses the label and the score when the options do not name them, and asks if several columns fit.

_TOTAL_NAME = re.compile(r"^n$|total|count|cases|size|rows|all|customers|obs")
_ONLY_A_LABEL_NAME = re.compile(r"y(_true)?|label|target|outcome|class")


def infer_columns(table: RawTable, settings: Settings) -> Settings:
    if settings.amount and (settings.group_by or settings.find_groups) and not settings.is_labelled:
        return _with_label_of_amounts(table, settings)
    amounts_only = settings.amount is not None and bool(settings.score or settings.treatment)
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
    columns = profile_columns(table, settings, needs_label)
    if needs_label:
        labels = _possible_labels(columns, settings.positive)
        _refuse_ready_counts(table, settings, [column for column in columns if column.name in labels])
        label = _only_candidate(labels, "the label", "--label", table)
        settings = replace(settings, label=(label,))
    if needs_score:
        scores = [column.name for column in columns if column.is_score and column.name not in settings.label]
        settings = replace(settings, score=(_only_candidate(scores, "the score", "--score", table),))
    return settings


def _with_label_of_amounts(table: RawTable, settings: Settings) -> Settings:
    """Take a column as the label only if its negatives have no amount. Groups can do without one.

    If several fit, such as "visited" and "bought", the label is the one with the fewest positives. The
    others are outcomes too, so the search for groups leaves them out.
    """
    features = set(map(fold, settings.features))
    columns = [
        column
        for column in profile_columns(table, settings, needs_label=True)
        if column.is_binary(settings.positive, complete=True) and fold(column.name) not in features
    ]

    def is_positive(key: str) -> bool:
        if settings.positive is None:
            return truth_of(key) is True
        wanted = label_key(settings.positive)
        return key == wanted or (truth_of(key) is not None and truth_of(key) == truth_of(wanted))

    amount = find_column(table.header, settings.amount or "", "--amount")
    for chunk in table.chunks([amount, *(column.place for column in columns)], ()) if columns else ():
        amounts = read_numerals(as_text(chunk.frame[str(amount)]).fill_null("")).likeliest_values()
        earning = chunk.frame.filter(pl.Series(np.nan_to_num(amounts) != 0))
        columns = [
            column
            for column in columns
            if all(
                is_positive(label_key(text))
                for text in as_text(earning[str(column.place)]).drop_nulls().unique()
            )
        ]
    if not columns:
        for problem in problems_without_a_label(settings):
            raise InputError(problem)
        return settings
    columns.sort(key=lambda each: sum(rows for key, rows in (each.values or {}).items() if is_positive(key)))
    label, *others = (column.name for column in columns)
    return replace(settings, label=(label,), other_outcomes=tuple(others))


def _possible_labels(columns: list[Profile], positive: str | None) -> list[str]:
    """Return the columns that could be the label.

    If none holds a yes and a no, return those that come close, so that the error says what is wrong with
    them.
    """
    plain = [column for column in columns if column.is_binary(positive, complete=True)]
    rivals = [column for column in columns if column not in plain and column.could_be_an_outcome]
    if all(column.sounds_like_an_outcome for column in plain):
        rivals = [column for column in rivals if column.sounds_like_an_outcome]
    if positive is not None:  # only the columns in `plain` hold that value
        rivals = []
    return (
        [column.name for column in (plain + rivals if plain else ())]
        or [column.name for column in columns if column.has_two_names]
        or [column.name for column in columns if column.values and column.is_binary(None, complete=False)]
    )


def label_of_outcomes(table: RawTable, settings: Settings) -> str | None:
    """Return the label column of the outcomes file, or None if the file only lists the positives."""
    columns = profile_columns(table, replace(settings, label=()), needs_label=True)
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
            f"{listed(candidates)} could be the outcome. Name it with --label. If this file lists only the "
            "positives, such as those who responded, give --label listed.",
            option="label",
        )
    return None


def _refuse_ready_counts(table: RawTable, settings: Settings, labels: list[Profile]) -> None:
    """Ask for --positives and --total if the rows look like counts, such as one row for each decile.

    `labels` are the columns that could be the label. A column of counts may have two values by chance.
    """
    has_label = any(_is_plainly_a_label(column, settings.positive) for column in labels)
    bands = [name for name in (*settings.score, *settings.group_by) if BAND_NAME.search(fold(name))]
    if settings.count or (has_label and not bands):
        return
    frame = next(chunk.frame for chunk in table.chunks(range(len(table.header)), ()))
    if not 1 < frame.height <= MOST_BANDS:
        return
    cells = {tidy(name): as_text(frame[str(place)]).drop_nulls() for place, name in enumerate(table.header)}
    pair = _positives_and_total({name: cells[name] for name in cells if name not in named_columns(settings)})
    if pair is None:
        return
    positives, total = pair
    has_a_row_for_each_band = any(cells[name].is_unique().all() for name in bands)
    if not has_label or (has_a_row_for_each_band and _TOTAL_NAME.search(fold(total))):
        ranking = "" if settings.score or settings.group_by else ", and rank them with --score or --group-by"
        raise InputError(
            "The rows seem to hold counts, and not one case each. If so, name the counts as in "
            f"--positives {quoted(positives)} --total {quoted(total)}{ranking}. If not, name the outcome "
            f"with --label. The columns are {listed(table.header, 20)}.",
            option="positives",
        )


def _is_plainly_a_label(column: Profile, positive: str | None) -> bool:
    """Tell whether the column holds a yes and a no, or words, or has a name that only a label would have."""
    return (
        column.is_binary(positive, complete=True)
        or not all(map(looks_like_value, column.values or ()))
        or _ONLY_A_LABEL_NAME.fullmatch(fold(column.name)) is not None
    )


def _positives_and_total(columns: dict[str, pl.Series]) -> tuple[str, str] | None:
    """Find the likeliest two columns of whole numbers of which the first never exceeds the second."""
    counts = {}
    for name, cells in columns.items():
        whole = cells.str.replace_all(r"[,\s]", "").cast(pl.UInt64, strict=False)
        has_telling_name = LABEL_NAME.search(fold(name)) or _TOTAL_NAME.search(fold(name))
        if whole.null_count() == 0 < len(whole) and (has_telling_name or not is_counter(whole)):
            counts[name] = whole
    pairs = [
        (part, total)
        for part, total in permutations(counts, 2)
        if len(counts[part]) == len(counts[total]) and (counts[part] <= counts[total]).all()
    ]
    return min(
        pairs,
        key=lambda pair: (
            not LABEL_NAME.search(fold(pair[0])),
            not _TOTAL_NAME.search(fold(pair[1])),
            counts[pair[0]].n_unique() == 1,
        ),
        default=None,
    )


def _only_candidate(candidates: list[str], role: str, flag: str, table: RawTable) -> str:
    if len(candidates) == 1:
        return candidates[0]
    other_way = " (or give --find-groups or --group-by if you have no model)" if flag == "--score" else ""
    likely = SCORE_NAME if flag == "--score" else LABEL_NAME

    def likeliest_first(names: list[str]) -> list[str]:
        return sorted(names, key=lambda name: not likely.search(fold(name)))

    candidates = likeliest_first(candidates)
    if candidates:
        raise InputError(
            f"Several columns could be {role}: {listed(candidates)}. Choose with {flag}{other_way}."
        )
    names = likeliest_first([tidy(name) for name in table.header if tidy(name)])
    raise InputError(
        f"It is not clear which column is {role}. Name it with {flag}{other_way}. "
        f"The columns are {listed(names, 20)}."
    )


# Looks at the first rows for a column that was given the wrong role, such as a score named as the label.

_ROWS = 20_000
_MOST_CLASSES = 10
_PREDICTION_NAME = re.compile(r"pred|label|class|guess")


def _first_rows(table: RawTable, names: Collection[str]) -> dict[str, pl.Series]:
    places = {name: find_column(table.header, name, "the report") for name in names}
    frame = next(chunk.frame for chunk in table.chunks(set(places.values()), ()) if chunk.frame.height)
    # The rows are taken from all over the chunk, since a frame is one chunk and may be sorted.
    frame = frame.gather_every(frame.height // _ROWS + 1)
    return {name: as_text(frame.get_column(str(place))).fill_null("") for name, place in places.items()}


def _numbers(texts: pl.Series) -> Floats:
    return read_numerals(texts).likeliest_values()


def refuse_numbers_as_label(table: RawTable, settings: Settings) -> None:
    """Raise an error if the label holds scores or amounts. This explains why reading has just failed."""
    if (
        len(settings.label) != 1
        or settings.positive
        or settings.class_scores
        or settings.outcomes is not None
    ):
        return
    label, score = settings.label[0], next(iter(settings.score), None)
    try:
        columns = _first_rows(table, [label, *settings.score[:1]])
    except (InputError, StopIteration):  # the table itself is at fault, and that error is already raised
        return
    values = _numbers(columns[label])
    known = values[~np.isnan(values)]
    odd = known[(known % 1 > 0) | (np.abs(known) > _MOST_CLASSES)]
    if len(odd) < max(2, len(values) / 200) or 2 * len(known) < len(values):
        return
    if score and columns[score].replace("", None).drop_nulls().n_unique() == 2:
        advice = f"{quoted(score)} has two values, so --label and --score seem to be swapped."
    else:
        advice = "If they are amounts, name the column with --amount in place of --label."
    raise InputError(
        f"The label {quoted(label)} holds numbers such as {odd[0]:g}, and not two classes. {advice}",
        option="label",
        column=label,
    ) from None


def refuse_confidence(table: RawTable, cells: Cells, models: Sequence[Model], settings: Settings) -> None:
    """Raise an error if a score seems to be the confidence in the predicted class, as some tools save it."""
    if settings.predicted is not None or len(settings.label) != 1 or settings.class_scores or settings.order:
        return
    for model in models:
        scores = cells.numbers[model.score_column].values if model.score_column else np.zeros(1)
        for whole in (1, 100):
            first = scores[:_ROWS]
            if (first < whole / 2).any() or (first > whole).any():
                continue
            if np.fmin.reduce(scores) >= whole / 2 and np.fmax.reduce(scores) <= whole:
                _look_for_predictions(table, model, settings, whole)


def _look_for_predictions(table: RawTable, model: Model, settings: Settings, whole: int) -> None:
    titles = [tidy(name) for name in table.header]
    others = [
        name for name in titles if name and titles.count(name) == 1 and name not in named_columns(settings)
    ]
    if model.rest or not others:
        return
    score, label = model.score_column or "", column_called(table.header, model.label_column)
    columns = _first_rows(table, [score, *others, *filter(None, [label, settings.count])])
    scores = _numbers(columns[score]) / whole
    known = (scores <= 1) & (label is None or (columns[label] != "").to_numpy())
    weights = known * (np.nan_to_num(_numbers(columns[settings.count])) if settings.count else 1.0)
    for name in others:
        spellings = columns[name].filter(known).unique()
        if len(spellings) > _MOST_CLASSES or len(set(map(_class_of, spellings))) != 2:
            continue
        predicted, is_named = _is_positive(columns[name], model), bool(_PREDICTION_NAME.search(fold(name)))
        # A cutoff on the score itself would leave the two classes' scores apart.
        if not predicted[known].any() or scores[known & predicted].min() > scores[known & ~predicted].max():
            continue
        # Outcomes in a second file are not at hand, so there the name decides.
        if label is None or settings.outcomes is not None:
            is_confidence = is_named
        else:
            actual = _is_positive(columns[label], model)
            chance = np.where(predicted, scores, 1 - scores)
            readings = (chance, 1 - chance, scores, np.average(actual, weights=weights))
            turned, opposite, as_it_is, by_base_rate = (
                np.nansum(weights * (each - actual) ** 2) for each in readings
            )
            # Either number may be the positive class, and ordinary scores out of 100 are often over 50.
            is_plain = is_named and (whole == 1 or "pred" in fold(name))
            is_confidence = (is_plain and turned < as_it_is) or min(turned, opposite) < min(
                as_it_is, by_base_rate
            )
        if is_confidence:
            raise InputError(
                f"{quoted(score)} is never below {whole / 2:g}, and seems to be the confidence in the "
                f"class that {quoted(name)} predicts. A confident no would then rank as high as a confident "
                f"yes. Give --predicted {quoted(name)} to correct for that, or --predicted none if it is an "
                "ordinary score.",
                option="predicted",
                column=score,
            )


def _class_of(text: str) -> bool | str:
    truth = truth_of(text)
    return label_key(text) if truth is None else truth


def _is_positive(texts: pl.Series, model: Model) -> Flags:
    return texts.is_in(list(predicting(texts.unique().to_list(), model.positive_class or ""))).to_numpy()
