"""Opens CSV and TSV files, without ever holding the whole of a large one as text."""

import csv
import hashlib
import io
import re
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

import clevercsv
import pandas as pd

from cmcore import limits
from cmcore.errors import InputError
from cmcore.files.decoding import decode, not_text, note_code_page
from cmcore.files.large_text import regular_columns
from cmcore.files.sheets import MISSING, Sheet
from cmcore.tables.table import recode

START_BYTES = 1_000_000
_DIALECT_LETTERS = 20_000  # finding a dialect is slow
_PARSED_AT_ONCE = 1_000_000  # cells
_R_VALUES = {"NA", "TRUE", "FALSE", "Inf"}


def text_sheet(file: BinaryIO, start: bytes, path: Path, encoding: str | None) -> tuple[Sheet, str]:
    """The sheet of a file whose `start` has been read, and its SHA-256. One past a limit is refused before loading."""
    first_lines, used = decode(start if len(start) < START_BYTES else _whole_lines(start), path.name, encoding)
    delimiter, widths = _layout(first_lines, path.name)
    if max(widths) > limits.COLUMNS:
        raise InputError(f"{path.name}: the limit for a table is {limits.COLUMNS:,} columns.")
    if not file.seekable():  # a pipe cannot be read twice
        file = io.BytesIO(start + file.read(limits.TEXT_FILE_BYTES))
    lines, digest, telling = _survey(file, b"\n" if b"\n" in start else b"\r")
    if max(widths) * lines > limits.TABLE_CELLS:
        raise InputError(
            f"{path.name}: it has {lines:,} lines and {max(widths):,} columns, and the limit for a table is "
            f"{limits.TABLE_CELLS:,} cells. Split it."
        )
    sample, used = (first_lines, used) if "16" in used or not telling else decode(telling, path.name, encoding)
    large, from_r = lines * max(widths) > _PARSED_AT_ONCE, _is_from_r(first_lines)
    is_plain = large and not from_r and set(widths[:-1]) == {max(widths)} and f'{delimiter} "' not in first_lines
    columns = regular_columns(file, used, delimiter, max(widths)) if is_plain else None
    if columns is None:
        file.seek(0)
        try:
            with io.TextIOWrapper(file, used, newline="") as text:
                marked = io.StringIO(_with_missing_marked(text.read(), delimiter), newline="") if from_r else text
                columns = _columns(_Padded(marked), path.name, delimiter, widths, in_parts=large)
        except UnicodeError:
            raise not_text(path.name, used) from None
    cells = pd.DataFrame(dict(enumerate(map(_stripped, columns))), copy=False)
    sheet = Sheet(cells, path, widths=widths, delimiter=delimiter)
    note_code_page(sheet, sample, used)
    return sheet, digest


def _survey(file: BinaryIO, ending: bytes) -> tuple[int, str, bytes]:
    """A file's number of lines, its SHA-256, and its first lines that are not ASCII, which tell its encoding."""
    file.seek(0)
    lines, digest, telling = 0, hashlib.sha256(), b""
    while block := file.read(START_BYTES) + file.readline():
        lines += block.count(ending)
        digest.update(block)
        telling = telling or (b"" if block.isascii() else block)
    return lines, digest.hexdigest(), telling


class _Padded(io.TextIOBase):
    """A text, and then a blank row. That keeps pandas from taking a column for numbers, and 007 for 7."""

    def __init__(self, text: TextIO) -> None:
        self.text, self.padding = text, ["\n\n"]
        self.ending = ""  # its last letters so far

    def read(self, size: int | None = -1, /) -> str:
        letters = self.text.read(size or -1)
        if "\0" in letters:
            raise UnicodeError
        self.ending = (self.ending + letters[-10_000:])[-10_000:]
        return letters or (self.padding.pop() if self.padding else "")


def _whole_lines(start: bytes) -> bytes:
    end = max(start.rfind(b"\n"), start.rfind(b"\r")) + 1 or len(start)
    return start[: end + (end % 2 == 1 and start[end : end + 1] == b"\0")]  # UTF-16 has two bytes a letter


def _layout(text: str, name: str) -> tuple[str, list[int]]:
    """The delimiter, and the number of cells in each of the first rows."""
    lines = [line for line in text.splitlines()[: 10 * limits.TITLE_ROWS] if line.strip()]
    rows = [line for line in lines if not line.lstrip('"').startswith("# ")]
    sample = "\n".join((rows if len(rows) > 1 else lines)[-40:])[:_DIALECT_LETTERS]
    try:
        dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
        delimiter = (dialect and dialect.delimiter) or ","
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        return delimiter, [*map(len, reader)] or [0]
    except (csv.Error, clevercsv.Error):
        raise InputError(f'{name}: not a table, or a quote (") is never closed.') from None


def _columns(text: _Padded, name: str, delimiter: str, widths: list[int], *, in_parts: bool) -> list[Any]:
    try:
        cells = pd.read_csv(
            cast(TextIO, text),
            sep=delimiter,
            header=None,
            names=range(max(1, *widths)),
            index_col=False,
            dtype="category",
            low_memory=in_parts,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        if found := re.search(r"in line (\d+), saw", str(error)):
            raise InputError(f"{name}, line {found[1]}: more cells than the header has. Put text in quotes.") from None
        found = re.search(r"starting at row (\d+)", str(error))
        place = f"{name}, line {int(found[1]) + 1}" if found else name
        raise InputError(f'{place}: not a table, or a quote (") is never closed.') from None
    last = text.ending.rpartition("\n")[2]
    if "\r" not in last and last[:1] != "#" and len(widths) > 2 and 0 < last.count(delimiter) < min(widths[-3:-1]) - 1:
        raise InputError(f"{name}, line {len(cells) - 1}: the file ends in mid-row. Was it cut short?")
    return [column.array for _, column in cells.items()]


def _stripped(column: pd.Categorical) -> pd.Categorical:
    stripped = column.categories.astype("str").str.strip()
    return column if len(stripped) and stripped.equals(column.categories) else recode(column.codes, stripped)


def _is_from_r(start: str) -> bool:
    unquoted = re.sub(r'"[^"]*"?', "", start[:_DIALECT_LETTERS].rpartition("\n")[0])
    return start.startswith('"') and set(re.findall(r"(?<!\d)[^\W\d_]+", unquoted)) <= _R_VALUES


def _with_missing_marked(text: str, delimiter: str) -> str:
    """R puts all text in quotes, so its NA without them is a missing value and no label."""
    if "NA" not in text:
        return text
    edge = rf"[^{re.escape(delimiter)}\r\n]"
    parts = re.finditer(rf'(?:"[^"]*+"|[^"N]++)++|(?<!{edge})(NA)(?!{edge})|.', text, re.DOTALL)
    return "".join(MISSING if part[1] else part[0] for part in parts)
