"""Every option, declared once for the command, Python and settings files.

After a change here, run `python docs/copy_options.py` to update the manual and the signature of `build`.
"""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from reportgen import limits
from reportgen.errors import InputError, did_you_mean, quoted
from reportgen.frozen import frozen
from reportgen.options.bands import bands
from reportgen.options.checks import limits_by_check, score_edges
from reportgen.options.decisions import ACTIONS
from reportgen.options.declaring import (
    Option,
    above_zero,
    at_least_zero,
    choice,
    colour,
    comma_separated,
    flag_of,
    for_file,
    level,
    number_or_name,
    option,
    path,
    path_or_table,
    paths,
    share,
    switch,
    text,
    texts,
    whole,
)

COLUMNS, TABLES, READING = "Columns", "Tables", "Reading"
GROUPS = "Groups"
DECISION, COMPARING, APPEARANCE, OUTPUT = "Decision", "Comparing", "Words and look", "Output"


@frozen
class Settings:
    label: tuple[str, ...] = option(
        COLUMNS,
        texts,
        "COLUMN",
        "The outcome. Repeat it, in pairs with --score, for several labels.",
        (),
        accepts="Names | ArrayLike",
    )
    positive: str | None = option(
        COLUMNS,
        text,
        "VALUE",
        "The label that counts as positive. Not needed for 1/0, true/false or yes/no.",
        accepts="object",
    )
    score: tuple[str, ...] = option(
        COLUMNS,
        texts,
        "COLUMN",
        "The model's score. Repeat it to compare models.",
        (),
        accepts="Names | ArrayLike",
    )
    direction: tuple[str, ...] = option(
        COLUMNS,
        texts,
        "high|low",
        "Which scores are best. COLUMN=low sets one model's.",
        (),
        accepts="Names | Mapping[str, str]",
    )
    group_by: tuple[str, ...] = option(
        COLUMNS, comma_separated, "A,B", "Rank the combinations of these columns by their positive rate.", ()
    )
    positives: str | None = option(COLUMNS, text, "COLUMN", "Positives, where rows are already counts.")
    total: str | None = option(COLUMNS, text, "COLUMN", "All cases, beside --positives.")
    negatives: str | None = option(COLUMNS, text, "COLUMN", "Negatives, beside --positives.")
    rate: str | None = option(COLUMNS, text, "COLUMN", "The positive rate, beside --total.")
    rate_unit: str | None = choice(
        COLUMNS, ("share", "percent"), "Whether a --rate of 0.5 is a half, or 0.5%."
    )
    count: str | None = option(COLUMNS, text, "COLUMN", "How many rows each row stands for.")
    weight: str | None = option(COLUMNS, text, "COLUMN", "A sampling weight.", accepts="str | ArrayLike")
    predicted: str | None = option(
        COLUMNS, text, "COLUMN", "The predicted class, where the score is the confidence in that class."
    )
    id: str | None = option(COLUMNS, text, "COLUMN", "Who each row is. Only --period may tell repeats apart.")

    bins: int = option(TABLES, whole(1, limits.BINS), "N", "How many bins to cut the ranking into.", 10)
    ties: str = choice(
        TABLES, ("share", "keep"), "Share a tie between the bins it spans, or keep it whole.", "share"
    )
    edges: tuple[float, ...] = option(
        TABLES, score_edges, "520,540,560", "Your own score bands. Each includes its lower edge.", ()
    )
    order: tuple[str, ...] = option(
        TABLES,
        comma_separated,
        "A,B,C",
        "The score is a grade, and the first of these is selected first.",
        (),
        accepts="object",
    )
    max_thresholds: int = option(
        TABLES, whole(2, limits.THRESHOLDS), "N", "Thin a threshold table that is longer than this.", 1000
    )

    find_groups: bool = option(GROUPS, switch, "", "Grow groups from the table's other columns.", False)
    features: tuple[str, ...] = option(
        GROUPS, comma_separated, "A,B", "The columns to grow them from. It implies --find-groups.", ()
    )
    exclude: tuple[str, ...] = option(GROUPS, comma_separated, "A,B", "Columns to leave out of that.", ())
    max_groups: int | None = option(GROUPS, whole(2, 150), "N", "The most groups to find, if not 32.")
    min_group: int | None = option(
        GROUPS, whole(1, 10**12), "N", "Pool given groups with fewer rows than this, and find none smaller."
    )
    band: tuple[str, ...] = option(
        GROUPS, bands, "COLUMN[=30,45]", "Cut a column of numbers at these edges, or at good ones.", ()
    )

    sheet: str | None = option(READING, text, "NAME", "The sheet of a workbook that holds the data.")
    range: str | None = option(READING, text, "A4:F14", "The cells that hold the table, header included.")
    header_row: int | None = option(READING, whole(1, 10**6), "N", "The row that holds the column names.")
    separator: str | None = option(READING, text, "CHAR", "The character between fields, or the word tab.")
    decimal: str | None = choice(READING, (".", ","), "The decimal mark of numbers stored as text.")
    encoding: str | None = option(READING, text, "NAME", "The text encoding, such as cp1252 or utf-16.")
    totals: str | None = choice(READING, ("drop", "keep"), "Settles rows that equal the sum of others.")
    blank_labels: str | None = choice(
        READING, ("fill", "keep"), "Whether a pivot's blank labels repeat the one above, or are empty."
    )
    outcomes: Any = option(
        READING, path_or_table, "FILE", "Take the label and amount from this file, by --id."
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
    date_format: str | None = option(READING, text, "FORMAT", "How dates are written, such as %d/%m/%Y.")
    query: str | None = option(READING, text, "SQL", "Let DuckDB run this query and count its rows.")
    engine: str | None = choice(
        READING, ("memory", "duckdb"), "Where rows are counted. DuckDB takes folders, patterns and --query."
    )

    action: str = choice(
        DECISION, ACTIONS, "What is done with the top rows: contacted, flagged or declined.", "contact"
    )
    cost: float | None = option(DECISION, at_least_zero, "MONEY", "The cost of one contact.")
    value: float | None = option(DECISION, at_least_zero, "MONEY", "The value of one response.")
    false_alarm_cost: float | None = option(
        DECISION, at_least_zero, "MONEY", "The cost of flagging a negative. It implies --action review."
    )
    miss_cost: float | None = option(DECISION, at_least_zero, "MONEY", "The cost of not flagging a positive.")
    good_profit: float | None = option(
        DECISION, at_least_zero, "MONEY", "The profit on an approved negative. It implies --action approve."
    )
    bad_loss: float | None = option(DECISION, at_least_zero, "MONEY", "The loss on an approved positive.")
    min_recall: float | None = option(DECISION, level, "SHARE", "Reach at least this share of the positives.")
    max_fpr: float | None = option(DECISION, level, "SHARE", "Select at most this share of the negatives.")
    min_precision: float | None = option(
        DECISION, level, "SHARE", "Keep the positive rate of the selected rows at this or more."
    )
    max_bad_rate: float | None = option(
        DECISION, level, "SHARE", "Keep the positive rate of the approved rows at this or less."
    )
    threshold: float | None = option(
        DECISION, number_or_name, "SCORE", "Stop at this score or grade, such as today's cutoff."
    )
    budget: float | None = option(DECISION, at_least_zero, "MONEY", "The most to spend. Needs --cost.")
    capacity: int | None = option(DECISION, whole(0, 10**15), "N", "The most rows that can be selected.")
    population: float | None = option(
        DECISION, above_zero, "N", "The size of the list to be contacted, if not the rows given."
    )
    base_rate: float | None = option(
        DECISION, share(all_allowed=False), "SHARE", "The true positive rate of over- or undersampled data."
    )
    depth: float | None = option(
        DECISION, share(all_allowed=True), "SHARE", "The share of the ranking to look at, if not the top 10%."
    )
    amount: str | None = option(DECISION, text, "COLUMN", "Revenue or loss per row, for gain in money.")
    model: str | None = option(
        DECISION,
        text,
        "NAME",
        "The model to decide with, if not the best; or the class, if not the first.",
        accepts="object",
    )
    contacts: Path | None = option(
        DECISION, path, "FILE", "Apply the decision to these new rows and write OUT-contacts.csv."
    )
    hold_back: float | None = option(
        DECISION, share(all_allowed=False), "SHARE", "Move a random share of that list to OUT-control.csv."
    )

    split: str | None = option(COMPARING, text, "COLUMN", "Marks training and holdout rows.")
    holdout: str | None = option(
        COMPARING, text, "VALUE", "The --split value to lead with, among several.", accepts="object"
    )
    segment: str | None = option(COMPARING, text, "COLUMN", "Compare the values of this column.")
    period: str | None = option(COMPARING, text, "COLUMN", "Follow the model over these dates or periods.")
    period_unit: str = choice(
        COMPARING, ("day", "week", "month", "quarter", "year"), "How dates are grouped.", "month"
    )
    reference: tuple[str, ...] = option(
        COMPARING,
        texts,
        "VALUE",
        "The training value of --split, or the period to compare with.",
        (),
        accepts="object",
    )
    watch: tuple[str, ...] = option(
        COMPARING,
        comma_separated,
        "A,B",
        "Input columns whose stability is followed over periods or splits.",
        (),
    )
    previous: Path | None = option(COMPARING, path, "FILE", "An earlier report's workbook to compare with.")
    amber: tuple[tuple[str, float], ...] = option(
        COMPARING, limits_by_check, "CHECK=LIMIT,...", "The change from which a check is amber.", ()
    )
    red: tuple[tuple[str, float], ...] = option(
        COMPARING, limits_by_check, "CHECK=LIMIT,...", "The change from which a check is red.", ()
    )
    class_scores: tuple[str, ...] = option(
        COMPARING,
        comma_separated,
        "A,B,C",
        "A score column per class, named after it or as CLASS=COLUMN.",
        (),
        accepts="Names | Mapping[str, str]",
    )
    treatment: str | None = option(COMPARING, text, "COLUMN", "The arm of an experiment, for uplift.")
    treated: str | None = option(
        COMPARING, text, "VALUE", "The --treatment value of contacted rows.", accepts="object"
    )
    control: str | None = option(
        COMPARING, text, "VALUE", "The --treatment value of rows left alone.", accepts="object"
    )

    title: str | None = option(APPEARANCE, text, "TEXT", "The report's title.")
    currency: str = option(
        APPEARANCE, text, "SIGN", "The sign or code to put before money, such as $ or EUR.", ""
    )
    row_noun: str = option(APPEARANCE, text, "PLURAL", "What the rows are, such as customers.", "rows")
    positive_noun: str = option(
        APPEARANCE, text, "PLURAL", "What positives are, such as responders.", "positives"
    )
    accent: str = option(APPEARANCE, colour, "#RRGGBB", "The main colour.", "#1F5FA8")
    logo: Path | None = option(APPEARANCE, path, "FILE", "A PNG or JPEG logo.")
    templates: Path | None = option(
        APPEARANCE, path, "DIR", "A folder of Jinja2 templates that replace ours."
    )

    out: Path | None = option(OUTPUT, path, "OUT", "Write OUT.xlsx and OUT.html, not INPUT-report.*.")
    force: bool = option(OUTPUT, switch, "", "Replace files that are not ours or were saved since.", False)
    slides: bool = option(OUTPUT, switch, "", "Also write OUT.pptx, a short deck with native charts.", False)
    email: bool = option(OUTPUT, switch, "", "Also write OUT.eml, a draft with the report attached.", False)
    to: tuple[str, ...] = option(
        OUTPUT, texts, "ADDRESS", "A recipient of the draft. Repeat it for more.", ()
    )
    settings: tuple[Path, ...] = option(
        OUTPUT,
        paths,
        "FILE",
        "Take options from a TOML file or a returned workbook. If repeated, the last wins.",
        (),
    )
    fail_on: tuple[str, ...] = option(
        OUTPUT, comma_separated, "CODE", "Exit with status 1 when this finding is raised.", ()
    )
    json: bool = option(OUTPUT, switch, "", "Print the report as JSON instead of the summary.", False)
    quiet: bool = option(OUTPUT, switch, "", "Print no summary, warnings or progress.", False)

    # No option: the default number of bins gives way to a table's own bands, and a given one does not.
    bins_are_given: bool = False

    @property
    def is_labelled(self) -> bool:
        return bool(self.label or self.positives)


OPTIONS: dict[str, Option] = {
    each.name: each.metadata["option"] for each in fields(Settings) if each.metadata
}

# The options that a workbook shows as input cells, and those cells' defined names. Returned workbooks are
# read by these names, so they must never change.
INPUT_CELLS = {
    "cost": "cost_per_contact",
    "value": "value_per_response",
    "false_alarm_cost": "false_alarm_cost",
    "miss_cost": "miss_cost",
    "good_profit": "good_profit",
    "bad_loss": "bad_loss",
    "target": "target",  # these two stand for one option: see `with_target_as_option`
    "target_level": "target_level",
    "budget": "budget",
    "capacity": "capacity",
    "population": "population",
    "base_rate": "true_base_rate",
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
