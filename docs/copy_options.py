"""Copy the options in `reportgen/options/settings.py` to the two places that must spell them out.

Those are the tables in `docs/options.md`, and the keywords of `build`, which an editor reads to complete
them. After adding or changing an option, run: python docs/copy_options.py
"""

import json
import re
from itertools import groupby
from pathlib import Path

from reportgen.options.parsing import flag_of
from reportgen.options.settings import OPTIONS, Settings
from reportgen.reading.column_arrays import ONE_COLUMN, SEVERAL_COLUMNS

ROOT = Path(__file__).parents[1]

# The Python types that each parser takes, by its name. The aliases are defined beside `build`.
ACCEPTED_BY = {
    "above_zero": "float",
    "at_least_zero": "float",
    "bands": "Names | Mapping[str, Sequence[float] | None]",
    "colour": "str",
    "comma_separated": "Names",
    "limits_by_check": "str | Mapping[str, float]",
    "missing_codes": "str | float | Sequence[float]",
    "number_or_name": "float | str",
    "path": "File",
    "path_or_report": "File | Report",
    "path_or_table": "Any",
    "paths": "File | Sequence[File]",
    "score_edges": "str | Sequence[float]",
    "share": "Share",
    "switch": "bool",
    "text": "str",
    "texts": "Names",
    "whole": "int",
}
SCIKIT_LEARN_NAMES = {
    "positive": "    pos_label: object = None,\n",
    "weight": "    sample_weight: Column | None = None,\n",
}


def keyword(name: str) -> str:
    """Write an option's line in the signature of `build`."""
    option = OPTIONS[name]
    if option.choices:
        accepted = f"Literal{json.dumps(option.choices)}"
    elif name in (*ONE_COLUMN, *SEVERAL_COLUMNS):
        accepted = "Column" if name in ONE_COLUMN else "Columns"
    else:
        accepted = option.accepts or ACCEPTED_BY[option.parse.__qualname__.partition(".")[0]]
    line = f"    {name}: {accepted}{'' if accepted in ('object', 'Any') else ' | None'} = None,\n"
    return line + SCIKIT_LEARN_NAMES.get(name, "")


def table_row(name: str) -> str:
    """Write an option's row in the manual."""
    option, default = OPTIONS[name], getattr(Settings, name)
    usage = f"{flag_of(name)} {option.metavar}".strip().replace("|", r"\|")
    meaning = re.sub(r"--[a-z-]+", r"`\g<0>`", option.help)
    return f"| `{usage}` | {meaning}{f' Default: `{default}`.' if default else ''} |\n"


def with_keywords(source: str) -> str:
    """Replace the keywords of `build` in the source of its module."""
    start = source.index("    *,\n", source.index("def build(")) + len("    *,\n")
    return source[:start] + "".join(map(keyword, OPTIONS)) + source[source.index("    **others", start) :]


def with_tables(page: str) -> str:
    """Replace the rows of the table under each group's heading, and keep the text around the tables."""
    for group, names in groupby(OPTIONS, lambda name: OPTIONS[name].group):
        start = page.index("|---|---|\n", page.index(f"## {group}\n")) + len("|---|---|\n")
        page = page[:start] + "".join(map(table_row, names)) + page[page.index("\n\n", start) + 1 :]
    return page


COPIES = {ROOT / "reportgen" / "api.py": with_keywords, ROOT / "docs" / "options.md": with_tables}

if __name__ == "__main__":
    for path, updated in COPIES.items():
        path.write_text(updated(path.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
