"""Options from a file: TOML, or the input cells of a workbook that came back edited."""

import io
import tomllib
from pathlib import Path
from typing import Any

from reportgen.errors import InputError, quoted
from reportgen.options.decisions import with_target_as_option
from reportgen.options.settings import INPUT_CELLS, parse_options

WORKBOOKS = (".xlsx", ".xlsm")


def read_settings(path: Path) -> dict[str, Any]:
    try:
        given = with_target_as_option(_input_cells(path) if path.suffix.lower() in WORKBOOKS else _toml(path))
        # An input cell that was cleared also clears what an earlier file said.
        options = {name: None for name, value in given.items() if value is None} | parse_options(given)
    except OSError as error:
        raise InputError(f"Cannot read the settings file {quoted(path.name)}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"In {quoted(path.name)}: {error}") from None
    if "settings" in options:
        raise InputError(f"In {quoted(path.name)}: a settings file cannot name another.")
    # Paths are relative to the file, so that it means the same from any folder.
    return {
        name: path.parent / value if isinstance(value, Path) else value for name, value in options.items()
    }


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("TOML must be saved as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"this is not valid TOML: {error}. Write lines such as cost = 2.5 and label = 'responded', "
            "with text and Windows paths in single quotes."
        ) from None


def _input_cells(path: Path) -> dict[str, Any]:
    import openpyxl

    from reportgen.reading.formats.packages import check_unpacked_size

    with io.BytesIO(path.read_bytes()) as file:
        try:
            check_unpacked_size(file.getvalue(), path.name)
            values = openpyxl.load_workbook(file, read_only=True, data_only=True)
            formulas = openpyxl.load_workbook(file, read_only=True)
        except InputError:
            raise
        except Exception:  # openpyxl lets through whatever its zip and XML readers raise
            raise InputError("this cannot be opened as a workbook. Save it again as xlsx.") from None
        if INPUT_CELLS["cost"] not in values.defined_names:
            raise InputError("this workbook has no input cells. Give a report that reportgen made.")
        return {
            option: _typed(values, formulas, name)
            for option, name in INPUT_CELLS.items()
            if name in values.defined_names
        }


def _typed(values: Any, formulas: Any, name: str) -> Any:
    definition = values.defined_names[name]
    places = [] if "#REF!" in definition.value else list(definition.destinations)
    if len(places) != 1 or places[0][0] not in values.sheetnames or ":" in places[0][1]:
        raise InputError(f"the input cell {name} was deleted or no longer is one cell.")
    sheet, address = places[0][0], places[0][1].replace("$", "")
    value = values[sheet][address].value
    if value is None and formulas[sheet][address].value is not None:
        raise InputError(
            f"{sheet}!{address} holds a formula with no stored value. Open the workbook and save it."
        )
    return None if isinstance(value, str) and not value.strip() else value
