"""Opens a file of any format as sheets, and draws up the account of what became of them."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from cmcore import limits
from cmcore.errors import InputError
from cmcore.files.listing import WORKBOOKS
from cmcore.files.records import json_sheet, parquet_sheet
from cmcore.files.sheets import Sheet
from cmcore.files.text import text_sheet
from cmcore.tables.account import Note, Reading, Source, patients_of
from cmcore.tables.table import Origin


@dataclass(frozen=True)
class Book:
    """A file's sheets: one, unless it is a workbook."""

    path: Path
    sha256: str
    sheets: list[Sheet]

    @property
    def visible(self) -> list[Sheet]:
        return [sheet for sheet in self.sheets if not sheet.hidden]


def open_book(path: Path, encoding: str | None) -> Book:
    try:
        if path.stat().st_size > limits.TEXT_FILE_BYTES:
            raise InputError(f"{path.name}: the limit for a file is {limits.TEXT_FILE_BYTES:,} bytes. Split it.")
        sheets, data = _sheets(path, encoding)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
    return Book(path, hashlib.sha256(data).hexdigest(), sheets)


def _sheets(path: Path, encoding: str | None) -> tuple[list[Sheet], bytes]:
    suffix = path.suffix.lower()
    if suffix not in (".json", ".jsonl", ".parquet", *WORKBOOKS):
        sheet, data = text_sheet(path, encoding)
        return [sheet], data
    if suffix.startswith(".json") and path.stat().st_size > limits.JSON_BYTES:
        raise InputError(f"{path.name}: the limit for a JSON file is {limits.JSON_BYTES:,} bytes. Save it as CSV.")
    data = path.read_bytes()
    try:
        if suffix in WORKBOOKS:
            from cmcore.files.workbooks import workbook_sheets  # its libraries take time to load

            return workbook_sheets(data, path), data
        return [parquet_sheet(data, path) if suffix == ".parquet" else json_sheet(data, path, encoding)], data
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a damaged workbook can surface as a Rust panic, which is no Exception
        reason = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise InputError(f"{path.name}: cannot be read as {suffix[1:]} ({reason}). Save it again.") from None


def account_for(
    frame: pd.DataFrame, books: Iterable[Book], used: Mapping[Origin, pd.DataFrame], notes: Iterable[Note]
) -> Reading:
    """Gathers the sheets' notes. One about a sheet that was left out concerns every patient of its file."""
    sources, found = [], []
    for book in books:
        patients = {sheet: patients_of(used[sheet]) for sheet in book.sheets if sheet in used}
        everyone = frozenset().union(*patients.values())
        sources.append(Source(book.path.resolve(), book.sha256, everyone))
        for sheet in book.sheets:
            found += [replace(note, patients=patients.get(sheet, everyone)) for note in sheet.notes]
    return Reading(frame, tuple(sources), (*found, *notes))
