"""Guesses the label and the score when the options do not name them, and asks if several columns fit."""

import re
from dataclasses import replace
from itertools import permutations

import polars as pl

from reportgen.errors import InputError, listed, quoted
from reportgen.options.settings import Settings
from reportgen.reading.formats.header import looks_like_value
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.roles.bands import BAND_NAME, MOST_BANDS
from reportgen.reading.roles.names import named_columns
from reportgen.reading.roles.profiles import (
    LABEL_NAME,
    SCORE_NAME,
    Profile,
    has_identifier_name,
    is_counter,
    profile_columns,
)
from reportgen.reading.values.spelling import fold, tidy

_TOTAL_NAME = re.compile(r"^n$|total|count|cases|size|rows|all|customers|obs")
_ONLY_A_LABEL_NAME = re.compile(r"y(_true)?|label|target|outcome|class")


def infer_columns(table: RawTable, settings: Settings) -> Settings:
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


def _possible_labels(columns: list[Profile], positive: str | None) -> list[str]:
    """Return the columns that could be the label.

    If none holds a yes and a no, return those that come close, so that the error says what is wrong with
    them.
    """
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
