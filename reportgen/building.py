"""Defines `build`, with each option spelt out so that an editor can complete it.

Defaults, checks and help are in `options/settings.py` alone. Here None means that an option was not given.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from reportgen.api import Report
from reportgen.earlier import UnsavedWorkbook
from reportgen.errors import InputError
from reportgen.options.keywords import in_python_words, with_keywords
from reportgen.options.settings import OPTIONS, Settings
from reportgen.outputs import files
from reportgen.pipeline import settings_from
from reportgen.reading.column_arrays import with_arrays_as_columns

Names = str | Sequence[str]
Column = str | ArrayLike  # a column's name, or its values
Columns = Names | ArrayLike | Sequence[Column] | Mapping[Any, Column]
File = str | os.PathLike[str]
Share = float | str  # 0.1 or "10%"


def build(
    data: Any = None,
    *,
    label: Columns | None = None,
    positive: object = None,
    pos_label: object = None,
    score: Columns | None = None,
    direction: Names | Mapping[str, str] | None = None,
    group_by: Columns | None = None,
    positives: Column | None = None,
    total: Column | None = None,
    negatives: Column | None = None,
    rate: Column | None = None,
    rate_unit: Literal["share", "percent"] | None = None,
    count: Column | None = None,
    weight: Column | None = None,
    sample_weight: Column | None = None,
    predicted: Column | None = None,
    id: Column | None = None,
    bins: int | None = None,
    ties: Literal["share", "keep"] | None = None,
    edges: str | Sequence[float] | None = None,
    order: object = None,
    max_thresholds: int | None = None,
    find_groups: bool | None = None,
    features: Columns | None = None,
    exclude: Names | None = None,
    max_groups: int | None = None,
    min_group: int | None = None,
    band: Names | Mapping[str, Sequence[float] | None] | None = None,
    sheet: str | None = None,
    range: str | None = None,
    header_row: int | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    missing: str | float | Sequence[float] | None = None,
    encoding: str | None = None,
    totals: Literal["drop", "keep"] | None = None,
    blank_labels: Literal["fill", "keep"] | None = None,
    outcomes: Any = None,
    outcomes_sheet: str | None = None,
    outcomes_range: str | None = None,
    outcomes_header_row: int | None = None,
    outcomes_separator: str | None = None,
    outcomes_decimal: Literal[".", ","] | None = None,
    outcomes_encoding: str | None = None,
    contacts_sheet: str | None = None,
    contacts_range: str | None = None,
    contacts_header_row: int | None = None,
    contacts_separator: str | None = None,
    contacts_decimal: Literal[".", ","] | None = None,
    contacts_encoding: str | None = None,
    date_format: str | None = None,
    query: str | None = None,
    engine: Literal["memory", "duckdb"] | None = None,
    action: Literal["contact", "review", "approve"] | None = None,
    cost: float | None = None,
    value: float | None = None,
    false_alarm_cost: float | None = None,
    miss_cost: float | None = None,
    good_profit: float | None = None,
    bad_loss: float | None = None,
    min_recall: Share | None = None,
    max_fpr: Share | None = None,
    min_precision: Share | None = None,
    max_bad_rate: Share | None = None,
    threshold: float | str | None = None,
    budget: float | None = None,
    capacity: int | None = None,
    population: float | None = None,
    base_rate: Share | None = None,
    depth: Share | None = None,
    amount: Column | None = None,
    model: object = None,
    contacts: Any = None,
    hold_back: Share | None = None,
    split: Column | None = None,
    holdout: object = None,
    segment: Column | None = None,
    period: Column | None = None,
    period_unit: Literal["day", "week", "month", "quarter", "year"] | None = None,
    reference: object = None,
    watch: Columns | None = None,
    previous: File | Report | None = None,
    amber: str | Mapping[str, float] | None = None,
    red: str | Mapping[str, float] | None = None,
    class_scores: Columns | None = None,
    treatment: Column | None = None,
    treated: object = None,
    control: object = None,
    title: str | None = None,
    currency: str | None = None,
    row_noun: str | None = None,
    positive_noun: str | None = None,
    accent: str | None = None,
    logo: File | None = None,
    templates: File | None = None,
    out: File | None = None,
    force: bool | None = None,
    slides: bool | None = None,
    email: bool | None = None,
    to: Names | None = None,
    settings: File | Sequence[File] | None = None,
    fail_on: Names | None = None,
    json: bool | None = None,
    quiet: bool | None = None,
    **others: Any,  # so that a misspelt option gets the nearest name
) -> Report:
    """Work out a report. Nothing is written until it is asked for.

    `data` is a path, a pandas, Polars or Arrow frame, a dict of columns, a DuckDB relation or a Spark
    DataFrame. The options are the command's, as keywords. Bad input raises `InputError`.

    >>> leaves = {"node": ["a", "b"], "events": [30, 10], "cases": [50, 150]}
    >>> report = build(leaves, group_by=["node"], positives="events", total="cases", cost=1, value=5)
    >>> report.headline
    'Contact the top one of the 2 groups (50 of 200 rows) to reach 75% of positives, for a profit of 100.'
    >>> report.tables["thresholds"]["tp"].tolist()
    [30.0, 40.0]

    An option that names a column also takes the column's values, and then `data` may be left out:

    >>> scores = {"old": [0.9, 0.8, 0.3, 0.1], "new": [0.9, 0.2, 0.7, 0.1]}
    >>> report = build(label=["a", "b", "a", "b"], score=scores, pos_label="a")
    >>> report.tables["summary"]["auc"].tolist()
    [0.75, 1.0]

    `pos_label` and `sample_weight` are scikit-learn's names for `positive` and `weight`.
    """
    options = {name: given for name, given in locals().items() if name in OPTIONS} | others
    if pos_label is not None:
        options["positive"] = pos_label
    if sample_weight is not None:
        if weight is not None:
            raise InputError("weight= and sample_weight= mean the same. Give one of them.", option="weight")
        options["weight"] = sample_weight
    if isinstance(previous, Report):
        options["previous"] = UnsavedWorkbook("the earlier report", files.workbook(previous.description))
    with in_python_words():
        if data is not None or not isinstance(label, str):
            data, options = with_arrays_as_columns(data, options)
        if data is None and not query:
            raise InputError(
                "build has no data. Pass a file or a DataFrame, as in build('scores.csv'), or pass two "
                "arrays, as in build(label=y_true, score=y_score)."
            )
        return Report(data, settings_from(options))


def _option_help(name: str) -> str:
    default = f" Default: {getattr(Settings, name)!r}." if getattr(Settings, name) else ""
    return f"{name}: {with_keywords(OPTIONS[name].help)}{default}"


build.__doc__ = "\n    ".join([build.__doc__ or "", "Options", "-------", *map(_option_help, OPTIONS)])
