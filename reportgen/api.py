"""Defines `build` and the report that it returns."""

import json
import math
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, overload

from numpy.typing import ArrayLike

from reportgen.errors import InputError, did_you_mean, listed, quoted, require_extra
from reportgen.options.combinations import in_python_words, with_keywords
from reportgen.options.parsing import UnsavedWorkbook
from reportgen.options.settings import OPTIONS, Settings
from reportgen.outputs import saving
from reportgen.outputs.saving import COMPANIONS, Destination, FileHashes, input_paths, stale_notice, stem_of
from reportgen.outputs.terminal import summary_text
from reportgen.pipeline import build_from, settings_from
from reportgen.reading.column_arrays import with_arrays_as_columns
from reportgen.report.blocks import public_tables
from reportgen.report.description import Finding, charts_by_name

# Defines the report that `build` returns, and that the command prints and saves.

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


Target = str | os.PathLike[str] | BinaryIO


class Report:
    """Holds a finished report's tables and findings, and saves the files that show them."""

    def __init__(
        self, data: Any, settings: Settings, progress: Callable[[float], None] | None = None
    ) -> None:
        if settings.slides:
            require_extra("slides", "--slides")
        built = build_from(data, settings, progress)
        self.description = built.description
        self._settings = built.study.settings
        self._lead_keys = built.study.lead.keys if built.study.has_ranking else {}
        self._inputs = input_paths(data, settings)
        self._named_after = data if isinstance(data, str | os.PathLike) else None
        self.contacts = built.contacts
        """This holds the contact list's files, message and counts, or None without `contacts`."""

    @property
    def headline(self) -> str:
        """Return the answer in one sentence."""
        return self.description.headline

    @property
    def findings(self) -> list[Finding]:
        """Return the warnings and notes, most important first. Each has a `code`, a `level` and a `text`."""
        return list(self.description.findings)

    @property
    def input(self) -> dict[str, Any]:
        """Return the source's name and hash, and how many rows were read, used and left out."""
        return dict(self.description.input)

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """Return every table by name, such as `summary`, `bins`, `thresholds` and `decision`."""
        import pandas as pd

        return {
            name: pd.DataFrame(rows)
            for name, rows in public_tables(self.description.records, float("nan")).items()
        }

    @property
    def metrics(self) -> dict[str, float]:
        """Return the figures in `summary` and `decision` for the ranking that the report decides with.

        Figures that do not apply are left out. Where both tables have a name, it is the one in `summary`.
        """
        figures: dict[str, float] = {}
        for table in ("summary", "decision"):
            records = [each for each in self.description.records if each.table == table]
            own = [each for each in records if each.keys == self._lead_keys]
            for row in public_tables(own, math.nan).get(table, []):
                for name, value in row.items():
                    if type(value) in (int, float) and math.isfinite(value):
                        figures.setdefault(name, float(value))
        return figures

    @property
    def charts(self) -> list[str]:
        """Return the names of the charts that `plot` can draw, such as "gain" and "roc"."""
        return list(charts_by_name(self.description))

    def plot(self, name: str = "gain", ax: "Axes | None" = None) -> "Axes":
        """Draw one of the report's `charts` on a Matplotlib Axes, or on a new figure, and return the Axes."""
        from reportgen.outputs.pictures import plot_chart

        charts = charts_by_name(self.description)
        if name not in charts:
            raise InputError(
                f"This report has no chart named {quoted(name)}.{did_you_mean(str(name), charts)} "
                f"Its charts are {listed(list(charts), 40)}."
            )
        return plot_chart(charts[name], ax)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints, as plain Python values."""
        contacts = (
            {"contacts": {"message": self.contacts.message, **self.contacts.counts}} if self.contacts else {}
        )
        return {
            "headline": self.headline,
            "tables": public_tables(self.description.records, None),
            "findings": [asdict(finding) for finding in self.findings],
            "input": self.input,
            **contacts,
        }

    def to_json(self) -> str:
        """Return what `--json` prints, as text."""
        return json.dumps(self.to_dict(), allow_nan=False)

    @in_python_words()
    def to_excel(self, target: "Target | pd.ExcelWriter[Any]", *, force: bool = False) -> None:
        """Write the workbook to a path or a binary file, or add its sheets to a pandas ExcelWriter.

        An existing file is replaced only if reportgen wrote it and nobody has changed it, or if `force` is
        set.
        """
        if _is_open_workbook(target):
            from reportgen.outputs.excel.open_workbook import add_to_open_workbook

            add_to_open_workbook(target, self.description)
        else:
            self._write(target, lambda _: saving.workbook(self.description), force)

    @overload
    def to_html(self, target: None = None) -> str: ...

    @overload
    def to_html(self, target: Target, *, force: bool = False) -> None: ...

    @in_python_words()
    def to_html(self, target: Target | None = None, *, force: bool = False) -> str | None:
        """Write the page to a path or a binary file. With no target, return it as text.

        A notebook shows that text as the page itself.
        """
        if target is None:
            from reportgen.outputs.notebook import PageText

            return PageText(saving.page(self.description, ()).decode())
        self._write(target, lambda hashes: saving.page(self.description, hashes), force)
        return None

    @in_python_words()
    def save(
        self,
        out: str | os.PathLike[str] | None = None,
        *,
        force: bool = False,
        tell: Callable[[str], object] = warnings.warn,
    ) -> list[Path]:
        """Write the workbook and the page, and any email draft, slides or contact list. Return their paths.

        Files that an earlier run saved under this name, and that this run does not replace, are removed, or
        renamed if someone could miss them. `tell` is called with a sentence about each.
        """
        _refuse_open_workbook(out)
        place = self._settings.out if out is None else Path(out).expanduser()
        destination = self._destination(stem_of(self._named_after, place), force)
        lists = self.contacts.files if self.contacts else {}
        with destination.lock():
            written = saving.every_file(self.description, self._settings, destination, lists)
            moved = destination.save_all(written)
        for stale in moved.items():
            tell(stale_notice(*stale))
        return list(map(destination.path, written))

    def _destination(self, stem: Path, force: bool) -> Destination:
        return Destination(stem, self._inputs, force or self._settings.force)

    def _write(self, target: Target, content: Callable[[FileHashes], bytes], force: bool) -> None:
        _refuse_open_workbook(target)
        if isinstance(target, str | os.PathLike):
            path = Path(target).expanduser()
            destination = self._destination(path.parent / path.stem, force)
            with destination.lock():
                destination.save_one(path.suffix, content(destination.hashes_for(COMPANIONS)))
        else:
            target.write(content(()))

    def __repr__(self) -> str:
        return summary_text(self.description)

    @in_python_words()
    def _repr_html_(self) -> str:
        from reportgen.outputs.notebook import summary_html

        return summary_html(self.description)


def _is_open_workbook(target: object) -> bool:
    return hasattr(type(target), "book") or hasattr(target, "worksheets")


def _refuse_open_workbook(target: object) -> None:
    """Refuse a pandas ExcelWriter. It passes for a path, and writing there would lose its other sheets."""
    if _is_open_workbook(target):
        raise InputError(
            "Only to_excel can write to an ExcelWriter or another open workbook. Call "
            "report.to_excel(writer), or give a path here."
        )


# Defines `build`, with each option spelt out so that an editor can complete it.
# Defaults, checks and help are in `options/settings.py` alone. Here None means that an option was not
# given.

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
    'Contact the top group (50 of 200 rows) to reach 75% of positives, for a profit of 100.'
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
        options["previous"] = UnsavedWorkbook("the earlier report", saving.workbook(previous.description))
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
