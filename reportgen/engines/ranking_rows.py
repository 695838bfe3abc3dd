"""Writes the query that gives a ranking's rows, with the columns that `counting` expects."""

from collections.abc import Mapping

from reportgen.counting.rows import POSITIVE, SIGNED_AMOUNT, TREATED, WEIGHT
from reportgen.counting.tally import (
    AMOUNT,
    AMOUNT_OF,
    NEGATIVE_AMOUNT,
    NEGATIVES,
    POSITIVES,
    TREATED_NEGATIVES,
    TREATED_POSITIVES,
    squared,
)
from reportgen.engines import sql
from reportgen.engines.rows import CodedRows


def ranking_rows(rows: CodedRows, measures: Mapping[str, str], keys: Mapping[str, str], chosen: str) -> str:
    settings = rows.settings
    is_weighted = bool(settings.count or settings.weight or settings.positives)
    amount = SIGNED_AMOUNT if NEGATIVE_AMOUNT in measures else AMOUNT

    def total(*names: str) -> str:
        return " + ".join(measures[name] for name in names if name in measures)

    def query(positive: str, *classes: str) -> str:
        amounts = [AMOUNT_OF[each] for each in classes]
        columns = {**keys, POSITIVE: positive}
        if TREATED_POSITIVES in measures:
            columns[TREATED] = f"{total(TREATED_POSITIVES, TREATED_NEGATIVES)} > 0"
        if is_weighted:
            columns[WEIGHT] = total(*classes)
        if squared(POSITIVES) in measures:
            columns[squared(WEIGHT)] = total(*map(squared, classes))
        if AMOUNT in measures:
            columns[amount] = total(*amounts) or sql.number(0)
            columns[squared(amount)] = total(*map(squared, amounts)) or sql.number(0)
        # A row of no weight stands for nobody, so its score is no threshold.
        weighs = f"{total(*classes)} > 0" if is_weighted else "TRUE"
        return f"{sql.select(columns)} FROM {rows.table} WHERE {chosen} AND {weighs}"

    if settings.positives is None:
        return query(f"{measures[POSITIVES]} > 0", POSITIVES, NEGATIVES)
    return f"{query('TRUE', POSITIVES)} UNION ALL {query('FALSE', NEGATIVES)}"
