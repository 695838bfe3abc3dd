"""Declares every option once, for the command, Python and settings files.

After a change here, run `python docs/copy_options.py` to update the manual and the signature of `build`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from reportgen import limits
from reportgen.errors import InputError, did_you_mean, quoted
from reportgen.options.parsing import (
    ACTIONS,
    TARGETS,
    Option,
    above_zero,
    at_least_zero,
    bands,
    choice,
    colour,
    comma_separated,
    flag_of,
    for_file,
    level,
    limits_by_check,
    missing_codes,
    number_or_name,
    option,
    path,
    path_or_report,
    path_or_table,
    paths,
    score_edges,
    share,
    switch,
    text,
    texts,
    whole,
)

COLUMNS, TABLES, READING = "Columns", "Tables", "Reading"
GROUPS = "Groups"
DECISION, COMPARING, APPEARANCE, OUTPUT = "Decision", "Comparing", "Wording and appearance", "Output"


@dataclass(frozen=True)
class Settings:
    label: tuple[str, ...] = option(
        COLUMNS,
        texts,
        "COLUMN",
        "The column that holds the outcome. For several outcomes, repeat it with one --score for each.",
        (),
    )
    positive: str | None = option(
        COLUMNS,
        text,
        "VALUE",
        "The label that counts as positive, such as churned. It is not needed for 1/0, true/false or yes/no.",
        accepts="object",
    )
    score: tuple[str, ...] = option(
        COLUMNS,
        texts,
        "COLUMN",
        "The model's score. Repeat it to compare models.",
        (),
    )
    direction: tuple[str, ...] = option(
        COLUMNS,
        texts,
        "high|low",
        "Whether a high or a low score marks a likely positive. To set it for one score alone, write "
        "COLUMN=low.",
        (),
        accepts="Names | Mapping[str, str]",
    )
    group_by: tuple[str, ...] = option(
        COLUMNS,
        comma_separated,
        "A,B",
        "Make a group of each combination of values in these columns, and rank the groups by their positive "
        "rate, amount or uplift.",
        (),
    )
    positives: str | None = option(
        COLUMNS,
        text,
        "COLUMN",
        "The column that counts the positives, in a table with one row for each group or band. Give --total "
        "or --negatives too.",
    )
    total: str | None = option(
        COLUMNS,
        text,
        "COLUMN",
        "The column that counts all cases in each row. Use it with --positives or --rate.",
    )
    negatives: str | None = option(
        COLUMNS, text, "COLUMN", "The column that counts the negatives in each row. Use it with --positives."
    )
    rate: str | None = option(
        COLUMNS, text, "COLUMN", "The column that holds each row's positive rate. Use it with --total."
    )
    rate_unit: str | None = choice(
        COLUMNS, ("share", "percent"), "Whether 0.5 in the --rate column means 50% (share) or 0.5% (percent)."
    )
    count: str | None = option(
        COLUMNS, text, "COLUMN", "The column that says how many identical cases each row stands for."
    )
    weight: str | None = option(
        COLUMNS,
        text,
        "COLUMN",
        "The column that holds each row's sampling weight.",
    )
    predicted: str | None = option(
        COLUMNS,
        text,
        "COLUMN",
        "The column that holds the predicted class, if the score is the model's confidence in that class. "
        "Give 'none' if it is an ordinary score.",
    )
    id: str | None = option(
        COLUMNS,
        text,
        "COLUMN",
        "The column that identifies each row, such as a customer number. An id may repeat only on different "
        "--period dates.",
    )

    bins: int = option(
        TABLES,
        whole(1, limits.BINS),
        "N",
        "Cut the ranking into this many bins of equal size. Ten bins are deciles.",
        10,
    )
    ties: str = choice(
        TABLES,
        ("share", "keep"),
        "When equal scores fall on both sides of a bin's edge, either share those rows between the bins or "
        "keep them in one.",
        "share",
    )
    edges: tuple[float, ...] = option(
        TABLES,
        score_edges,
        "520,540,560",
        "Cut the scores into bands at these values, in place of --bins. A score that equals an edge goes in "
        "the band above it.",
        (),
    )
    order: tuple[str, ...] = option(
        TABLES,
        comma_separated,
        "A,B,C",
        "The grades in the score column, if it holds grades and not numbers. Put first the grade that is "
        "most likely to be positive.",
        (),
        accepts="object",
    )
    max_thresholds: int = option(
        TABLES,
        whole(2, limits.THRESHOLDS),
        "N",
        "Show about this many rows of a longer threshold table. Every row of the data is still counted.",
        1000,
    )

    find_groups: bool = option(
        GROUPS,
        switch,
        "",
        "Search the other columns for groups with a high or low rate, amount or uplift. No score is needed.",
        False,
    )
    features: tuple[str, ...] = option(
        GROUPS,
        comma_separated,
        "A,B",
        "Search only these columns for groups. This turns on --find-groups.",
        (),
    )
    exclude: tuple[str, ...] = option(
        GROUPS, comma_separated, "A,B", "Leave these columns out of the search for groups.", ()
    )
    max_groups: int | None = option(
        GROUPS, whole(2, 150), "N", "Find at most this many groups, up to 150. Default: 32."
    )
    min_group: int | None = option(
        GROUPS,
        whole(1, 10**12),
        "N",
        "The fewest rows that a group may have. With --group-by, smaller groups are merged into one. With "
        "--find-groups, the default is 30.",
    )
    band: tuple[str, ...] = option(
        GROUPS,
        bands,
        "COLUMN[=30,45]",
        "Cut a column of numbers into bands, as in age=30,45. If you give only the column, reportgen picks "
        "the edges. Repeat it for more columns.",
        (),
    )

    sheet: str | None = option(
        READING, text, "NAME", "The sheet that holds the data, in a workbook with several."
    )
    range: str | None = option(
        READING, text, "A4:F14", "The cells that hold the table, including its row of column names."
    )
    header_row: int | None = option(
        READING, whole(1, 10**6), "N", "The number of the row that holds the column names."
    )
    separator: str | None = option(
        READING,
        text,
        "CHAR",
        "The character between the columns of a text file. For a tab, write the word tab.",
    )
    decimal: str | None = choice(
        READING,
        (".", ","),
        "Whether numbers are written with a decimal point (1.5) or a decimal comma (1,5).",
    )
    missing: tuple[float, ...] | None = option(
        READING,
        missing_codes,
        "-999,9999|none",
        "These numbers are codes for no value. A row with such a score is left out. In a feature or a banded "
        "column, each code is a category of its own.",
    )
    encoding: str | None = option(
        READING, text, "NAME", "The encoding of a text file, such as cp1252 or utf-16."
    )
    totals: str | None = choice(
        READING,
        ("drop", "keep"),
        "Whether a row that equals the sum of other rows is a total to drop, or real data to keep.",
    )
    blank_labels: str | None = choice(
        READING,
        ("fill", "keep"),
        "Whether a blank name in a pivot table means the name above it (fill), or is really empty (keep).",
    )
    outcomes: Any = option(
        READING,
        path_or_table,
        "FILE",
        "A second file that holds the label and the amount. Its rows are matched to the data by --id.",
    )
    outcomes_sheet: str | None = for_file("outcomes", sheet)
    outcomes_range: str | None = for_file("outcomes", range)
    outcomes_header_row: int | None = for_file("outcomes", header_row)
    outcomes_separator: str | None = for_file("outcomes", separator)
    outcomes_decimal: str | None = for_file("outcomes", decimal)
    outcomes_encoding: str | None = for_file("outcomes", encoding)
    contacts_sheet: str | None = for_file("contacts", sheet)
    contacts_range: str | None = for_file("contacts", range)
    contacts_header_row: int | None = for_file("contacts", header_row)
    contacts_separator: str | None = for_file("contacts", separator)
    contacts_decimal: str | None = for_file("contacts", decimal)
    contacts_encoding: str | None = for_file("contacts", encoding)
    date_format: str | None = option(
        READING, text, "FORMAT", "How the dates are written, such as %d/%m/%Y for 31/01/2026."
    )
    query: str | None = option(
        READING, text, "SQL", "Report on the result of this DuckDB query, in place of a file."
    )
    engine: str | None = choice(
        READING,
        ("memory", "duckdb"),
        "Count the rows in memory, or let DuckDB count a file that is too big for that. Folders, patterns "
        "and --query always use DuckDB.",
    )

    action: str = choice(
        DECISION,
        ACTIONS,
        "What you do with the ranking: contact the top rows, review them, or decline them and approve the "
        "rest. If you leave it out, the prices that you give decide it.",
        "contact",
    )
    cost: float | None = option(DECISION, at_least_zero, "MONEY", "What it costs to contact one row.")
    value: float | None = option(DECISION, at_least_zero, "MONEY", "What one response is worth.")
    false_alarm_cost: float | None = option(
        DECISION,
        at_least_zero,
        "MONEY",
        "What it costs to review a case that turns out to be fine. This turns on --action review.",
    )
    miss_cost: float | None = option(
        DECISION,
        at_least_zero,
        "MONEY",
        "What it costs to miss a positive, such as a fraud that is not reviewed.",
    )
    good_profit: float | None = option(
        DECISION,
        at_least_zero,
        "MONEY",
        "The profit on a good case that you approve, such as a loan that is repaid. This turns on --action "
        "approve.",
    )
    bad_loss: float | None = option(
        DECISION,
        at_least_zero,
        "MONEY",
        "The loss on a bad case that you approve, such as a loan that defaults.",
    )
    min_recall: float | None = option(
        DECISION, level, "SHARE", "Choose a cutoff that reaches at least this share of the positives."
    )
    max_fpr: float | None = option(
        DECISION,
        level,
        "SHARE",
        "Choose a cutoff that selects at most this share of the negatives (the false positive rate).",
    )
    min_precision: float | None = option(
        DECISION,
        level,
        "SHARE",
        "Choose a cutoff at which at least this share of the selected rows are positive.",
    )
    max_bad_rate: float | None = option(
        DECISION, level, "SHARE", "Choose a cutoff at which at most this share of the approved rows are bad."
    )
    threshold: float | None = option(
        DECISION,
        number_or_name,
        "SCORE",
        "Use this score or grade as the cutoff, such as the one that you use today. It applies to --model, "
        "or else to the first score. Other scores are cut at the same share of the rows.",
    )
    budget: float | None = option(
        DECISION, at_least_zero, "MONEY", "The most that you can spend on contacts. It needs --cost."
    )
    capacity: int | None = option(
        DECISION, whole(0, 10**15), "N", "The most rows that you can contact, review or decline."
    )
    population: float | None = option(
        DECISION,
        above_zero,
        "N",
        "The number of rows that you will act on, if the data is only a sample of them. Contacts and money "
        "are scaled to it.",
    )
    base_rate: float | None = option(
        DECISION,
        share(all_allowed=False),
        "SHARE",
        "The share of positives in real life, if the data was sampled to hold more or fewer. The figures "
        "are adjusted to it.",
    )
    depth: float | None = option(
        DECISION,
        share(all_allowed=True),
        "SHARE",
        "The share of the rows to try contacting or reviewing, if not the top 10%. With --action approve, "
        "it is the share approved: 80% approves the safest 80%.",
    )
    amount: str | None = option(
        DECISION,
        text,
        "COLUMN",
        "The column that holds each row's revenue or loss. The report then measures gain in money.",
    )
    model: str | None = option(
        DECISION,
        text,
        "NAME",
        "The score that the cutoff is based on, if not the best one. With --class-scores, it is the class, "
        "if not the first.",
        accepts="object",
    )
    contacts: Any = option(
        DECISION,
        path_or_table,
        "FILE",
        "A file of new rows to apply the cutoff to. The selected rows are written to OUT-contacts.csv.",
    )
    hold_back: float | None = option(
        DECISION,
        share(all_allowed=False),
        "SHARE",
        "Set this share of the selected --contacts rows aside at random, as a control group in "
        "OUT-control.csv. The control group uses up no budget or capacity.",
    )

    split: str | None = option(
        COMPARING,
        text,
        "COLUMN",
        "The column that says whether each row was used for training or held out for testing.",
    )
    holdout: str | None = option(
        COMPARING,
        text,
        "VALUE",
        "The value of the --split column that marks the rows to judge the model on, if several could.",
        accepts="object",
    )
    segment: str | None = option(
        COMPARING, text, "COLUMN", "Compare the values of this column, such as regions."
    )
    period: str | None = option(
        COMPARING,
        text,
        "COLUMN",
        "Check the model over this column's dates or periods.",
    )
    period_unit: str = choice(
        COMPARING,
        ("day", "week", "month", "quarter", "year"),
        "The length of the periods that dates are grouped into.",
        "month",
    )
    reference: tuple[str, ...] = option(
        COMPARING,
        texts,
        "VALUE",
        "The period that the others are compared with, or the value of the --split column that marks the "
        "training rows.",
        (),
        accepts="object",
    )
    watch: tuple[str, ...] = option(
        COMPARING,
        comma_separated,
        "A,B",
        "Check whether the values in these columns change from one period or split to another.",
        (),
    )
    previous: Any = option(
        COMPARING,
        path_or_report,
        "FILE",
        "Compare the results with those in this workbook from an earlier report.",
    )
    amber: tuple[tuple[str, float], ...] = option(
        COMPARING,
        limits_by_check,
        "CHECK=LIMIT,...",
        "How large a change turns a check amber, such as rate_shift=30%.",
        (),
    )
    red: tuple[tuple[str, float], ...] = option(
        COMPARING,
        limits_by_check,
        "CHECK=LIMIT,...",
        "How large a change turns a check red, such as rate_shift=60%.",
        (),
    )
    class_scores: tuple[str, ...] = option(
        COMPARING,
        comma_separated,
        "A,B,C",
        "The score columns of a model with several classes, one for each class. If a column is not named "
        "after its class, write CLASS=COLUMN.",
        (),
    )
    treatment: str | None = option(
        COMPARING,
        text,
        "COLUMN",
        "The column that says who was treated in an experiment. The report then measures uplift, which is "
        "the extra response that the treatment causes.",
    )
    treated: str | None = option(
        COMPARING,
        text,
        "VALUE",
        "The value of the --treatment column that marks the treated rows.",
        accepts="object",
    )
    control: str | None = option(
        COMPARING,
        text,
        "VALUE",
        "The value of the --treatment column that marks the control group.",
        accepts="object",
    )

    title: str | None = option(APPEARANCE, text, "TEXT", "The report's title.")
    currency: str = option(
        APPEARANCE, text, "SIGN", "The sign or code to put before amounts of money, such as $ or EUR.", ""
    )
    row_noun: str = option(
        APPEARANCE, text, "PLURAL", "What the report calls the rows, such as customers.", "rows"
    )
    positive_noun: str = option(
        APPEARANCE, text, "PLURAL", "What the report calls the positives, such as responders.", "positives"
    )
    accent: str = option(APPEARANCE, colour, "#RRGGBB", "The main colour of the report.", "#1F5FA8")
    logo: Path | None = option(APPEARANCE, path, "FILE", "A PNG or JPEG logo to show in the report.")
    templates: Path | None = option(
        APPEARANCE, path, "DIR", "A folder of Jinja2 templates to use in place of the built-in ones."
    )

    out: Path | None = option(
        OUTPUT,
        path,
        "OUT",
        "Name the files OUT.xlsx and OUT.html. By default they are named after the data's file.",
    )
    force: bool = option(
        OUTPUT,
        switch,
        "",
        "Replace existing files even if reportgen did not write them, or if someone has saved them since.",
        False,
    )
    slides: bool = option(
        OUTPUT, switch, "", "Also write OUT.pptx, a few slides with charts that you can edit.", False
    )
    email: bool = option(
        OUTPUT,
        switch,
        "",
        "Also write OUT.eml, a draft email with the report attached. Nothing is sent.",
        False,
    )
    to: tuple[str, ...] = option(
        OUTPUT, texts, "ADDRESS", "Address the draft email to this person. Repeat it for more people.", ()
    )
    settings: tuple[Path, ...] = option(
        OUTPUT,
        paths,
        "FILE",
        "Take options from a TOML file, or from the input cells of a report's workbook. If you give several "
        "files, the last one wins.",
        (),
    )
    fail_on: tuple[str, ...] = option(
        OUTPUT,
        comma_separated,
        "CODE",
        "Exit with status 1 if the report has a warning or note with this code, such as score_shift.",
        (),
    )
    json: bool = option(OUTPUT, switch, "", "Print the report as JSON in place of the summary.", False)
    quiet: bool = option(OUTPUT, switch, "", "Do not print the summary, warnings or progress.", False)

    # No option: the default number of bins gives way to a table's own bands, and a given one does not.
    bins_are_given: bool = False
    # No option: these columns say who has an amount, as the guessed label does, so they cannot be features.
    other_outcomes: tuple[str, ...] = ()

    @property
    def compares_every_arm(self) -> bool:
        """Return whether each arm is compared with the control, since no one arm and no ranking is named."""
        narrowed = self.treated or self.score or self.group_by or self.find_groups or self.segment
        return self.control is not None and not narrowed

    @property
    def segment_column(self) -> str | None:
        """Return the column whose values are counted apart: the segments, or else the arms to compare."""
        return self.treatment if self.compares_every_arm else self.segment

    @property
    def is_labelled(self) -> bool:
        return bool(self.label or self.positives)


OPTIONS: dict[str, Option] = {
    each.name: each.metadata["option"] for each in fields(Settings) if each.metadata
}

# The options that a workbook shows as input cells, and those cells' defined names. Returned workbooks are
# read by these names, so a new name needs a new format.
INPUT_CELLS = {
    "cost": "cost_per_contact",
    "value": "value_per_response",
    "false_alarm_cost": "cost_per_false_alarm",
    "miss_cost": "miss_cost",
    "good_profit": "good_profit",
    "bad_loss": "bad_loss",
    **{target: target for target in TARGETS},
    "budget": "budget",
    "capacity": "capacity",
    "population": "population",
    "base_rate": "population_base_rate",
    "depth": "chosen_depth",
    "model": "chosen_model",
}


def parse_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Check each option on its own. None stands for an option that was not given."""
    parsed = {}
    for key, raw in given.items():
        name = key.replace("-", "_")
        if name not in OPTIONS:
            raise InputError(f"There is no option {quoted(key)}.{did_you_mean(name, OPTIONS)}")
        if raw is None:
            continue
        try:
            parsed[name] = OPTIONS[name].parse(raw)
        except ValueError as wanted:
            raise InputError(f"{flag_of(name)} needs {wanted}, not {quoted(raw)}.") from None
    return parsed | {"find_groups": True} if parsed.get("features") else parsed
