"""Finds the trial tables and matrices in a file."""

import re
from functools import partial

from cmcore.errors import Faults, listed, option, quoted
from cmcore.files.audiograms import audiogram_header
from cmcore.files.headers import find_header, header_too_low, table_below, widest_row
from cmcore.files.matrices import matrix_table
from cmcore.files.matrix_layout import find_matrix
from cmcore.files.opening import Book
from cmcore.files.outside_keys import Keyed, add_keys
from cmcore.files.remarks import NAMED_KEYS, OTHER_KEYS
from cmcore.files.sheets import Sheet
from cmcore.files.trial_rows import check_second_sitting, find_remarks
from cmcore.options import TrialOptions
from cmcore.roles import TRIAL_ROLES, candidates
from cmcore.tables.schemas import is_result_table

_NEEDED = ("stimulus", "response")
_NOTES = re.compile(r"read ?me|notes?|instructions?|info|about|summary|legend|how to.*", re.IGNORECASE)


def trial_tables(book: Book, options: TrialOptions, faults: Faults, *, alone: bool) -> list[Keyed]:
    """The tables of a file. Unless it is `alone`, a sheet that plainly holds something else is passed over."""
    found, only_sheet = [], alone and len(book.sheets) == 1
    for sheet in book.visible:
        if not only_sheet and sheet.top and is_result_table(sheet.top[0]):
            sheet.note("left out, as a table of cmcore's own results.")
            continue
        with faults.gathered():
            keyed = _keyed_table(sheet, options)
            if keyed and len(keyed.table.cells):
                found.append(keyed)
            elif only_sheet and keyed:
                faults.add(f"{sheet.place}: there are no trials under the header.")
            elif not keyed and (too_low := header_too_low(sheet, partial(_is_header, options))):
                faults.add(too_low)
            elif not keyed and (only_sheet or not _holds_something_else(sheet, options)):
                faults.add(_no_header(sheet, options))
            elif widest_row(sheet):
                sheet.notes.clear()
                sheet.note("left out, as it holds no trials.")
    _check_none_unnamed(found, faults)
    return found


def _is_header(options: TrialOptions, row: list[str]) -> bool:
    return all(candidates(row, role, options.columns) for role in _NEEDED)


def _keyed_table(sheet: Sheet, options: TrialOptions) -> Keyed | None:
    header = find_header(sheet, _NEEDED, options.columns)
    layout = None
    # A matrix may have just the words "Stimulus" and "Response" over it.
    if header is None or _is_banner(sheet, header):
        layout = find_matrix(sheet, options)
    if layout is not None:
        table, outside = matrix_table(sheet, layout, options)
    elif header is not None:
        table, outside = table_below(sheet, header, TRIAL_ROLES, options.columns, find_remarks)
        check_second_sitting(table)
    else:
        return None
    if table.cells.empty:
        return Keyed(sheet, table, "column", [])
    roles = (*NAMED_KEYS, "transducer", *OTHER_KEYS.values())
    return add_keys(sheet, table, outside, roles, options.name, evident=layout is not None)


def _is_banner(sheet: Sheet, row: int) -> bool:
    filled = [sum(map(bool, cells)) for cells in sheet.top[row : row + 3]]
    return filled[0] == 2 < max(filled)


def _check_none_unnamed(found: list[Keyed], faults: Faults) -> None:
    """A row left blank on one sheet must not turn that visit into another patient, or into no visit."""
    unnamed = [keyed for keyed in found if keyed.patient_from != "column"]
    for role in ("patient", "date"):
        lacking = [keyed.sheet for keyed in unnamed if keyed.table.values(role) in ([""], [keyed.sheet.path.stem])]
        stated = role == "patient" and all(keyed.patient_from != "file name" for keyed in unnamed)
        if 0 < len(lacking) < len(unnamed) and not stated:
            faults.add(f'{lacking[0].place}: it names no {role}, and other sheets do. Add a row "{role.title()}: …".')


def _no_header(sheet: Sheet, options: TrialOptions) -> str:
    headings = widest_row(sheet)
    if not headings:
        return f"{sheet.place}: it is empty."
    missing = [role for role in _NEEDED if not candidates(headings, role, options.columns)]
    wanted = " and no ".join(
        f"column {quoted(options.columns[role])}" if role in options.columns else f"{role} column" for role in missing
    )
    return (
        f"{sheet.place}: found no {wanted} among {listed(headings, 20)}, and no matrix with the same labels down "
        f"and across. Name the column, as in {option('columns', {missing[0]: 'NAME'})}."
    )


def _holds_something_else(sheet: Sheet, options: TrialOptions) -> bool:
    if sum(sum(map(bool, row)) > 1 for row in sheet.top) < 2:
        return True
    if _NOTES.fullmatch(sheet.name or sheet.path.stem) or audiogram_header(sheet, options) is not None:
        return True
    header = find_header(sheet, ["patient"], options.columns)
    is_list = header is not None and not any(cell.endswith(":") for cell in sheet.top[header])
    return is_list and any(re.search("name|birth|dob", cell, re.IGNORECASE) for cell in sheet.top[header or 0])
