"""Makes a plan from the options and a table's header. Columns are inferred only here."""

from dataclasses import replace

from reportgen.options.settings import Settings
from reportgen.reading.formats.table import RawTable
from reportgen.reading.joining.outcomes_file import OutcomesFile, read_outcomes_file
from reportgen.reading.plan import Plan
from reportgen.reading.roles.guessing import infer_columns
from reportgen.reading.roles.names import respell
from reportgen.reading.roles.outcomes import plan_models
from reportgen.reading.values.spelling import fold


def make_plan(table: RawTable, settings: Settings) -> tuple[Plan, OutcomesFile | None]:
    outcomes, header = None, table.header
    if settings.outcomes is not None:
        outcomes, settings = read_outcomes_file(header, settings)
        joined = set(map(fold, outcomes.columns))
        header = (*(name for name in header if fold(name) not in joined), *outcomes.columns)
    settings = respell(settings, header)
    # A rate takes the place of the positives, and is turned into them.
    settings = replace(settings, positives=settings.positives or settings.rate)
    settings = respell(infer_columns(table, settings), header)
    return Plan(settings, tuple(plan_models(settings, header))), outcomes
