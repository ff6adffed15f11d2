"""Opens CSV and TSV files."""

import codecs
import csv
import io
import re
from functools import partial
from pathlib import Path

import charset_normalizer
import clevercsv
import pandas as pd

from cmcore import limits
from cmcore.errors import InputError, option, quoted
from cmcore.files.sheets import MISSING, Sheet
from cmcore.tables.table import recode

_START_BYTES = 1_000_000
_DIALECT_LETTERS = 20_000  # finding a dialect is slow
_PARSED_AT_ONCE = 20_000_000  # letters; joining the parts of a wide table is slow
_R_VALUES = {"NA", "TRUE", "FALSE", "Inf"}
_ENCODINGS = ["utf_16", "utf_8", "cp1252"]


def decode(data: bytes, name: str, encoding: str | None = None) -> tuple[str, str]:
    """The text of a file, and its encoding."""
    try:
        encoding = codecs.lookup(encoding or _encoding_of(data)).name
        text = data.decode(encoding)
        if "\0" not in text:
            return text.lstrip("\ufeff"), encoding
    except (LookupError, UnicodeError):
        pass
    raise InputError(
        f"{name}: this is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
        f"Save it as UTF-8, or name its code page, as in {option('encoding', 'cp1250')}."
    )


def _encoding_of(data: bytes) -> str:
    # The first that decodes the whole file wins. The library's scores are not used: IPA looks like noise to them.
    matches = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default="")


def note_code_page(sheet: Sheet, text: str, encoding: str) -> None:
    """A code page is a guess, which a word with an accent lets the user check."""
    if not encoding.startswith("utf") and (letter := re.search(r"[^\x00-\x7f]", text)):
        before, after = text[max(0, letter.start() - 20) : letter.start()], text[letter.start() : letter.end() + 20]
        word = re.split(r'[ \t\r\n,;|"]', before)[-1] + re.split(r'[ \t\r\n,;|"]', after)[0]
        sheet.note(
            f"not Unicode, so it was read as {encoding.replace('cp1252', 'Windows-1252 (cp1252)')}, as in "
            f"{quoted(word)}. If that looks wrong, name its code page, as in {option('encoding', 'cp1250')}."
        )


def text_sheet(path: Path, encoding: str | None) -> tuple[Sheet, bytes]:
    """The sheet, and the bytes that it was read from. A file past a limit is refused before it is loaded."""
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
        whole = len(start) < _START_BYTES
        first_lines, _ = decode(start if whole else _whole_lines(start), path.name, encoding)
        delimiter, widths = _layout(first_lines, path.name)
        if max(widths) > limits.COLUMNS:
            raise InputError(f"{path.name}: the limit for a table is {limits.COLUMNS:,} columns.")
        ending = b"\n" if b"\n" in start else b"\r"
        lines = start.count(ending)
        if path.is_file():  # a pipe cannot be read twice
            lines += sum(block.count(ending) for block in iter(partial(file.read, _START_BYTES), b""))
            file.seek(len(start))
        if max(widths) * lines > limits.TABLE_CELLS:
            raise InputError(
                f"{path.name}: it has {lines:,} lines and {max(widths):,} columns, and the limit for a table is "
                f"{limits.TABLE_CELLS:,} cells. Split it."
            )
        data = start + file.read(limits.TEXT_FILE_BYTES)
    text, encoding = decode(data, path.name, encoding)
    sheet = Sheet(_cells(text, path.name, delimiter, widths), path, widths=widths, delimiter=delimiter)
    note_code_page(sheet, text, encoding)
    return sheet, data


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


def _cells(text: str, name: str, delimiter: str, widths: list[int]) -> pd.DataFrame:
    try:
        cells = pd.read_csv(
            # A blank row keeps pandas from taking any column for numbers, which would lose the zeros of 007.
            io.BytesIO(_with_missing_marked(text, delimiter).encode() + b"\n\n"),
            sep=delimiter,
            header=None,
            names=range(max(1, *widths)),
            index_col=False,
            dtype="category",
            low_memory=len(text) > _PARSED_AT_ONCE,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (pd.errors.ParserError, pd.errors.EmptyDataError, UnicodeError) as error:
        if found := re.search(r"in line (\d+), saw", str(error)):
            raise InputError(f"{name}, line {found[1]}: more cells than the header has. Put text in quotes.") from None
        found = re.search(r"starting at row (\d+)", str(error))
        place = f"{name}, line {int(found[1]) + 1}" if found else name
        raise InputError(f'{place}: not a table, or a quote (") is never closed.') from None
    last = text[-10_000:].rpartition("\n")[2]
    if "\r" not in last and last[:1] != "#" and len(widths) > 2 and 0 < last.count(delimiter) < min(widths[-3:-1]) - 1:
        raise InputError(f"{name}, line {len(cells) - 1}: the file ends in mid-row. Was it cut short?")
    return pd.DataFrame({number: _stripped(column.array) for number, column in cells.items()}, copy=False)


def _stripped(column: pd.Categorical) -> pd.Categorical:
    cells = column.categories.tolist()
    stripped = [cell.strip() for cell in cells]
    return column if cells and stripped == cells else recode(column.codes, stripped)


def _with_missing_marked(text: str, delimiter: str) -> str:
    """R puts all text in quotes, so its NA without them is a missing value and no label."""
    unquoted = re.sub(r'"[^"]*"?', "", text[:_DIALECT_LETTERS].rpartition("\n")[0])
    if not text.startswith('"') or not set(re.findall(r"(?<!\d)[^\W\d_]+", unquoted)) <= _R_VALUES:
        return text
    edge = rf"[^{re.escape(delimiter)}\r\n]"
    parts = re.finditer(rf'(?:"[^"]*+"|[^"N]++)++|(?<!{edge})(NA)(?!{edge})|.', text, re.DOTALL)
    return "".join(MISSING if part[1] else part[0] for part in parts)
