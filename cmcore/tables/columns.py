"""Finds a table's header, gives its columns their roles, and converts their text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cmcore.errors import Faults, InputError, listed, quoted
from cmcore.tables.sheets import Sheet, recode

SPELLINGS = {
    "patient": "patient patientid subject subjectid listener listenerid participant participantid id",
    "stimulus": "stimulus stimuli target stim presented",
    "response": "response responses resp heard answer",
    "ear": "ear testear side",
    "condition": "condition cond",
    "snr": "snr snrdb dbsnr",
    "token": "token",
    "date": "date testdate visitdate",
    "sitting": "sitting",
    "count": "count counts",
    "proportional": "proportional",
    "frequency": "frequency freq frequencyhz freqhz hz",
    "threshold": "threshold thresholddb thresholddbhl dbhl",
    "no_response": "noresponse",
    "device": "device",
    "aided": "aided",
    "conduction": "conduction",
}


def plain(name: str) -> str:
    """A column name without its case, punctuation or bracketed unit."""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def role_of(name: str, roles: Iterable[str]) -> str | None:
    """The role that a column name spells, if any."""
    spelled = plain(name)
    return next((role for role in roles if spelled in SPELLINGS[role].split()), None)


def candidates(header: list[str], role: str, columns: Mapping[str, str]) -> list[int]:
    """The columns that could have a role. A mapping by the user comes first, by exact name if one fits."""
    wanted = columns.get(role)
    if wanted is not None:
        for same in (str, str.casefold):
            if found := [number for number, name in enumerate(header) if same(name) == same(wanted)]:
                return found
    taken = {name.casefold() for name in columns.values()}
    return [n for n, name in enumerate(header) if name and name.casefold() not in taken and role_of(name, [role])]


def find_header(sheet: Sheet, roles: Iterable[str], columns: Mapping[str, str]) -> int | None:
    """The first row that names all of some roles."""
    return next((n for n, row in enumerate(sheet.top) if all(candidates(row, role, columns) for role in roles)), None)


@dataclass
class Table:
    """Categorical text under role names. The index gives each row's number in its sheet."""

    sheet: Sheet
    cells: pd.DataFrame
    typed: dict[str, str] = field(default_factory=dict)  # each role's column, as the user named it

    def fill(self, role: str, text: str) -> None:
        """Gives every row a value that came from outside the rows."""
        self.cells[role] = pd.Categorical.from_codes(np.zeros(len(self.cells), np.int8), pd.Index([text], dtype="str"))

    def texts(self, role: str) -> list[str]:
        """The distinct values of a column."""
        return self.cells[role].unique().tolist() if role in self.cells else []

    def convert(self, role: str, parse: Callable[[str], Any], faults: Faults, dtype: str = "category") -> Any:
        """Parses each distinct value once. A ValueError becomes a fault that says what was expected."""
        if role not in self.cells:
            codes, texts = np.zeros(len(self.cells), np.int8), [""]
        else:
            codes, texts = self.cells[role].cat.codes.to_numpy(), self.cells[role].cat.categories.tolist()
        values: list[Any] = [None] * len(texts)
        wrong = 0
        used = np.zeros(len(texts), bool)
        used[codes] = True
        for code in np.flatnonzero(used):
            try:
                values[code] = parse(texts[code])
            except ValueError as error:
                faults.add(f"{self._place(role, codes == code)}: got {quoted(texts[code])}; {error}.")
                if (wrong := wrong + 1) == 10:
                    break
        return recode(codes, values) if dtype == "category" else np.array(values, dtype)[codes]

    def _place(self, role: str, where: np.ndarray) -> str:
        if role not in self.typed:
            return f"{self.sheet.place}, {role}"
        rows = self.cells.index[where]
        others = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
        return f"{self.sheet.at(rows[0])}{others}, column {quoted(self.typed[role])}"


def table_below(sheet: Sheet, header_row: int, roles: Iterable[str], columns: Mapping[str, str]) -> Table:
    """The rows under a header. Columns with no role keep their own names."""
    header, faults = sheet.top[header_row], Faults()
    names: dict[int, str] = {}
    for role in roles:
        found = candidates(header, role, columns)
        if len(found) > 1:
            faults.add(
                f"{sheet.at(header_row)}: the {role} could be in any of the columns "
                f"{listed(header[n] for n in found)}. Choose with --column {role}=NAME, or rename one."
            )
        if found and found[0] in names:
            faults.add(f"{sheet.place}: {quoted(header[found[0]])} cannot be both {names[found[0]]} and {role}.")
        names.update(dict.fromkeys(found[:1], role))
    typed = {role: header[number] for number, role in names.items()}
    for number, name in enumerate(header):
        if name and number not in names:
            while name in names.values() or name in roles:
                name += " (2)"
            names[number] = name

    body = _data_rows(sheet.cells.iloc[header_row + 1 :], header)
    if sheet.widths:
        beyond = (body.iloc[:, sheet.widths[header_row] :] != "").any(axis=1)
        if beyond.any():
            faults.add(
                f"{sheet.at(beyond.idxmax())}: more cells than the header has. "
                "Is there a separator or a decimal comma inside a cell? Put that cell in quotes."
            )
    faults.raise_any()
    return Table(sheet, body[sorted(names)].rename(columns=names), typed)


def _data_rows(body: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """Drops blank rows, comments, repeats of the header, and a closing total or note."""
    if body.empty:
        return body
    filled = np.zeros(len(body), np.int16)
    repeated = np.ones(len(body), bool)
    for number, column in body.items():
        filled += (column != "").to_numpy()
        if repeated.any():
            repeated &= (column == header[number]).to_numpy()
    first = body[next((number for number, name in enumerate(header) if name), 0)]
    comment = np.asarray(first.cat.categories.str.match(r"#(\s|$)"), bool)[first.cat.codes]
    keep = (filled > 0) & ~repeated & ~comment
    for row in np.flatnonzero(keep)[:0:-1][:5]:
        text = first.iloc[row]
        numbers = all(re.fullmatch(r"[\d.,%]*", cell) for cell in body.iloc[row].drop(first.name))
        total = re.match(r"(grand )?totals?\b", text, re.IGNORECASE) and numbers
        note = filled[row] == 1 and len(text.split()) > 2 >= len(
            first[keep].iloc[0].split()
        )  # unless sentences are tested
        if not (total or note):
            break
        keep[row] = False
    return body if keep.all() else body[keep]


def find_column(name: str, available: Iterable[str], option: str) -> str:
    """The column of a validated frame that an option means."""
    names = list(available)
    role = role_of(name, [known for known in names if known in SPELLINGS])
    found = [known for known in names if known == name] or [k for k in names if k.casefold() == name.casefold()]
    if not found and role is None:
        raise InputError(f"{option}: there is no column {quoted(name)}. The columns are: {listed(names, 40)}.")
    return found[0] if found else str(role)
