"""Reads the sheets of an Excel workbook as text."""

import io
import re
import zipfile
from typing import Any
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineWorkbook

from cmcore import limits
from cmcore.tables.values import as_text


def workbook_cells(data: bytes) -> dict[Any, pd.DataFrame]:
    """A categorical grid for each sheet. A workbook past the limits raises a ValueError."""
    errors = _survey(zipfile.ZipFile(io.BytesIO(data))) if zipfile.is_zipfile(io.BytesIO(data)) else {}
    workbook, grids = CalamineWorkbook.from_filelike(io.BytesIO(data)), {}
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        rows = [[as_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
        for row, column in errors.get(name, ()):  # the library reads these as blank, and a blank count is 0
            rows[row][column] = "#N/A"
        for (first, column), (last, _) in sheet.merged_cell_ranges or ():
            for cells in rows[first + 1 : last + 1]:  # a cell merged downwards holds for all its rows
                cells[column : column + 1] = rows[first][column : column + 1]
        grids[name] = pd.DataFrame(rows, dtype="str").astype("category")
    return grids


def _survey(archive: zipfile.ZipFile) -> dict[str, list[tuple[int, int]]]:
    """Checks each sheet's size before it is loaded, and finds its error cells."""
    if sum(part.file_size for part in archive.infolist()) > limits.WORKBOOK_BYTES:
        raise ValueError(f"the limit for a workbook is {limits.WORKBOOK_BYTES:,} bytes unzipped")
    links, book = (ElementTree.fromstring(archive.read(f"xl/{n}")) for n in ("_rels/workbook.xml.rels", "workbook.xml"))
    targets = {link.get("Id"): link.get("Target", "").removeprefix("/xl/") for link in links}
    errors = {}
    for sheet in book.iterfind(".//{*}sheet"):
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        text = archive.read(f"xl/{targets[link]}")
        # A sheet is loaded as a full rectangle, so one stray cell in the far corner would take all memory.
        filled = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>', text)
        columns = max(map(_column, {letters for letters, _ in filled}), default=0) + 1
        if columns > limits.COLUMNS or (filled and columns * int(filled[-1][1]) > limits.TABLE_CELLS / 10):
            raise ValueError(f"a sheet has {columns:,} columns and {int(filled[-1][1]):,} rows, past the limit")
        wrong = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>]* t="e"', text)
        errors[sheet.get("name", "")] = [(int(row) - 1, _column(letters)) for letters, row in wrong]
    return errors


def _column(letters: bytes) -> int:
    return sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters))) - 1
