"""Reads the --outcomes file, and words the errors for ids that do not match the data's."""

from dataclasses import dataclass, replace

from reportgen.errors import InputError, blaming, listed, quoted
from reportgen.options.file_options import file_options
from reportgen.options.settings import Settings
from reportgen.reading.cells import Cells
from reportgen.reading.cleaning.steps import clean_cells
from reportgen.reading.joining.ids import IdCollector, Ids
from reportgen.reading.opening import Opened, open_source
from reportgen.reading.plan import RequestedColumns
from reportgen.reading.roles.guessing import label_of_outcomes
from reportgen.reading.roles.labels import truth_of
from reportgen.reading.roles.names import column_called
from reportgen.reading.roles.outcomes import classes_of
from reportgen.reading.roles.references import find_value
from reportgen.reading.values.texts import TextColumn
from reportgen.sample import Join

LISTED = "listed"
REMEDY_FOR_REPEATS = "Keep one row for each id, and add up its amounts."


@dataclass(frozen=True)
class OutcomesFile:
    source: Opened
    ids: Ids
    cells: Cells  # the labels and the amount, and the period if the file has one
    labels: dict[str, str]  # for each label, the text of a row that is not listed
    amount: str | None

    @property
    def columns(self) -> list[str]:
        return [*self.labels, *filter(None, [self.amount])]

    @property
    def unlisted_are_negative(self) -> bool:
        return bool(self.labels) and all(self.labels.values())

    def joined(self, matched: int, only_in_data: int, only_in_outcomes: int) -> Join:
        name, sha256 = self.source.name, self.source.sha256()
        return Join(name, sha256, matched, only_in_data, only_in_outcomes, self.unlisted_are_negative)


def read_outcomes_file(data_header: tuple[str, ...], settings: Settings) -> tuple[OutcomesFile, Settings]:
    """Return the outcomes, and the settings with the name of the file's label filled in."""
    names = [name for name in (settings.id, *settings.label, settings.amount) if name is not None]
    with blaming("--outcomes"):
        source = open_source(settings.outcomes, names, file_options(settings, "outcomes"))
        table = source.table
        asked = settings.label or (label_of_outcomes(table, settings) or LISTED,)
        found = [column_called(table.header, name) for name in asked]
        amount, period = (column_called(table.header, name) for name in (settings.amount, settings.period))
        labels = tuple(filter(None, found))
        collector = IdCollector(table, settings.id or "")
        wanted = RequestedColumns(
            labels,
            settings.positive,
            tuple(filter(None, [period])),
            period,
            amount=amount,
            totals=settings.totals,
        )
        cells = clean_cells(table, wanted, extras=[collector])
        unlisted = {name: _unlisted_text(cells.texts[name], cells, settings) for name in labels}
    ids = collector.finish()
    if asked == (LISTED,) and not labels and not (settings.label and column_called(data_header, LISTED)):
        cells.texts[LISTED] = TextColumn(LISTED, cells.rows.in_use.view("int8"), ["", "yes"])
        return OutcomesFile(source, ids, cells, {LISTED: "no"}, amount), replace(
            settings, label=(LISTED,), positive=None
        )
    for name, own in zip(asked, found, strict=True):
        if own is None and (column_called(data_header, name) is None or amount is None):
            raise InputError(
                f"The --outcomes file has no column {quoted(name)}. Its columns are "
                f"{listed(table.header, 20)}. Name one with --label, or leave --label out if that file "
                "lists only the positives.",
                option="label",
                column=name,
            )
    return OutcomesFile(source, ids, cells, unlisted, amount), replace(settings, label=asked)


def _unlisted_text(column: TextColumn, cells: Cells, settings: Settings) -> str:
    """Return the label for a row that the file does not list.

    That is a negative if the file holds only positives, and otherwise it is empty.
    """
    if settings.class_scores:
        return ""
    classes = classes_of(column, settings.positive, cells.rows, settings)
    if column.found(cells.rows.in_use).keys() != classes.positive:
        return ""
    if truth_of(classes.positive_class) is None:
        return f"not {LISTED}"
    return "no" if find_value([classes.positive_class], "yes") else "yes"


def near_miss_error(column: str, in_data: str, in_outcomes: str) -> InputError:
    cause = "their case" if in_data.lower() == in_outcomes.lower() else "leading zeros"
    return InputError(
        f"Some ids in {quoted(column)} would match but for {cause}, such as {quoted(in_data)} in the "
        f"data and {quoted(in_outcomes)} in the --outcomes file. Write the ids the same way in both.",
        option="id",
        column=column,
    )


def no_match_error(column: str, in_data: list[str], in_outcomes: list[str]) -> InputError:
    return InputError(
        f"No id in {quoted(column)} is in both files. The data has ids such as {listed(in_data)}, and the "
        f"--outcomes file such as {listed(in_outcomes)}. Check that --id names the same thing in both.",
        option="id",
        column=column,
    )
