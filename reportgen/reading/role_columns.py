"""Reads the column of each role: the outcome, weight, amount, arm, split, segment and period."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen import limits
from reportgen.dataset import (
    Categories,
    Dataset,
    Flags,
    Floats,
    Groups,
    Integers,
    Merged,
    Model,
    Roles,
    Sample,
)
from reportgen.errors import InputError, listed, quoted
from reportgen.options.parsing import flag_of
from reportgen.options.settings import Settings
from reportgen.reading.column_requests import NOT_PREDICTED, Cells, class_and_column, resolve_directions
from reportgen.reading.values.dates import month_number
from reportgen.reading.values.labels import (
    Classes,
    choose_classes,
    label_key,
    one_class_error,
    stray_problem,
    truth_of,
)
from reportgen.reading.values.numbers import NumberColumn
from reportgen.reading.values.periods import (
    UnreadablePeriodError,
    counters,
    crosses_new_year,
    name_periods,
    same_period,
    starts_after_january,
    unreadable_beside,
)
from reportgen.reading.values.row_tracking import RowFilter, take
from reportgen.reading.values.spelling import (
    EMPTY,
    fold,
    is_missing,
    merge_spellings,
    spellings_of,
    text_of,
    tidy,
)
from reportgen.reading.values.texts import TextColumn, code_type

# Decides which values mark the treated, control, training and holdout rows, and the reference period.

_ARM_WORDS = {"treated": True, "treatment": True, "control": False, "untreated": False}
_TRAINING_WORDS = ("train", "training")
_HOLDOUT_WORDS = ("test", "testing", "holdout", "hold-out", "hold out", "hold_out")


def find_value(values: Sequence[str], given: str) -> str | None:
    """Return the given value as the data spells it, or None. True, yes and 1 match one another."""
    alike = [value for value in values if label_key(value) == label_key(given)]
    if not alike and truth_of(given) is not None:
        alike = [value for value in values if truth_of(value) is truth_of(given)]
    return alike[0] if len(alike) == 1 else None


def require_value(values: Sequence[str], given: str, flag: str, column: str) -> str:
    value = find_value(values, given)
    if value is None:
        raise InputError(
            f"{flag} is {quoted(given)}, which no row of {quoted(column)} holds. "
            f"Its values are {listed(values)}."
        )
    return value


def _only(values: Sequence[str]) -> str | None:
    return values[0] if len(values) == 1 else None


def _value_among_words(values: Sequence[str], words: Collection[str]) -> str | None:
    return _only([value for value in values if label_key(value) in words])


def choose_arms(
    values: Sequence[str], column: str, treated: str | None, control: str | None
) -> tuple[str, str]:
    """Return the value that marks the treated rows, and the one that marks the control rows."""
    if len(values) < 2:
        held = f"only {quoted(values[0])}" if values else "no values"
        raise InputError(f"The column {quoted(column)} holds {held}. Uplift needs treated and control rows.")
    if treated is not None:
        treated = require_value(values, treated, "--treated", column)
    if control is not None:
        control = require_value(values, control, "--control", column)

    def value_named_like(arm: bool, other: str | None) -> str | None:
        free = [value for value in values if value != other]
        return _only([value for value in free if _ARM_WORDS.get(label_key(value), truth_of(value)) is arm])

    # Among arms numbered 0, 1 and 2, nothing says that 1 is the one to look at.
    if treated is None and (len(values) == 2 or any(label_key(value) in _ARM_WORDS for value in values)):
        treated = value_named_like(True, control)
    control = control or value_named_like(False, treated)
    treated = treated or (control and _only([value for value in values if value != control]))
    control = control or (treated and _only([value for value in values if value != treated]))
    if not treated or not control:
        raise InputError(
            f"The column {quoted(column)} holds {listed(values)}. "
            "Say which is which with --treated and --control."
        )
    if treated == control:
        raise InputError(f"--treated and --control are both {quoted(treated)}. Name two different values.")
    return treated, control


def choose_split(
    values: Sequence[str], column: str, training: str | None, holdout: str | None
) -> tuple[str, str]:
    """Return the value that marks the training rows, and the one that marks the holdout rows."""
    holds = f"The column {quoted(column)} holds {listed(values)}."
    if len(values) < 2:
        raise InputError(f"{holds} --split needs both training and holdout rows.")
    training = training or _value_among_words(values, _TRAINING_WORDS)
    if training is None:
        raise InputError(f"{holds} Name the training value with --reference.")
    if holdout is not None:
        holdout = require_value(values, holdout, "--holdout", column)
    if holdout == training:
        raise InputError(
            f"--holdout is {quoted(holdout)}, which marks the training rows. Name another value."
        )
    others = [value for value in values if value != training]
    holdout = holdout or _only(others) or _value_among_words(others, _HOLDOUT_WORDS)
    if holdout is None:
        raise InputError(f"{holds} Name the value to judge the model on with --holdout.")
    return training, holdout


def choose_references(splits: Sequence[str], periods: Sequence[str], settings: Settings) -> Roles:
    """Match each --reference to a split value or a period, and choose the holdout."""
    training = period = None
    for given in settings.reference:
        as_split, as_period = find_value(splits, given), same_period(periods, given, settings)
        if as_split is not None and training is None:
            training = as_split
        elif as_period is not None and period is None:
            period = as_period
        elif as_split is not None or as_period is not None:
            raise InputError("--reference names two values of one column. Give one per column.")
        else:
            known = "".join(
                f" The column {quoted(column)} holds {listed(values)}."
                for column, values in ((settings.split, splits), (settings.period, periods))
                if column is not None
            )
            raise InputError(f"--reference is {quoted(given)}, but no split or period has that name.{known}")
    if settings.split is None:
        return Roles(reference_period=period)
    return Roles(*choose_split(splits, settings.split, training, settings.holdout), period)


# Checks the counts, weights and amounts, and turns them into the sums that a Sample holds.


def count_columns(settings: Settings) -> list[str]:
    names = (settings.positives, settings.total, settings.negatives, settings.count)
    return [name for name in names if name is not None]


def check_measures(numbers: Mapping[str, NumberColumn], rows: RowFilter, settings: Settings) -> None:
    for name in count_columns(settings):
        _check_size(numbers[name], rows, "count")
        values = numbers[name].values
        remedy = "If these are sampling weights, use --weight. If 1.200 means 1200, give --decimal ,"
        if name == settings.positives:
            remedy = "If it is the positive rate, name it with --rate in place of --positives. " + remedy
        _refuse(numbers[name], rows, values != np.floor(values), f"is not a whole count. {remedy}")
    if settings.weight is not None:
        _check_size(numbers[settings.weight], rows, "weight")
    if settings.amount is not None:
        amount = numbers[settings.amount]
        _refuse(amount, rows, np.abs(amount.values) > limits.MEASURE, "is too large. Use a larger unit.")


def _check_size(column: NumberColumn, rows: RowFilter, noun: str) -> None:
    if (place := rows.first_to_refuse(np.isnan(column.values))) is not None:
        raise rows.error(place, column.name, f"the {noun} is empty. Fill it in, with 0 if there is none.")
    _refuse(column, rows, column.values < 0, f"is negative, and a {noun} cannot be. Correct the cell.")
    _refuse(column, rows, column.values > limits.MEASURE, f"is too large for a {noun}. Correct the cell.")


def _refuse(column: NumberColumn, rows: RowFilter, flags: Flags, problem: str) -> None:
    if (place := rows.first_to_refuse(flags)) is not None:
        raise rows.error(place, column.name, f"{text_of(float(column.values[place]))} {problem}")


@dataclass(frozen=True)
class Measured:
    """The count, weight and amount columns, with an entry for every row of the table."""

    count: Floats | None
    weight: Floats | None
    amount: Floats | None  # 0 where it does not count
    ready: tuple[Floats, Floats] | None  # positives and negatives
    negatives_have_amounts: bool
    ignored_amount: float

    def labelled(self, every_row: Sample, flags: Flags, models: int) -> Sample:
        count, weight, amount = (
            _take_if_given(each, flags) for each in (self.count, self.weight, self.amount)
        )
        sample = replace(every_row, negatives_have_amounts=self.negatives_have_amounts)
        if self.ready is None:
            return _with_sums(sample.picked(lambda values: take(values, flags)), count, weight, amount)
        # Each row of ready counts becomes a positive row and then a negative one.
        counts = np.column_stack([each[flags] for each in self.ready])
        sample = sample.picked(lambda values: values[flags].repeat(2))
        positive = (np.tile([True, False], len(counts)),) * models
        sample = replace(sample, positive=positive, weight=counts.ravel())
        if amount is None:
            return sample
        earners = counts if self.negatives_have_amounts else counts * [1, 0]
        shares = earners / np.maximum(earners.sum(axis=1, keepdims=True), 1)
        sums = (amount[:, None] * shares).ravel()
        return replace(sample, amount=sums, amount_squared=sums * sums / np.maximum(counts.ravel(), 1))

    def unlabelled(self, every_row: Sample, flags: Flags) -> Sample:
        sample = replace(every_row, positive=()).picked(lambda values: values[flags])
        return _with_sums(sample, _take_if_given(self.count, flags), _take_if_given(self.weight, flags), None)


def _take_if_given(values: Floats | None, flags: Flags) -> Floats | None:
    return None if values is None else take(values, flags)


def _with_sums(sample: Sample, count: Floats | None, weight: Floats | None, amount: Floats | None) -> Sample:
    """Add the weights and amounts to the sample. `amount` is for one case, so it is multiplied by `count`."""

    def times(factor: Floats | None, values: Floats) -> Floats:
        return values if factor is None else factor * values

    weighted = None if amount is None else times(weight, amount)
    return replace(
        sample,
        weight=count if weight is None else times(count, weight),
        weight_squared=None if weight is None else times(count, weight * weight),
        amount=None if weighted is None else times(count, weighted),
        amount_squared=None if weighted is None else times(count, weighted * weighted),
    )


def measured(cells: Cells, positive: Sequence[Flags], settings: Settings) -> Measured:
    numbers, rows = cells.numbers, cells.rows
    count, weight, amount = (
        None if name is None else numbers[name].values
        for name in (settings.count, settings.weight, settings.amount)
    )
    ready = None if settings.positives is None else _ready_counts(numbers, rows, settings)
    if settings.amount is None or not (positive or ready):  # without a label, every row's amount counts
        return Measured(count, weight, amount, ready, False, 0.0)
    column, earns = numbers[settings.amount], ready[0] > 0 if ready else positive[0]
    of_negatives = float(
        np.sum(cells.summed(column.name), where=rows.in_use & ~earns & ~np.isnan(column.values))
    )
    # Losses on the negatives show that the amount is each row's result. A few refunds do not.
    is_signed = settings.action == "approve" or (settings.action == "contact" and of_negatives < 0)
    needs_one = earns | (settings.action == "approve" and (ready is None or ready[1] > 0))
    if (place := rows.first(needs_one & np.isnan(column.values))) is not None:
        side = "positive" if earns[place] else "negative"
        raise rows.error(
            place, column.name, f"a {side} row has no amount. Fill it in, with 0 if there is none."
        )
    amount = np.nan_to_num(column.values) if is_signed else np.where(earns, column.values, 0.0)
    return Measured(count, weight, amount, ready, is_signed, 0.0 if is_signed or ready else of_negatives)


def _ready_counts(
    numbers: Mapping[str, NumberColumn], rows: RowFilter, settings: Settings
) -> tuple[Floats, Floats]:
    positives = numbers[settings.positives or ""]
    if settings.total is None:
        return positives.values, numbers[settings.negatives or ""].values
    negatives = numbers[settings.total].values - positives.values
    problem = f"is more than the row's total in {quoted(settings.total)}. Correct one of the two."
    _refuse(positives, rows, negatives < 0, problem)
    return positives.values, negatives


# Builds the models that the options describe, and finds the positive rows for each.


@dataclass(frozen=True)
class LabelledModels:
    models: tuple[Model, ...]
    positive: tuple[Flags, ...]  # per model; empty without a label
    unlabelled: dict[str, Flags]  # per label column


def plan_models(settings: Settings, header: Sequence[str]) -> list[Model]:
    """List the models to rank by. Their `positive_class` is still spelt as the user typed it."""
    label = settings.label[0] if settings.label else None
    if settings.group_by or settings.find_groups:
        resolve_directions(settings.direction, [])
        return [Model("groups", None, label, settings.positive)]
    if not settings.score and not settings.class_scores:  # an experiment, with nothing to rank by
        return [Model("contact", None, label, settings.positive)]
    if settings.class_scores:
        classes = [class_and_column(entry, header) for entry in settings.class_scores]
        models = [Model(name, column, label, name) for name, column in classes]
    elif len(settings.label) > 1:
        pairs = zip(settings.label, settings.score, strict=True)
        models = [Model(label, score, label, settings.positive) for label, score in pairs]
    else:
        models = [Model(score, score, label, settings.positive) for score in settings.score]
    if grades := settings.order:
        scores = tuple(map(float, range(1, len(grades) + 1)))
        return [replace(model, direction="high", band_scores=scores, grades=grades) for model in models]
    directions = resolve_directions(settings.direction, [(m.name, m.score_column or "") for m in models])
    return [replace(model, direction=direction) for model, direction in zip(models, directions, strict=True)]


def read_outcomes(
    planned: Sequence[Model], texts: Mapping[str, TextColumn], rows: RowFilter, settings: Settings
) -> LabelledModels:
    if not settings.label:
        return LabelledModels(tuple(replace(model, positive_class=None) for model in planned), (), {})
    known: dict[tuple[str, str | None], tuple[Classes, Flags]] = {}
    unlabelled: dict[str, Flags] = {}
    models, positive = [], []
    for model in planned:
        column = texts[model.label_column or ""]
        if (key := (column.name, model.positive_class)) not in known:
            classes = classes_of(column, model.positive_class, rows, settings)
            known[key] = classes, column.among(classes.positive)
            missing = column.among(classes.missing)
            unlabelled[column.name] = missing & unlabelled.get(column.name, missing)
        models.append(replace(model, positive_class=known[key][0].positive_class, rest=known[key][0].rest))
        positive.append(known[key][1])
    return LabelledModels(tuple(models), tuple(positive), unlabelled)


def classes_of(column: TextColumn, positive: str | None, rows: RowFilter, settings: Settings) -> Classes:
    flag = "--class-scores CLASS=COLUMN" if settings.class_scores else "--positive"
    found = column.found(rows.in_use)
    classes = choose_classes(found, positive, column.name, flag)
    if classes.stray and not settings.class_scores:
        place = rows.first(column.among(classes.stray)) or 0
        raise rows.error(place, column.name, stray_problem(column.text_at(place), found, flag))
    if classes.rest and settings.predicted not in (None, NOT_PREDICTED):
        raise InputError(
            f"--predicted needs two classes, and {quoted(column.name)} has more. Give each its own "
            "probability with --class-scores.",
            column=column.name,
        )
    return classes


def check_both_sides(dataset: Dataset, empty_labels: Mapping[str, int], settings: Settings) -> None:
    """Check that the data and each split have both classes, and that an experiment has both arms."""
    sample = dataset.sample
    counts = None if sample.weight is None else sample.weight > 0
    if counts is not None and not counts.any():
        raise InputError("Every row has a count or weight of 0, so there is nothing to report on.")
    qualifier = "" if counts is None or counts.all() else " with a count or weight above 0"
    for model, positive in zip(dataset.models, sample.positive, strict=False):
        column = model.label_column or settings.positives or ""
        if detail := _describe_single_class(positive, counts, model, qualifier):
            if model.label_column is None:
                raise InputError(
                    f"The counts have only one class: {detail}. Gain and lift need both positives and "
                    f"negatives. Check that {quoted(column)} is the right column for --positives.",
                    column=column,
                )
            raise one_class_error(column, detail, empty_labels[column])
        for code, value in enumerate(sample.split.values if sample.split else ()):
            assert sample.split is not None
            inside = sample.split.codes == code
            if detail := _describe_single_class(
                positive, inside if counts is None else inside & counts, model, qualifier
            ):
                raise InputError(
                    f"Where {quoted(settings.split)} is {quoted(value)}, {quoted(column)} has only one "
                    f"class: {detail}. Each part of a split needs both positives and negatives.",
                    option="split",
                    column=column,
                )
    if sample.treated is not None:
        for arm, flags in ((dataset.roles.treated, sample.treated), (dataset.roles.control, ~sample.treated)):
            if not (flags if counts is None else flags & counts).any():
                raise InputError(
                    f"No usable row{qualifier} has {quoted(arm)} in {quoted(settings.treatment)}. "
                    "Uplift needs treated and control rows.",
                    option="treatment",
                    column=settings.treatment,
                )


def _describe_single_class(positive: Flags, among: Flags | None, model: Model, qualifier: str) -> str | None:
    flags = positive if among is None else positive[among]
    positives = np.count_nonzero(flags)
    if 0 < positives < len(flags):
        return None
    name = "positive" if model.positive_class is None else quoted(model.positive_class)
    return f"{'every' if positives else 'no'} row{qualifier} is {name}"


# Turns text columns into groups, segments, splits, periods and the arms of an experiment.

# Grouping is refused where there are this many rows, and this share of them start a group of their own.
_IDENTIFIER_ROWS, _IDENTIFIER_SHARE = 50, 0.9
_MONTH_SPELLINGS = 50
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
# Up to this many possible combinations, marking those in use is faster than sorting the rows.
_DENSE_COMBINATIONS = 1 << 22


def check_count(found: int, most: int, column: str, option: str, remedy: str) -> None:
    if found > most:
        raise InputError(
            f"The column {quoted(column)} has {found:,} values, and the limit for {flag_of(option)} is "
            f"{most:,}. {remedy}",
            option=option,
            column=column,
        )


def read_categories(column: TextColumn, rows: RowFilter) -> Categories:
    found = column.found(rows.in_use)
    if column.is_ordered:
        values, places = tuple(text or EMPTY for text in found), {text: at for at, text in enumerate(found)}
    else:
        values, places = merge_spellings(found)
    return Categories(column.recoded(places), values, spellings=spellings_of(values, places))


def read_segments(column: TextColumn, rows: RowFilter, *, rows_are_counts: bool) -> Categories:
    segments = read_categories(column, rows)
    remedy = "Name a column with fewer values, or merge some of them first."
    check_count(len(segments.values), limits.SEGMENTS, column.name, "segment", remedy)
    if not rows_are_counts:
        _refuse_identifier(column.name, segments.values, rows, "segment", "Name a column of categories.")
    return segments


def _refuse_identifier(column: str, values: Sequence[str], rows: RowFilter, option: str, remedy: str) -> None:
    if len(values) > _IDENTIFIER_SHARE * rows.used and (
        rows.used >= _IDENTIFIER_ROWS
        or 2 * sum(bool(_ADDRESS.fullmatch(each)) for each in values) > len(values)
    ):
        raise InputError(
            f"The column {quoted(column)} has {len(values):,} different values in {rows.used:,} rows, so it "
            f"looks like an identifier or a measurement. {remedy}",
            option=option,
            column=column,
        )


def merged_spellings(
    groups: Groups | None, segment: Categories | None, segment_name: str | None
) -> tuple[Merged, ...]:
    """List the spellings that were read as one value, since AA and Aa may really be two grades."""
    columns = dict(groups.spellings) if groups else {}
    if segment and segment_name:
        columns[segment_name] = segment.spellings
    return tuple(
        Merged(column, value, tuple(tidied))
        for column, spellings in columns.items()
        for value, texts in spellings.items()
        if len(tidied := sorted(set(map(tidy, texts)))) > 1
    )


def misdated_without_label(column: TextColumn, rows: RowFilter, settings: Settings) -> Flags:
    """Flag the rows that have no label and a period that cannot be read."""
    known = column.found(rows.with_label(rows.in_use))
    doubtful = [text for text in column.found(rows.in_use) if text not in known]
    return column.among(set(unreadable_beside(list(known), doubtful, settings)))


def read_periods(column: TextColumn, rows: RowFilter, settings: Settings) -> Categories:
    found = column.found(rows.in_use)
    # The order of the rows can raise a question, though it never settles one.
    from_january = True
    if 4 <= len(found) <= _MONTH_SPELLINGS and any(map(month_number, found)):
        from_january = not starts_after_january([text for text in column.first_seen() if text in found])
    elif counters(list(found)):
        from_january = not crosses_new_year(
            [text for text in column.first_seen() if text in found], list(found)
        )
    try:
        values, places = name_periods(found, settings, from_january=from_january)
    except UnreadablePeriodError as error:
        raise rows.error(
            rows.first(column.among({error.text})) or 0, column.name, error.message, option=error.option
        ) from None
    check_count(len(values), limits.PERIODS, column.name, "period", "Choose a longer --period-unit.")
    return Categories(column.recoded(places), values)


def read_arms(column: TextColumn, rows: RowFilter, settings: Settings) -> tuple[Flags, str | None, str]:
    """Return which rows are treated, and the two arms' names. Rows in neither arm are left out.

    If several arms are compared with the control, they are all treated, and the first name is None.
    """
    rows.leave_out(column.where(is_missing), f"no arm in {quoted(column.name)}")
    arms = read_categories(column, rows)
    labelled_rows = np.bincount(arms.codes[rows.with_label(rows.in_use)])
    values = tuple(arms.values[code] for code in np.flatnonzero(labelled_rows))
    if settings.compares_every_arm and len(values) > 2:
        control = require_value(values, settings.control or "", "--control", column.name)
        return arms.codes != arms.values.index(control), None, control
    treated, control = choose_arms(values or arms.values, column.name, settings.treated, settings.control)
    is_treated = arms.codes == arms.values.index(treated)
    is_control = arms.codes == arms.values.index(control)
    rows.leave_out(~(is_treated | is_control), f"another arm in {quoted(column.name)}")
    return is_treated, treated, control


def read_groups(columns: list[TextColumn], rows: RowFilter, *, rows_are_counts: bool) -> Groups:
    """Give a group code to each combination of values. A row that is not in use gets -1."""
    names = tuple(column.name for column in columns)
    codes: Integers = np.zeros(rows.used, np.int8)
    keys: list[tuple[str, ...]] = [()]
    spellings = {}
    for column in columns:
        categories = read_categories(column, rows)
        spellings[column.name] = categories.spellings
        width = len(categories.values)
        if not rows_are_counts:
            remedy = "Group by columns of categories, cut numbers with --band, or rank by one with --score."
            _refuse_identifier(column.name, categories.values, rows, "group_by", remedy)
        possible = len(keys) * width
        combined = codes.astype(code_type(possible) if possible < 2**31 else np.int64) * width
        combined += take(categories.codes, rows.in_use)
        present, codes = _renumber(combined, possible)
        if len(present) > limits.GROUPS:
            raise InputError(
                f"Grouping by {listed(names)} makes more than {limits.GROUPS:,} groups, which is the limit. "
                "Group by fewer columns, or leave out any that identifies a row."
            )
        keys = [(*keys[code // width], categories.values[code % width]) for code in present.tolist()]
    if not rows_are_counts and rows.used >= _IDENTIFIER_ROWS and len(keys) > _IDENTIFIER_SHARE * rows.used:
        raise InputError(
            f"Grouping by {listed(names)} makes {len(keys):,} groups of {rows.used:,} rows, so together they "
            "act as an identifier. Group by fewer columns."
        )
    every_row = np.full(len(rows.in_use), -1, codes.dtype)
    every_row[rows.in_use] = codes
    return Groups(every_row, names, tuple(keys), spellings)


def _renumber(codes: Integers, possible: int) -> tuple[Integers, Integers]:
    """Return the codes that occur, in order, and each row's position among them."""
    if possible > _DENSE_COMBINATIONS:
        present, places = np.unique(codes, return_inverse=True)
        return present, places.astype(code_type(len(present)))
    occurs = np.zeros(possible, np.bool_)
    occurs[codes] = True
    present = np.flatnonzero(occurs)
    return present, (np.cumsum(occurs) - 1).astype(code_type(len(present)))[codes]


