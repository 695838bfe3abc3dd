"""Decides which values of a label are positive, from the distinct values and how often each occurs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from reportgen.errors import InputError, listed, quoted
from reportgen.reading.values.spelling import MISSING, commonest, fold, merge_spellings, plain_number

_TRUTH = dict.fromkeys(("1", "true", "yes", "y", "t"), True) | dict.fromkeys(
    ("0", "false", "no", "n", "f"), False
)
# Beside yes and no, other values this rare are typing mistakes, not a third class.
_STRAY_SHARE = 0.02


@dataclass(frozen=True)
class Classes:
    """Says what each text in a label column means. A text in none of the three sets is negative."""

    positive_class: str
    positive: frozenset[str]
    missing: frozenset[str]
    stray: frozenset[str] = frozenset()
    rest: tuple[str, ...] = ()  # the other classes, where they are several


def label_key(text: str) -> str:
    """Return a form of the text for comparing labels, in which Yes equals yes and 1.0 equals 1."""
    folded = fold(text)
    number = plain_number(folded.replace(",", "."))
    exact = number is not None and number.is_integer() and abs(number) < 1e15
    return str(int(number or 0)) if exact and not folded.isdigit() else folded


def truth_of(text: str) -> bool | None:
    return _TRUTH.get(label_key(text))


def is_no_label(text: str, positive: str | None) -> bool:
    """Tell whether a label cell is empty, or holds a word such as N/A that is not the positive class."""
    key = label_key(text)
    return key in MISSING and (not key or positive is None or key != label_key(positive))


def choose_classes(found: Mapping[str, int], positive: str | None, column: str, flag: str) -> Classes:
    """Sort a label's texts into positive, negative, missing and stray.

    `found` has the number of rows for each text. `flag` is the option that names the positive class.
    """
    wanted = None if positive is None else label_key(positive)
    keys = {text: label_key(text) for text in found}
    missing = frozenset(text for text in found if is_no_label(text, positive))
    keys = {text: key for text, key in keys.items() if text not in missing}
    others = frozenset(text for text, key in keys.items() if key not in _TRUTH)
    both_answers = len({_TRUTH[key] for key in keys.values() if key in _TRUTH}) == 2
    has_strays = both_answers and (wanted is None or _are_typing_mistakes(others, found, keys))

    if (wanted is None or wanted in _TRUTH) and (not others or has_strays):
        truth = wanted is None or _TRUTH[wanted]
        chosen = [text for text, key in keys.items() if _TRUTH.get(key) is truth]
        return Classes(_spelling(chosen, found) or positive or "1", frozenset(chosen), missing, others)
    chosen = [text for text, key in keys.items() if key == wanted]
    if chosen:
        rest = merge_spellings({text: found[text] for text, key in keys.items() if key != wanted})[0]
        return Classes(
            _spelling(chosen, found), frozenset(chosen), missing, rest=rest if len(rest) > 1 else ()
        )
    values = merge_spellings({text: found[text] for text in keys})[0]
    if positive is not None:
        raise InputError(
            f"No row of {quoted(column)} has the class {quoted(positive)}. "
            f"Its values are {listed(values)}: name one of them with {flag}.",
            column=column,
        )
    if len(values) == 1:
        empty = sum(found[text] for text in missing)
        raise one_class_error(column, f"every row is {quoted(values[0])}", empty)
    raise InputError(
        f"The column {quoted(column)} holds {listed(values)}. Say which value is positive with {flag}.",
        column=column,
    )


def _spelling(texts: list[str], found: Mapping[str, int]) -> str:
    return commonest({text: found[text] for text in texts}) if texts else ""


def _are_typing_mistakes(others: Iterable[str], found: Mapping[str, int], keys: Mapping[str, str]) -> bool:
    rows = sum(found[text] for text in others)
    numbered_classes = set(keys.values()) == {str(number) for number in range(len(set(keys.values())))}
    return rows <= 1 or (not numbered_classes and rows <= _STRAY_SHARE * sum(found[text] for text in keys))


def stray_problem(text: str, found: Mapping[str, int], flag: str) -> str:
    values = merge_spellings({value: rows for value, rows in found.items() if fold(value) not in MISSING})[0]
    return (
        f"{quoted(text)} is neither a yes nor a no (the values are {listed(values)}). Correct or empty the "
        f"cell. If the label has several real classes, choose one with {flag}."
    )


def one_class_error(column: str, detail: str, empty_labels: int) -> InputError:
    remedy = "Check that this is the right column, and that the outcomes are in."
    if empty_labels:
        detail += (
            ", and 1 label was empty" if empty_labels == 1 else f", and {empty_labels:,} labels were empty"
        )
        remedy = "If empty means negative, fill those cells in."
    return InputError(
        f"The column {quoted(column)} has only one class: {detail}. "
        f"Gain and lift need both positives and negatives. {remedy}",
        option="label",
        column=column,
    )
