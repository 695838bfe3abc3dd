"""The chosen rows of a contact list, as files."""

from collections.abc import Mapping

from reportgen.outputs.contacts_csv import csv_of
from reportgen.reading import Prospects
from reportgen.sample import Integers


def contact_files(
    prospects: Prospects, rows: Integers, added: Mapping[str, Integers]
) -> tuple[dict[str, bytes], int]:
    """Each file by its extension, and how many cells had to be disarmed.

    `rows` are places among the prospects, in the order to write them. `added` has a value for each.
    """
    csv, guarded = csv_of(prospects, rows, added)
    return {"csv": csv}, guarded