# Recognises a table that already has one row for each band, so that it is not cut into bins again.

MOST_BANDS = 100
BAND_NAME = re.compile(r"band|bin\b|bucket|tile|cile|grade|tier|rating")


def with_ready_bands(models: Sequence[Model], cells: Cells, settings: Settings) -> tuple[Model, ...]:
    """Return the models, with `band_scores` set if each score in a table of counts is a band."""
    if settings.positives is None or len(models) > 1 or settings.order or cells.rows.sizes is not None:
        return tuple(models)
    name = models[0].score_column
    if name is None or cells.rows.used > MOST_BANDS**2:
        return tuple(models)
    scores = np.unique(cells.numbers[name].values[cells.rows.in_use])
    has_parts = any((settings.split, settings.segment, settings.period))
    is_table = 1 < len(scores) <= MOST_BANDS and (has_parts or len(scores) == cells.rows.used)
    is_numbered = scores[0] in (0, 1) and (np.diff(scores) == 1).all()
    are_bands = is_numbered or BAND_NAME.search(fold(name)) is not None
    if settings.bins_are_given:
        are_bands = settings.bins == len(scores) and (are_bands or settings.ties == "keep")
    return (
        (replace(models[0], band_scores=tuple(scores.tolist())),) if is_table and are_bands else tuple(models)
    )
