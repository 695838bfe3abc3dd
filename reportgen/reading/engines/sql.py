"""Writes pieces of SQL in DuckDB's dialect. Columns are named by position, so no name needs quoting."""

from collections.abc import Iterable, Mapping, Sequence


def number(value: float) -> str:
    """Write a number as a double. A bare 0.1 would be a decimal, and could round to another double."""
    return f"CAST('{float(value)!r}' AS DOUBLE)"


def text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def texts(values: Iterable[str]) -> str:
    return ", ".join(map(text, values))


def select(columns: Mapping[str, str]) -> str:
    return "SELECT " + ", ".join(f"{formula} AS {name}" for name, formula in columns.items())


def grouped(keys: Mapping[str, str], sums: Mapping[str, str], rows: str) -> str:
    places = ", ".join(str(place + 1) for place in range(len(keys)))
    return f"{select({**keys, **sums})} FROM {rows} GROUP BY {places}"


def replaced(column: str, replacements: Mapping[float, float]) -> str:
    """Write the column with each of these numbers replaced by another."""
    cases = " ".join(f"WHEN {number(old)} THEN {number(new)}" for old, new in replacements.items())
    return f"CASE {column} {cases} ELSE {column} END" if cases else column


def cuts_below(column: str, cuts: Sequence[float], first: int = 0) -> str:
    """Write the SQL that counts, by bisection, how many of the ascending cuts are below the column."""
    if not cuts:
        return str(first)
    middle = len(cuts) // 2
    lower = cuts_below(column, cuts[:middle], first)
    upper = cuts_below(column, cuts[middle + 1 :], first + middle + 1)
    return f"CASE WHEN {column} <= {number(cuts[middle])} THEN {lower} ELSE {upper} END"
