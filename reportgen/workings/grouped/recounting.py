"""Puts the counts that were edited in a returned workbook in place of the data's own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.counting.group_counts import sums_by_split
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.errors import InputError, listed, quoted
from reportgen.formulas.text import plain
from reportgen.options.declaring import flag_of
from reportgen.options.named_cells import fingerprint_of
from reportgen.options.settings import Settings
from reportgen.sample import Dataset, EditedCounts, Groups, Sample, TypedCounts

Key = tuple[str, ...]
# With these, figures rest on single rows, which edited totals say nothing about.
NEED_ROWS = ("find_groups", "band", "min_group", "weight", "amount", "segment", "period", "watch")
NEED_NAMES = ("contacts", "previous")  # these match other rows to the groups by the data's own names


def recounted(data: Dataset, typed: TypedCounts, settings: Settings) -> Dataset:
    def refused(reason: str) -> InputError:
        message = f"In {quoted(typed.name)}, the counts on Groups were edited, but {reason}"
        return InputError(message, option="settings")

    if option := next((name for name in NEED_ROWS if getattr(settings, name)), None):
        raise refused(
            f"{flag_of(option)} needs the rows themselves. Change the data instead, or put the counts back."
        )
    groups = data.sample.groups
    assert groups is not None
    splits, counted = _counts_of(data, groups)
    shown = {tuple(plain(value).strip() for value in key): key for key in groups.keys}
    as_run = [[*names, *counts] for names, counts in zip(shown, counted.tolist(), strict=False)]
    if len(shown) < len(groups.keys) or fingerprint_of(as_run) != typed.as_run:
        raise refused("it was made from other data or other groups. Give the same again, or put them back.")

    try:
        edited = _by_name(typed.rows, len(groups.columns), counted.shape[1])
    except ValueError as fault:
        raise refused(str(fault)) from None
    missing = [", ".join(names) for names in shown if names not in edited]
    if missing and (option := next((name for name in NEED_NAMES if getattr(settings, name)), None)):
        raise refused(
            f"{listed(missing)} is no longer there, and {flag_of(option)} finds each group by its name. "
            "Put the name back, with counts of 0 if you want to drop the group."
        )
    kept = [names for names in shown if names in edited]
    new = [names for names in edited if names not in shown]
    counts = np.array([edited[names] for names in (*kept, *new)])
    if not np.all(counts.sum(axis=0)):
        raise refused("they no longer hold both positives and negatives.")
    before = counted[[names in edited for names in shown]]
    # A renamed group is both missing and new, and counts as one that was changed.
    changed = len(missing) + int(np.any(~np.isclose(counts[: len(kept)], before, 1e-9, 0), axis=1).sum())
    edits = EditedCounts(typed.name, changed, max(len(new) - len(missing), 0), typed.as_run)
    groups = replace(groups, keys=(*(shown[names] for names in kept), *new))
    sample = _sample_of(counts, groups, data.sample, splits)
    return replace(data, sample=sample, origin=replace(data.origin, edited_counts=edits))


def _counts_of(data: Dataset, groups: Groups) -> tuple[list[str | None], np.ndarray]:
    """Return a row for each group, with positives and negatives for each split, as on the sheet."""
    by_split = sums_by_split(data.sample, groups.codes, len(groups.keys))
    splits = sorted(by_split, key=lambda split: split != data.roles.training)
    return splits, np.transpose(
        [by_split[split][each] for split in splits for each in (POSITIVES, NEGATIVES)]
    )


def _by_name(rows: Sequence[Sequence[Any]], labels: int, counts: int) -> dict[Key, list[float]]:
    named: dict[Key, list[float]] = {}
    seen = set()
    for row in rows:
        names = tuple("" if each is None else str(each).strip() for each in row[:labels])
        numbers = [0 if each is None else each for each in row[labels:]]
        if not any(names) and not any(numbers):
            continue
        group = quoted(", ".join(names))
        if not all(names):
            raise ValueError(f"the group {group} lacks a name. Fill in each of its shaded cells.")
        if len(numbers) != counts:
            raise ValueError("a column was added or deleted there. Undo that.")
        if not all(type(each) in (int, float) and each >= 0 and each % 1 == 0 for each in numbers):
            raise ValueError(f"those of {group} are not all whole numbers of 0 or more.")
        if (folded := tuple(name.casefold() for name in names)) in seen:
            raise ValueError(f"the group {group} stands there twice. Add its counts up in one row.")
        seen.add(folded)
        named[names] = list(map(float, numbers))
    return named


def _sample_of(counts: np.ndarray, groups: Groups, read: Sample, splits: Sequence[str | None]) -> Sample:
    """Return a sample that has a row for each count other than 0."""
    group, column = np.nonzero(counts)
    split = None
    if read.split is not None:
        codes = np.array([read.split.values.index(str(each)) for each in splits])
        split = replace(read.split, codes=codes[column // 2])
    return Sample((), (column % 2 == 0,), replace(groups, codes=group), counts[group, column], split=split)
