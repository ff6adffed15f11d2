"""The details that a report's header shows about each patient."""

import re
from collections.abc import Mapping

import pandas as pd

from cmcore.errors import Faults, InputError, quoted
from cmcore.tables import values
from cmcore.tables.columns import find_header, table_below
from cmcore.tables.provenance import remember
from cmcore.tables.schemas import as_plain_text, conform
from cmcore.tables.sheets import Paths, Sheet, frame_sheet, list_files, open_sheets


def read_patients(paths: Paths, *, columns: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Reads a row for each patient. Other columns stay text, under names such as `date_of_birth`."""
    sheets = []
    for path in list_files(paths):
        book = open_sheets(path)
        # A workbook may hold the trials and audiograms too.
        fitting = [s for s in book if find_header(s, ["patient"], columns or {}) is not None]
        named = [sheet for sheet in fitting if re.search("patient", sheet.name or "", re.IGNORECASE)]
        sheets += named or fitting or book[:1]
    frames = [_convert(sheet, columns or {}) for sheet in sheets]
    return remember(_finish(sheets, frames), [(s, frame["patient"].tolist()) for s, frame in zip(sheets, frames)])


def check_patients(frame: pd.DataFrame) -> pd.DataFrame:
    """Validates a frame by the rules for a file."""
    sheet = frame_sheet(frame, "patients")
    checked = _finish([sheet], [_convert(sheet, {"patient": "patient"})])
    checked.attrs = frame.attrs
    return checked


def field_name(name: str) -> str:
    """The one spelling of a header field, whether a file or a spec names it."""
    spelled = re.sub(r"[\W_]+", "_", name.casefold()).strip("_")
    return "date_of_birth" if spelled in ("dob", "birth_date", "birthdate", "born") else spelled or name


def _convert(sheet: Sheet, columns: Mapping[str, str]) -> pd.DataFrame:
    header = find_header(sheet, ["patient"], columns)
    if header is None:
        raise InputError(f"{sheet.place}: found no patient column. Name it with --column patient=NAME.")
    table, faults = table_below(sheet, header, ["patient"], columns), Faults()
    table.typed |= {name: name for name in table.cells if name != "patient"}
    fields = {"patient": table.convert("patient", values.required_text, faults)}
    for name in table.cells.columns.drop("patient"):
        if field_name(name) in fields:
            faults.add(f"{sheet.at(header)}: two columns are called {quoted(field_name(name))}. Rename one.")
        fields[field_name(name)] = table.convert(name, lambda cell: " ".join(cell.split()) or None, faults)
    faults.raise_any()
    return as_plain_text(pd.DataFrame(fields, index=table.cells.index))


def _finish(sheets: list[Sheet], frames: list[pd.DataFrame]) -> pd.DataFrame:
    rows, faults = pd.concat(frames, keys=range(len(frames))).drop_duplicates(), Faults()
    for (sheet, row), patient in rows.loc[rows["patient"].duplicated(), "patient"].head(50).items():
        faults.add(f"{sheets[sheet].at(row)}: a second, different row for patient {quoted(patient)}. Keep one.")
    faults.raise_any()
    return conform(rows, "patients", tuple(rows.columns))
