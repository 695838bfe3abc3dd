"""Writes a description as plain text, for the terminal and the plain part of an email."""

from collections.abc import Callable, Iterator

from reportgen.formulas.cells import Cell
from reportgen.formulas.formats import TEXT
from reportgen.formulas.text import plain
from reportgen.report.blocks import Figures, Sentence, Table
from reportgen.report.description import Description

MOST_ROWS, MOST_MAIL_ROWS = 25, 20
NAME_ROOM, MOST_ROOM = 90, 300  # characters
# Any console can show these.
_ASCII = str.maketrans({"“": '"', "”": '"', "–": "-", "−": "-", "×": "x", "…": "~"})


def summary_text(description: Description, *, warnings: bool = True, bold: Callable[[str], str] = str) -> str:
    summary = description.sections[0]
    blocks = summary.blocks_for("terminal")
    sentences = [block for block in blocks if isinstance(block, Sentence) and block.text.value]
    tiles = [cell for block in blocks if isinstance(block, Figures) for cell in block.cells]
    paragraphs = [
        [bold(summary.title), summary.guide],
        [
            bold(TEXT.show(each.text.value))
            if each.tone == "headline"
            else TEXT.show(each.text.value).strip()
            for each in sentences
            if each.tone != "note"
        ],
        warning_lines(description) if warnings else [],
        ["   ".join(f"{cell.label} {cell.format.show(cell.value)}" for cell in tiles)] if tiles else [],
        *(
            [*([block.title] if block.title else []), *_table_lines(block)]
            for section in description.sections[1:]
            for block in section.blocks_for("terminal")
            if isinstance(block, Table)
        ),
        [finding.text for finding in description.findings if finding.level == "note"]
        + [TEXT.show(each.text.value) for each in sentences if each.tone == "note"],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines).translate(_ASCII)


def mail_text(description: Description) -> str:
    """Return what the mail's formatted part says, in the same order."""
    summary = description.sections[0]
    paragraphs = [[summary.title, summary.guide]]
    for block in summary.blocks_for("email"):
        if isinstance(block, Sentence) and block.text.value:
            paragraphs.append([TEXT.show(block.text.value).strip()])
        elif isinstance(block, Figures):
            paragraphs.append([f"{_caption(cell)}: {cell.format.show(cell.value)}" for cell in block.cells])
    paragraphs += [[table.title, *_table_lines(table)] for table in mail_tables(description)]
    return "\n\n".join("\n".join(filter(None, lines)) for lines in paragraphs)


def mail_tables(description: Description) -> list[Table]:
    return [
        block
        for section in description.sections[1:]
        for block in section.blocks_for("email")
        if isinstance(block, Table) and len(block.real(block.columns[0])) <= MOST_MAIL_ROWS
    ]


def _caption(cell: Cell) -> str:
    return cell.label if cell.caption is None else TEXT.show(cell.caption.value)


def warning_lines(description: Description) -> list[str]:
    return [f"Warning: {text}".translate(_ASCII) for text in description.warnings]


def _table_lines(table: Table) -> Iterator[str]:
    """Yield a table's lines. Its headers take two, to keep it narrow."""
    columns = []
    for column in table.columns:
        if column.on_page:
            values = _shortened(
                [column.format.show(each) for each in table.real(column)[:MOST_ROWS].tolist()]
            )
            texts = [*_in_two_lines(column.label, max(map(len, values))), *values]
            justify = str.ljust if column.format.is_text else str.rjust
            columns.append([justify(text, max(map(len, texts))) for text in texts])
    yield from filter(None, ("  ".join(line).rstrip() for line in zip(*columns, strict=True)))
    if (more := len(table.real(table.columns[0])) - MOST_ROWS) > 0:
        yield f"... and {more:,} more rows in the workbook"


def _shortened(texts: list[str]) -> list[str]:
    """Cut long texts to keep the table narrow, but never so far that two different ones look the same."""
    room = NAME_ROOM
    while len({plain(text, room) for text in texts}) < len({plain(text, MOST_ROOM) for text in texts}):
        room += NAME_ROOM // 3
    return [plain(text, room) for text in texts]


def _in_two_lines(label: str, room: int) -> tuple[str, str]:
    words = label.split()
    splits = [(" ".join(words[:at]), " ".join(words[at:])) for at in range(len(words))]
    return min(splits, key=lambda lines: max(room, *map(len, lines)))
