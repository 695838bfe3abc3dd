"""Decides which values mark the treated, control, training and holdout rows, and the reference period."""

from collections.abc import Collection, Sequence

from reportgen.errors import InputError, listed, quoted
from reportgen.options.settings import Settings
from reportgen.reading.roles.labels import label_key, truth_of
from reportgen.reading.values.periods import same_period
from reportgen.sample import Roles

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
