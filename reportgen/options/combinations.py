"""Which options go together, and why the others do not."""

from collections.abc import Iterator

from reportgen import limits
from reportgen.errors import InputError, did_you_mean, quoted
from reportgen.options.decisions import TARGETS
from reportgen.options.declaring import flag_of
from reportgen.options.finding_codes import CODES
from reportgen.options.settings import Settings

# An option, the options it cannot go with, and the reason.
CONFLICTS = (
    ("group_by", ("score", "class_scores", "direction"), "groups are ranked by their own positive rate"),
    ("group_by", ("treatment",), "uplift needs a score that was made without these rows"),
    (
        "positives",
        ("label", "positive", "count", "weight", "class_scores", "treatment"),
        "the rows are already counts",
    ),
    ("group_by", ("edges", "order"), "groups are ranked by their own rate; give the column as --score"),
    ("find_groups", ("group_by",), "the groups are either found or given; name columns with --features"),
    (
        "find_groups",
        ("score", "class_scores", "direction", "edges", "order", "predicted"),
        "groups are ranked by their own positive rate",
    ),
    ("find_groups", ("treatment",), "uplift needs a score that was made without these rows"),
    ("order", ("edges", "direction", "class_scores"), "the grades are the bands, in the order given"),
    ("previous", ("treatment", "class_scores"), "it compares the ranking of one outcome"),
    (
        "rate",
        ("positives", "negatives", "label", "positive", "count", "weight", "class_scores", "treatment"),
        "the rows are already counts, and the positives are that share of --total",
    ),
    ("id", ("positives", "rate"), "a row of counts stands for many"),
    ("predicted", ("positives", "rate", "group_by", "class_scores", "order"), "it turns a label's one score"),
    ("total", ("negatives",), "one of them is enough"),
    ("class_scores", ("score", "positive"), "each class has its own score, and is positive in turn"),
    ("class_scores", ("base_rate",), "each class has a base rate of its own"),
    ("class_scores", ("amount",), "an amount belongs to the positives of one outcome"),
    ("false_alarm_cost", ("cost", "value"), "price a review by its errors or by its cost and value"),
    ("miss_cost", ("cost", "value"), "price a review by its errors or by its cost and value"),
    ("treatment", ("min_recall", "max_fpr", "min_precision"), "uplift has no confusion matrix"),
    ("treatment", ("class_scores",), "uplift is measured on one outcome"),
    ("treatment", ("base_rate",), "reweighting the classes would distort the difference between the arms"),
    ("treatment", ("amount",), "uplift is measured in responses; give their worth with --value"),
    ("treatment", ("segment", "period"), "those compare responses, not uplift; run each part by itself"),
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
    *("group_by", "previous", "segment", "period", "base_rate", "treatment", "positive"),
    *("value", "false_alarm_cost", "miss_cost", "good_profit", "bad_loss"),
    *("min_recall", "max_fpr", "min_precision", "max_bad_rate"),
)


def check_combination(settings: Settings) -> None:
    for problem in _problems(settings):
        raise InputError(problem)


def _problems(settings: Settings) -> Iterator[str]:
    def given(name: str) -> bool:
        value = getattr(settings, name)
        return bool(value) if isinstance(value, tuple | bool) else value is not None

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
        yield f"{' and '.join(map(flag_of, targets))} are each a target. Give one at a time."
    for name, needed in NEEDS:
        if given(name) and not any(map(given, needed)):
            yield f"{flag_of(name)} needs {' or '.join(map(flag_of, needed))}."
    if (
        settings.amount
        and settings.score
        and not (settings.label or settings.total or settings.negatives or settings.outcomes is not None)
    ):
        for name in filter(given, NEED_A_LABEL):
            yield f"{flag_of(name)} needs --label: with --amount alone, there are no positives."
    if len(settings.label) > 1:
        if len(settings.score) != len(settings.label):
            yield (
                f"Give one --score for each --label, in the same order: {len(settings.label)} labels need "
                "as many."
            )
        for name in filter(given, ("base_rate", "amount", "treatment", "class_scores", "previous")):
            yield f"{flag_of(name)} cannot go with several labels: it belongs to one outcome."
    if (classes := len(settings.class_scores)) * settings.bins > limits.BINS_OF_ALL_CLASSES:
        yield (
            f"--bins {settings.bins} for each of {classes} classes is past the limit of "
            f"{limits.BINS_OF_ALL_CLASSES:,} in all. Give {limits.BINS_OF_ALL_CLASSES // classes} or fewer."
        )
    for code in settings.fail_on:
        if code not in CODES:
            yield (
                f"--fail-on: there is no finding {quoted(code)}.{did_you_mean(code, CODES)} The codes are "
                f"{', '.join(CODES)}."
            )
