"""Finds the columns that the options name, however the data spells them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from reportgen import limits
from reportgen.errors import InputError, did_you_mean, listed, quoted
from reportgen.options.declaring import flag_of
from reportgen.options.settings import Settings
from reportgen.reading.values.spelling import fold, tidy

NOT_PREDICTED = "none"  # for --predicted, where the score is what it seems
_SEVERAL_COLUMNS = ("label", "score", "group_by")
_ONE_COLUMN = (
    *("positives", "total", "negatives", "rate", "count", "weight", "amount", "predicted", "id"),
    *("split", "segment", "period", "treatment"),
)


def find_column(header: Sequence[str], name: str, flag: str) -> int:
    """Return a column's position. An exact match wins over one in another case or Unicode form."""
    for form in (tidy, fold):
        wanted = form(name)
        places = [place for place, title in enumerate(header) if form(title) == wanted]
        if len(places) == 1:
            return places[0]
        if places:
            raise InputError(
                f"The column {quoted(name)} appears more than once, as columns {places[0] + 1} and "
                f"{places[1] + 1}. Rename or remove one of them.",
                column=name,
            )
    titles = [tidy(title) for title in header if tidy(title)]
    raise InputError(
        f"There is no column {quoted(name)} for {flag}.{did_you_mean(name, titles)} "
        f"The columns are {listed(titles, 20)}.",
        column=name,
    )


def column_called(header: Sequence[str], name: str | None) -> str | None:
    """Return the name as the header spells it, or None if there is no such column."""
    if name is None or fold(name) not in map(fold, header):
        return None
    return tidy(header[find_column(header, name, "the report")])


def class_and_column(entry: str, header: Sequence[str] = ()) -> tuple[str, str]:
    """Split a --class-scores entry, which is `CLASS=COLUMN` or a column named after its class."""
    if "=" not in entry or fold(entry) in map(fold, header):
        return entry, entry
    name, _, column = entry.rpartition("=")
    return name.strip(), column.strip()


def named_columns(settings: Settings) -> list[str]:
    several = [name for option in _SEVERAL_COLUMNS for name in getattr(settings, option)]
    single = [name for option in _ONE_COLUMN if (name := getattr(settings, option)) is not None]
    single = [name for name in single if name != settings.predicted or name != NOT_PREDICTED]
    return several + single + [class_and_column(entry)[1] for entry in settings.class_scores]


def check_column_counts(settings: Settings) -> None:
    for option, most in (
        ("score", limits.MODELS),
        ("class_scores", limits.CLASSES),
        ("group_by", limits.GROUP_COLUMNS),
    ):
        if (given := len(getattr(settings, option))) > most:
            raise InputError(
                f"{flag_of(option)} names {given:,} columns, and the limit is {most}. Name fewer."
            )


def respell(settings: Settings, header: Sequence[str]) -> Settings:
    """Return the settings with every column name spelt as it is in the header."""

    def spelt(name: str, option: str) -> str:
        return tidy(header[find_column(header, name, flag_of(option))])

    changes: dict[str, Any] = {
        option: tuple(spelt(name, option) for name in getattr(settings, option))
        for option in _SEVERAL_COLUMNS
    }
    for option in _ONE_COLUMN:
        if (name := getattr(settings, option)) is not None and (option, name) != ("predicted", NOT_PREDICTED):
            changes[option] = spelt(name, option)
    classes = [class_and_column(entry, header) for entry in settings.class_scores]
    changes["class_scores"] = tuple(
        ("" if name == column else f"{name}=") + spelt(column, "class_scores") for name, column in classes
    )
    _refuse_repeats([fold(name) for name, _ in classes], "--class-scores")
    _refuse_repeats(changes["group_by"], "--group-by")
    ranked = "label" if len(settings.label) > 1 else "score"
    _refuse_repeats(changes[ranked], flag_of(ranked))
    for label in changes["label"]:
        if label in changes["score"] or label in changes["group_by"]:
            raise InputError(
                f"The column {quoted(label)} is both the label and what ranks the rows, so it would "
                "predict itself. Name two different columns.",
                option="label",
                column=label,
            )
    shown = [*changes["label"], *changes["score"], *changes["group_by"], *settings.watch, *settings.features]
    shown += [changes.get(option, "") for option in _ONE_COLUMN if option != "id"]
    if settings.id is not None and fold(settings.id) in map(fold, shown):
        raise InputError(
            f"The column {quoted(settings.id)} is the --id, and ids never appear in a report. "
            "Do not use it for any other option.",
            column=changes["id"],
        )
    return replace(settings, **changes)


def _refuse_repeats(names: Sequence[str], flag: str) -> None:
    for place, name in enumerate(names):
        if name in names[:place]:
            raise InputError(f"{flag} names {quoted(name)} twice. Name it once.")


def resolve_directions(given: Sequence[str], models: Sequence[tuple[str, str]]) -> list[str | None]:
    """Return the direction of each (name, score column). `COLUMN=low` wins over a plain `high`.

    >>> resolve_directions(["high", "B=low"], [("a", "a"), ("b", "b")])
    ['high', 'low']
    """
    chosen: dict[int | None, str] = {}
    for entry in given:
        target, equals, word = entry.rpartition("=")
        direction = fold(word)
        if direction not in ("high", "low"):
            raise InputError(f"--direction needs high, low or COLUMN=low, not {quoted(entry)}.")
        places: list[int | None] = [None]
        if equals:
            places = [place for place, model in enumerate(models) if target.strip() in model] or [
                place for place, model in enumerate(models) if fold(target) in map(fold, model)
            ]
        if not places:
            columns = [column for _, column in models]
            known = f" The scores are {listed(columns)}." if columns else ""
            raise InputError(f"--direction names {quoted(target)}, which is not a score column.{known}")
        for place in places:
            if chosen.setdefault(place, direction) != direction:
                raise InputError(
                    "--direction says both high and low. Give one, or write COLUMN=low for one score."
                )
    return [chosen.get(place, chosen.get(None)) for place in range(len(models))]
