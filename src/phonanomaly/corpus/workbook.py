"""The cells of an Excel workbook, as the text that Excel shows."""

import re
import warnings
from pathlib import Path
from typing import Any

from phonanomaly.core import PhonanomalyError
from phonanomaly.corpus.values import cell_text

WORKBOOKS = (".xlsx", ".xlsm", ".xls")


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet."""
    try:
        return _read_xls(path) if path.suffix.lower() == ".xls" else _read_xlsx(path)
    except OSError as error:
        raise PhonanomalyError(f"Cannot read {path}: {error.strerror or error}.") from error
    except Exception as error:  # the readers raise all kinds on a damaged file
        raise PhonanomalyError(
            f"{path.name} is not an Excel workbook, or is damaged or has a password. Save it again as .xlsx or CSV."
        ) from error


def _read_xlsx(path: Path) -> dict[str, list[list[str]]]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles and validation rules, which we do not use
        book = openpyxl.load_workbook(path, data_only=True)
    return {sheet.title: _rows(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}


def _rows(sheet: Any) -> list[list[str]]:
    # Formatting can stretch a sheet to a million empty rows, each of whose cells iter_rows would create.
    filled = {place: _shown(cell) for place, cell in sheet._cells.items() if cell.value is not None}
    for merged in sheet.merged_cells.ranges:  # a speaker or a group, written once for several rows
        if text := filled.get((merged.min_row, merged.min_col)):
            filled.update(dict.fromkeys(merged.left, text))
    height, width = (max((place[axis] for place in filled), default=0) for axis in (0, 1))
    return [[filled.get((row + 1, column + 1), "") for column in range(width)] for row in range(height)]


def _shown(cell: Any) -> str:
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return cell_text(cell.value)


def _read_xls(path: Path) -> dict[str, list[list[str]]]:
    import pandas as pd

    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
    return {name: [list(map(cell_text, row)) for row in sheet.to_numpy()] for name, sheet in sheets.items()}
