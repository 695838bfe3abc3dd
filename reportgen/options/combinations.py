"""Checks that the options go together, and names them in messages as the user wrote them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Literal

from reportgen import limits
from reportgen.errors import FLAG, QUOTED, InputError, did_you_mean, quoted
from reportgen.options.parsing import CODES, TARGETS, Option, flag_of, switch
from reportgen.options.settings import OPTIONS, Settings

# Checks that the options go together, and explains why if they do not.

_ONE_PAIR_OF_PRICES = "give either the costs of a false alarm and a miss, or a cost and a value"

# An option, the options it cannot go with, and the reason.
CONFLICTS = (
    ("group_by", ("score", "class_scores", "direction"), "groups are ranked by their own results"),
    (
        "positives",
        ("label", "positive", "count", "weight", "class_scores", "treatment"),
        "the rows are already counts",
    ),
    (
        "group_by",
        ("edges", "order"),
        "groups are ranked by their own results. To keep your order, give the column as --score",
    ),
    (
        "find_groups",
        ("group_by",),
        "either you name the groups, or reportgen finds them. To limit its search, use --features",
    ),
    (
        "find_groups",
        ("score", "class_scores", "direction", "edges", "order", "predicted"),
        "groups are ranked by their own results",
    ),
    (
        "order",
        ("edges", "direction", "class_scores"),
        "the grades already set both the bands and their order",
    ),
    ("previous", ("treatment", "class_scores"), "only a plain ranking of one outcome can be compared"),
    (
        "rate",
        ("positives", "negatives", "label", "positive", "count", "weight", "class_scores", "treatment"),
        "the rows are already counts, and the positives are that share of --total",
    ),
    ("id", ("positives", "rate"), "each row counts many cases, so it has no one id"),
    (
        "predicted",
        ("positives", "rate", "group_by", "class_scores", "order"),
        "it needs a label for each case, and a score that is a number",
    ),
    ("total", ("negatives",), "give only one, since the other follows from it"),
    (
        "class_scores",
        ("score", "positive"),
        "each class has its own score, and takes its turn as the positive class",
    ),
    ("class_scores", ("base_rate",), "each class has a base rate of its own"),
    ("class_scores", ("amount",), "an amount can be measured for only one outcome"),
    ("false_alarm_cost", ("cost", "value"), _ONE_PAIR_OF_PRICES),
    ("miss_cost", ("cost", "value"), _ONE_PAIR_OF_PRICES),
    (
        "treatment",
        ("min_recall", "max_fpr", "min_precision"),
        "nobody knows which single rows the treatment changed",
    ),
    ("treatment", ("class_scores",), "uplift is measured on one outcome"),
    (
        "treatment",
        ("base_rate",),
        "adjusting the rate would distort the gap between treated and control rows",
    ),
    (
        "treatment",
        ("period",),
        "that option compares responses, and not uplift. Make one report for each part",
    ),
)

# An option, and the options of which it needs one.
NEEDS = (
    ("positives", ("total", "negatives")),
    ("total", ("positives", "rate")),
    ("rate", ("total",)),
    ("rate_unit", ("rate",)),
    ("outcomes", ("id",)),
    ("negatives", ("positives",)),
    ("min_group", ("group_by", "find_groups")),
    ("exclude", ("find_groups",)),
    ("max_groups", ("find_groups",)),
    ("band", ("group_by", "find_groups", "segment")),
    ("budget", ("cost",)),
    ("treated", ("treatment",)),
    ("control", ("treatment",)),
    ("holdout", ("split",)),
    ("reference", ("split", "period")),
    ("watch", ("period", "split")),
    ("date_format", ("period", "find_groups", "band", "watch")),
    ("to", ("email",)),
    ("hold_back", ("contacts",)),
)

# Options that only some actions have a use for.
ACTIONS_OF = {
    **dict.fromkeys(("cost", "value", "budget", "hold_back"), ("contact", "review")),
    **dict.fromkeys(("false_alarm_cost", "miss_cost"), ("review",)),
    **dict.fromkeys(("good_profit", "bad_loss", "max_bad_rate"), ("approve",)),
    "treatment": ("contact",),
}

NEED_A_LABEL = (
    *("previous", "segment", "period", "base_rate", "positive"),
    *("value", "false_alarm_cost", "miss_cost", "good_profit", "bad_loss"),
    *("min_recall", "max_fpr", "min_precision", "max_bad_rate"),
)


def check_combination(settings: Settings) -> None:
    for problem in _problems(settings):
        raise InputError(problem)


def problems_without_a_label(settings: Settings) -> Iterator[str]:
    for name in NEED_A_LABEL:
        if _is_given(settings, name) and not (name == "segment" and settings.treatment):
            yield f"{flag_of(name)} needs --label: with --amount alone, there are no positives."


def _is_given(settings: Settings, name: str) -> bool:
    value = getattr(settings, name)
    return bool(value) if isinstance(value, tuple | bool) else value is not None


def _problems(settings: Settings) -> Iterator[str]:
    given = partial(_is_given, settings)
    for name, others, reason in CONFLICTS:
        for other in filter(given, others if given(name) else ()):
            yield f"{flag_of(name)} cannot go with {flag_of(other)}: {reason}."
    for name, actions in ACTIONS_OF.items():
        if given(name) and settings.action not in actions:
            yield (
                f"{flag_of(name)} belongs to --action {' or '.join(actions)}, and the other options ask for "
                f"--action {settings.action}."
            )
    if len(targets := list(filter(given, TARGETS))) > 1:
        yield f"{' and '.join(map(flag_of, targets))} are each a target for the cutoff. Give only one."
    for name, needed in NEEDS:
        if given(name) and not any(map(given, needed)):
            yield f"{flag_of(name)} needs {' or '.join(map(flag_of, needed))}."
    # With groups, the label may still be guessed, so this is checked once the data is open.
    has_label = settings.label or settings.total or settings.negatives or settings.outcomes is not None
    has_groups = settings.group_by or settings.find_groups
    if settings.amount and (settings.score or settings.treatment) and not (has_label or has_groups):
        yield from problems_without_a_label(settings)
    if len(settings.label) > 1:
        if len(settings.score) != len(settings.label):
            yield (
                f"Give one --score for each --label, in the same order: {len(settings.label)} labels need "
                f"{len(settings.label)} scores."
            )
        for name in filter(given, ("base_rate", "amount", "treatment", "class_scores", "previous")):
            yield f"{flag_of(name)} cannot go with several labels: it works for only one outcome."
    if (classes := len(settings.class_scores)) * settings.bins > limits.BINS_OF_ALL_CLASSES:
        yield (
            f"--bins {settings.bins} for each of {classes} classes is over the limit of "
            f"{limits.BINS_OF_ALL_CLASSES:,} in all. Give {limits.BINS_OF_ALL_CLASSES // classes} or fewer."
        )
    for code in settings.fail_on:
        if code not in CODES:
            yield (
                f"--fail-on: there is no finding {quoted(code)}.{did_you_mean(code, CODES)} The codes are "
                f"{', '.join(CODES)}."
            )


# Rewrites the flags in a message as keywords, for people who call reportgen from Python.

# The word after a flag, without the punctuation that ends its clause. A lone mark is a word: `--decimal ,`.
_NEXT_WORD = rf"{QUOTED}|[.,;](?=[.,]?(?:\s|$))|(?!--)[^\s(]\S*?(?=[.,;:)]*(?:\s|$))"
_MENTION = re.compile(f"{QUOTED}|{FLAG}(?: (?P<word>{_NEXT_WORD}))?")


def with_keywords(message: str) -> str:
    """Replace each flag with its keyword. The user's own text is in quotes, and stays as it is.

    >>> with_keywords("--bins needs a number, not '--bins'. Give --direction low, --header-row 3 or --force.")
    "bins= needs a number, not '--bins'. Give direction='low', header_row=3 or force=True."
    """

    def respelt(mention: re.Match[str]) -> str:
        name, word = (mention["flag"] or "").replace("-", "_"), mention["word"]
        if name not in OPTIONS:
            return mention[0]
        option = OPTIONS[name]
        if word and (value := _as_value(word, option)):
            return f"{name}={value}"
        return f"{name}={'True' if option.parse is switch else ''}{f' {word}' if word else ''}"

    return _MENTION.sub(respelt, message)


def _as_value(word: str, option: Option) -> str | None:
    """Write the word after a flag as a Python value, or return None if it is just part of the sentence."""
    if option.parse is switch:
        return None
    if re.fullmatch(rf"{QUOTED}|-?\d+(\.\d+)?", word):
        return word
    is_prose = re.fullmatch(r"[A-Za-z][a-z'-]*", word) and word not in (*option.metavar.split("|"), "tab")
    return None if is_prose else repr(word)


@contextmanager
def in_python_words() -> Iterator[None]:
    """Replace the flags with keywords in any InputError that is raised in this block."""
    try:
        yield
    except InputError as error:
        error.args = (with_keywords(error.message),)
        raise


# Holds the options for reading one file. The data, the outcomes and the contact list each have their own.


@dataclass(frozen=True)
class FileOptions:
    """Says how to read one file. An option that is None is worked out from the file."""

    sheet: str | None = None
    range: str | None = None
    header_row: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    prefix: str = ""  # of this file's option names
    likely_separator: str | None = None  # the data's, which is tried beside the usual ones

    def option(self, name: str) -> str:
        return self.prefix + name

    def flag(self, name: str) -> str:
        """Return the flag that sets this option for this file.

        >>> FileOptions(prefix="contacts_").flag("header_row")
        '--contacts-header-row'
        """
        return flag_of(self.option(name))

    def error(self, name: str, message: str) -> InputError:
        """Make an error that the user can fix with this file's option `name`."""
        return InputError(message, option=self.option(name))


def file_options(settings: Settings, file: Literal["outcomes", "contacts"] | None = None) -> FileOptions:
    """Return the reading options of the data, or of the --outcomes or --contacts file."""
    prefix = f"{file}_" if file else ""
    names = ("sheet", "range", "header_row", "separator", "decimal", "encoding")
    given = {name: getattr(settings, prefix + name) for name in names}
    given["decimal"] = given["decimal"] or settings.decimal
    return FileOptions(**given, prefix=prefix, likely_separator=settings.separator)
