"""Finds the trial tables and matrices in a file, as text with keys from outside the rows filled in."""

import re
from pathlib import Path

from cmcore.errors import Faults, InputError, listed, log, quoted
from cmcore.tables.audiograms import audiogram_header
from cmcore.tables.columns import Table, candidates, find_header, table_below
from cmcore.tables.matrices import find_matrix, matrix_table
from cmcore.tables.naming import keys_above, keys_in_name
from cmcore.tables.options import ReadOptions
from cmcore.tables.sheets import Sheet, open_sheets

KEYS = ("patient", "date", "ear", "condition", "snr")
ROLES = (*KEYS, "sitting", "token", "stimulus", "response", "count", "proportional", "device")
_UNFILLED = 10  # blank responses in a row
_NOTES = re.compile(r"read ?me|notes?|instructions?|info|about|summary|legend|how to.*", re.IGNORECASE)


def trial_tables(path: Path, options: ReadOptions, faults: Faults, *, alone: bool) -> list[Table]:
    """The tables of a file. Unless it is `alone`, a sheet that plainly holds something else is passed over."""
    sheets, tables, passed = open_sheets(path), [], []
    for sheet in sheets:
        try:
            table = _table(sheet, options)
            if table is not None and len(table.cells):
                tables.append(table)
            elif alone and len(sheets) == 1 and table is not None:
                faults.add(f"{sheet.place}: there are no trials under the header.")
            elif not (alone and len(sheets) == 1) and (table is not None or _holds_something_else(sheet, options)):
                passed.append(sheet)
            else:
                faults.add(no_header(sheet, options))
        except InputError as error:
            faults.add(str(error))
    if names := [sheet.name or path.name for sheet in passed if not _NOTES.fullmatch(sheet.name or "")]:
        log.warning("No trials in %s%s.", f"these sheets of {path.name}: " if passed[0].name else "", listed(names))
    # A row left blank on one sheet must not turn that visit into another patient, or into no visit.
    unnamed = [table for table in tables if "patient" not in table.typed]
    for role, default in (("patient", [path.stem]), ("date", [])):
        lacking = [table for table in unnamed if table.texts(role) == default]
        if 0 < len(lacking) < len(unnamed):
            faults.add(
                f'{lacking[0].sheet.place}: it names no {role}, and other sheets do. Add a row "{role.title()}: …".'
            )
    return tables


def no_header(sheet: Sheet, options: ReadOptions) -> str:
    """Says why a sheet was not understood."""
    widest = max(sheet.top, key=lambda row: sum(map(bool, row)), default=[])
    if not any(widest):
        return f"{sheet.place}: it is empty."
    missing = [role for role in ("stimulus", "response") if not candidates(widest, role, options.columns)]
    wanted = " and no ".join(
        f"column {quoted(options.columns[role])}" if role in options.columns else f"{role} column" for role in missing
    )
    return (
        f"{sheet.place}: found no {wanted} among {listed(filter(None, widest), 20)}, and no matrix with the same "
        f"labels down and across. Name the column, as in --column {missing[0]}=NAME."
    )


def _table(sheet: Sheet, options: ReadOptions) -> Table | None:
    header = find_header(sheet, ("stimulus", "response"), options.columns)
    filled = [sum(map(bool, row)) for row in sheet.top[header or 0 :][:2]]
    # A matrix may have just the words "Stimulus" and "Response" over it.
    corner = find_matrix(sheet, options) if header is None or filled[0] == 2 < filled[-1] else None
    if corner is not None:
        table, header = matrix_table(sheet, corner, options), corner.row
    elif header is not None:
        table = table_below(sheet, header, ROLES, options.columns)
        _check_filled_in(table)
    else:
        return None
    if not len(table.cells):
        return table

    own_patient = "patient" in table.cells
    above = {} if own_patient else keys_above(sheet, header)
    named = keys_in_name(sheet, options.name, evident=corner is not None)
    if named is None and not own_patient and "patient" not in above:
        raise InputError(f"{sheet.place}: the name does not fit --name {quoted(options.name)}.")
    if options.name and named and "patient" in named and above.get("patient", named["patient"]) != named["patient"]:
        raise InputError(
            f"{sheet.place}: the patient is {quoted(above['patient'])} inside, and {quoted(named['patient'])} by name."
        )
    assert sheet.path is not None
    for role, text in ({"patient": sheet.path.stem} | (named or {}) | above).items():
        if role not in table.cells:
            table.fill(role, text)
    return table


def _check_filled_in(table: Table) -> None:
    """A second sitting is listed before it is heard, and trials that were never played must not count as errors."""
    if table.texts("sitting") != ["2"]:
        return
    length = min(_UNFILLED, len(table.cells))
    unfilled = (table.cells["response"] == "").rolling(length).sum().to_numpy() == length
    if unfilled.any():
        raise InputError(
            f"{table.sheet.at(table.cells.index[unfilled.argmax() - length + 1])}: the second sitting's responses "
            "are blank from here. Delete the trials that were not played, and write NR where there was no answer."
        )


def _holds_something_else(sheet: Sheet, options: ReadOptions) -> bool:
    if sum(sum(map(bool, row)) > 1 for row in sheet.top) < 2:
        return True
    if _NOTES.fullmatch(sheet.name or (sheet.path.stem if sheet.path else "")):
        return True
    if audiogram_header(sheet, options) is not None:
        return True
    header = find_header(sheet, ["patient"], options.columns)
    return header is not None and any(re.search("name|birth|dob", cell, re.IGNORECASE) for cell in sheet.top[header])
