"""Holds the options for reading one file. The data, the outcomes and the contact list each have their own."""

from dataclasses import dataclass
from typing import Literal

from reportgen.errors import InputError
from reportgen.options.declaring import flag_of
from reportgen.options.settings import Settings


@dataclass(frozen=True)
class FileOptions:
    """Says how to read one file. An option that is None is worked out from the file."""

    sheet: str | None = None
    range: str | None = None
    header_row: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    prefix: str = ""  # of this file's option names
    likely_separator: str | None = None  # the data's, which is tried beside the usual ones

    def option(self, name: str) -> str:
        return self.prefix + name

    def flag(self, name: str) -> str:
        """Return the flag that sets this option for this file.

        >>> FileOptions(prefix="contacts_").flag("header_row")
        '--contacts-header-row'
        """
        return flag_of(self.option(name))

    def error(self, name: str, message: str) -> InputError:
        """Make an error that the user can fix with this file's option `name`."""
        return InputError(message, option=self.option(name))


def file_options(settings: Settings, file: Literal["outcomes", "contacts"] | None = None) -> FileOptions:
    """Return the reading options of the data, or of the --outcomes or --contacts file."""
    prefix = f"{file}_" if file else ""
    names = ("sheet", "range", "header_row", "separator", "decimal", "encoding")
    given = {name: getattr(settings, prefix + name) for name in names}
    given["decimal"] = given["decimal"] or settings.decimal
    return FileOptions(**given, prefix=prefix, likely_separator=settings.separator)
