"""Audiograms, long or wide, from files or frames, as one validated frame."""

import math
import re
from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from cmcore.errors import Faults, InputError, listed, log, quoted
from cmcore.tables import values
from cmcore.tables.columns import Table, candidates, table_below
from cmcore.tables.dates import order_of, parse_date
from cmcore.tables.naming import keys_above
from cmcore.tables.options import ReadOptions
from cmcore.tables.provenance import remember
from cmcore.tables.schemas import as_plain_text, conform
from cmcore.tables.sheets import Paths, Sheet, frame_sheet, list_files, open_sheets

AUDIOGRAM_KEYS = ["patient", "date", "ear"]
_ROLES = (*AUDIOGRAM_KEYS, "frequency", "threshold", "no_response", "device", "aided", "conduction")
_UNTESTED = ("", "dnt", "cnt", "nt", "na", "n/a", "nan", "-", "–", "—")


def read_audiograms(
    paths: Paths, *, columns: Mapping[str, str] | None = None, date_order: str | None = None
) -> pd.DataFrame:
    """Reads audiograms from files or folders, as a row for each tested frequency (docs/inputs.md).

    Where `no_response` is true, `threshold` is the level that went unheard, or null if it was not given.
    """
    options, faults = ReadOptions(columns or {}, date_order=date_order), Faults()
    sheets = [sheet for path in list_files(paths) for sheet in open_sheets(path)]
    found = [(sheet, row) for sheet in sheets if (row := audiogram_header(sheet, options)) is not None]
    for path in dict.fromkeys(sheet.path for sheet in sheets):
        if all(sheet.path != path for sheet, _ in found):
            faults.add(_no_header(next(sheet for sheet in sheets if sheet.path == path)))
    frames = [_convert(sheet, row, options, faults) for sheet, row in found]
    sources = [(sheet, frame["patient"].dropna().unique().tolist()) for (sheet, _), frame in zip(found, frames)]
    return remember(_finish([sheet for sheet, _ in found], frames, faults), sources)


def check_audiograms(frame: pd.DataFrame) -> pd.DataFrame:
    """Validates a frame by the rules for a file."""
    sheet, faults = frame_sheet(frame, "audiograms"), Faults()
    options = ReadOptions({role: role for role in _ROLES if role in frame.columns})
    if audiogram_header(sheet, options) != 0:
        raise InputError(_no_header(sheet))
    checked = _finish([sheet], [_convert(sheet, 0, options, faults)], faults)
    checked.attrs = frame.attrs
    return checked


def audiogram_header(sheet: Sheet, options: ReadOptions) -> int | None:
    """The first row that names a frequency and a threshold, or a patient or ear and several frequencies."""
    for number, row in enumerate(sheet.top):
        has = {role for role in _ROLES if candidates(row, role, options.columns)}
        if {"frequency", "threshold"} <= has or (has & {"patient", "ear"} and len(_frequency_columns(row)) > 1):
            return number
    return None


def _no_header(sheet: Sheet) -> str:
    widest = max(sheet.top, key=lambda row: sum(map(bool, row)), default=[])
    return (
        f"{sheet.place}: an audiogram needs the columns patient and ear, then frequency and threshold or a column "
        f"for each frequency. Found: {listed(filter(None, widest), 20) or 'nothing'}."
    )


def _frequency(cell: str) -> int:
    found = re.fullmatch(
        r"(?:x|f|hz)?[ _]?([\d.,]+?(?:e\+?\d+)?)(?:[ _(]*(k?)(?:hz)?\)?)",
        re.sub(r"(?<=\d)\s(?=\d)", "", cell.casefold()),
    )
    size = values.number(found[1]) if found else 0
    hertz = round(size * 1000 if size <= 20 or (found and found[2]) else size)
    if not 100 <= hertz <= 20_000:
        raise ValueError("expected a frequency such as 1000 or 1 kHz")
    return hertz


def _frequency_columns(names: list[str]) -> dict[str, int]:
    found = {}
    for name in names:
        try:
            found[name] = _frequency(name.removesuffix(" (2)"))
        except ValueError:
            continue
    return found


