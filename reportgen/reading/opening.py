"""Opens the data as a table, and gives it the name that the report will use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from reportgen.options.file_options import FileOptions
from reportgen.reading.formats.sources import open_table
from reportgen.reading.formats.table import RawTable


@dataclass(frozen=True)
class Opened:
    table: RawTable
    name: str
    sha256: Callable[[], str | None] = lambda: None
    encoding: Callable[[], str | None] = lambda: None  # known once the file has been read


def open_source(source: object, names: Sequence[str], options: FileOptions) -> Opened:
    """Open a file or a frame. A table that an engine has already opened is returned as it is."""
    if isinstance(source, Opened):
        return source
    table, file = open_table(source, names, options)
    if file is not None:
        return Opened(table, file.name, file.start_hashing(), lambda: file.encoding)
    return Opened(table, "the columns given" if isinstance(source, Mapping) else "a DataFrame")