def _threshold(cell: str) -> tuple[float, bool]:
    """The level, and whether it went unheard."""
    spelled = re.sub(r"\s*db(\s*hl)?", "", cell.casefold())
    if spelled in _UNTESTED:
        return math.nan, False
    level = re.sub(r"^(>=?|≥)|\+$|\(?(nr|no response)\)?|\s", "", spelled)
    unheard = level != re.sub(r"\s", "", spelled)
    try:
        value = values.number(level) if level or not unheard else math.nan
    except ValueError:
        value = math.inf
    if value < -20 or value > 130:
        raise ValueError("expected −20 to 130 dB HL, NR for no response, or a blank for untested")
    return value, unheard


def _is_air(cell: str) -> bool:
    if cell.casefold() not in ("", "air", "ac", "a", "bone", "bc", "b"):
        raise ValueError("expected air or bone")
    return not cell.casefold().startswith("b")


def _convert(sheet: Sheet, header: int, options: ReadOptions, faults: Faults) -> pd.DataFrame:
    table = table_below(sheet, header, _ROLES, options.columns)
    if "patient" not in table.cells and sheet.path:
        for role, text in ({"patient": sheet.path.stem} | keys_above(sheet, header)).items():
            if role not in table.cells:
                table.fill(role, text)
    convert = partial(table.convert, faults=faults)
    order = options.date_order or order_of(table.texts("date"))
    keys = pd.DataFrame(
        {
            "row": table.cells.index,
            "patient": convert("patient", values.required_text if sheet.path else values.text),
            "date": convert("date", partial(parse_date, order=order), dtype="datetime64[ns]"),
            "ear": convert("ear", values.ear),
            "device": convert("device", values.device),
            "aided": convert("aided", values.yes_or_no, dtype="object"),
            "air": convert("conduction", _is_air, dtype="bool"),
        }
    )
    # Thresholds of an ear with a device count as measured through it, unless `aided` says that they were not.
    keys["aided"] = np.where(keys["aided"].isna(), keys["device"] != "none", keys["aided"]).astype(bool)
    if {"frequency", "threshold"} <= set(table.cells):
        frequencies = {"threshold": convert("frequency", _frequency, dtype="float64")}
    else:
        frequencies = _frequency_columns(list(table.cells))
        table.typed |= {name: name for name in frequencies}
    if ignored := [name for name in table.cells if name not in (*_ROLES, *frequencies)]:
        log.warning("Ignored columns of %s: %s.", sheet.place, listed(ignored))
    parts = [_levels(table, column, faults).assign(frequency=hertz).join(keys) for column, hertz in frequencies.items()]
    return as_plain_text(pd.concat(parts))


def _levels(table: Table, column: str, faults: Faults) -> pd.DataFrame:
    levels = table.convert(column, lambda cell: _threshold(cell)[0], faults, "float64")
    unheard = table.convert(column, lambda cell: _threshold(cell)[1], Faults(), "bool")
    unheard |= table.convert("no_response", lambda cell: bool(values.yes_or_no(cell)), faults, "bool")
    return pd.DataFrame({"threshold": levels, "no_response": unheard})


def _finish(sheets: list[Sheet], frames: list[pd.DataFrame], faults: Faults) -> pd.DataFrame:
    faults.raise_any()
    rows = pd.concat([frame.assign(sheet=number) for number, frame in enumerate(frames)], ignore_index=True)
    # An implant is a fact about the ear, which must outlive a row that has no thresholds.
    implanted = (rows["device"] == "implant").groupby([rows["patient"], rows["ear"]], dropna=False).transform("any")
    rows["device"] = rows["device"].mask(implanted, "implant")
    rows = rows[rows["air"] & (rows["threshold"].notna() | rows["no_response"])]
    if rows.empty:
        raise InputError(f"{sheets[0].place}: there are no air-conduction thresholds.")
    for row in rows[rows.duplicated([*AUDIOGRAM_KEYS, "aided", "frequency"])].head(50).itertuples():
        faults.add(
            f"{sheets[row.sheet].at(row.row)}: a second threshold at {row.frequency:g} Hz for this ear of patient "
            f"{quoted(row.patient)}. Remove one, or tell them apart by ear, date or aided."
        )
    faults.raise_any()
    return conform(rows.sort_values([*AUDIOGRAM_KEYS, "aided", "frequency"]), "audiograms")
