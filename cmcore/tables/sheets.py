"""Opens CSV, TSV, xlsx and Parquet files as grids of text."""

import codecs
import csv
import hashlib
import io
import itertools
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import charset_normalizer
import clevercsv
import numpy as np
import pandas as pd

from cmcore import limits
from cmcore.errors import InputError, quoted
from cmcore.tables.values import as_text
from cmcore.tables.workbooks import workbook_cells

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
_WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", *_WORKBOOKS)


@dataclass(frozen=True)
class Sheet:
    """A grid of categorical text. Its rows and columns are numbered from 0, as in the file."""

    cells: pd.DataFrame
    path: Path | None = None
    name: str | None = None  # within a workbook
    sha256: str = ""
    widths: tuple[int, ...] = ()  # of the first rows of a text file, whose rows can be ragged
    label: str = "the frame"

    @property
    def place(self) -> str:
        """How a message names this sheet."""
        file = self.label if self.path is None else self.path.name
        return file if self.name is None else f"{file}, sheet {quoted(self.name)}"

    @cached_property
    def top(self) -> list[list[str]]:
        """The rows in which a header may stand."""
        return self.cells.head(limits.TITLE_ROWS).to_numpy(object).tolist()

    def at(self, row: int) -> str:
        """A row's place, numbered as the user's editor numbers it."""
        if self.path is None:
            return f"{self.place}, row {row - 1}"
        if not self.widths:
            return f"{self.place}, row {row + 1}"
        breaks = sum(
            column.cat.categories.str.count("\n").to_numpy()[column.cat.codes.to_numpy()[:row]].sum()
            for _, column in self.cells.items()
        )
        return f"{self.place}, line {row + 1 + int(breaks)}"


def list_files(paths: Paths) -> list[Path]:
    """The files named, with each folder replaced by the tables in it, and no file twice."""
    files: dict[Path, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        found = [path]
        if path.is_dir():
            found = sorted(
                file
                for file in path.iterdir()
                if file.suffix.lower() in _SUFFIXES and file.is_file() and not file.name.startswith((".", "~$"))
            )
            if not found:
                raise InputError(f"{path}: this folder holds no CSV, TSV, xlsx or Parquet file.")
        elif not path.exists():
            raise InputError(f"{path}: there is no such file or folder.")
        for file in found:
            files.setdefault(file.resolve(), file)
    if not files:
        raise InputError("No file was given.")
    return list(files.values())


def open_sheets(path: Path) -> list[Sheet]:
    """The sheets of a file: one, unless it is a workbook."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > limits.TEXT_FILE_BYTES
            data = b"" if too_large else file.read(limits.TEXT_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
    if too_large or len(data) > limits.TEXT_FILE_BYTES:
        raise InputError(f"{path.name}: the limit for a file is {limits.TEXT_FILE_BYTES:,} bytes. Split it.")
    sha256, suffix = hashlib.sha256(data).hexdigest(), path.suffix.lower()
    if suffix not in (".parquet", *_WORKBOOKS):
        cells, widths = _text_cells(data, path.name)
        return [Sheet(cells, path, None, sha256, widths)]
    try:
        grids = {None: _parquet_cells(data)} if suffix == ".parquet" else workbook_cells(data)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a damaged workbook can surface as a Rust panic, which is no Exception
        reason = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise InputError(f"{path.name}: cannot be read as {suffix[1:]} ({reason}). Save it again.") from None
    return [Sheet(cells, path, name, sha256) for name, cells in grids.items()]


def decode(data: bytes, name: str) -> str:
    """The text of a file."""
    return data.decode(_encoding(data, name)).lstrip("\ufeff")


def _encoding(data: bytes, name: str) -> str:
    # The first that decodes the whole file wins. The library's scores are not used: IPA looks like noise to them.
    order = ["utf_16", "utf_8", "cp1252"]
    matches = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=100, cp_isolation=order, preemptive_behaviour=False
    )
    match = min(matches, key=lambda found: order.index(found.encoding), default=None)
    if match is None or ("\0" in str(match) if match.encoding == "utf_16" else b"\0" in data):
        raise InputError(f"{name}: this is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return codecs.lookup(match.encoding).name


def frame_sheet(frame: pd.DataFrame, label: str) -> Sheet:
    """A frame as a sheet with its column names on top, so that it is checked just as a file is."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{label}: expected a pandas DataFrame; got {type(frame).__name__}.")
    return Sheet(_frame_cells(frame), label=label)


def recode(codes: np.ndarray, values: Any) -> pd.Categorical:
    """`values[codes]` as a categorical, where values may repeat or be null, and -1 takes the last."""
    merged, categories = pd.factorize(pd.Index(values, dtype="str"))
    if len(categories) == len(merged) and codes.min(initial=0) >= 0:
        return pd.Categorical.from_codes(codes, categories, validate=False)
    narrow = merged.astype(np.min_scalar_type(-len(merged) - 1))
    return pd.Categorical.from_codes(narrow[codes], categories, validate=False)


def _frame_cells(frame: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for number, (name, column) in enumerate(frame.items()):
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes, values = column.cat.codes.to_numpy(), column.cat.categories
        else:
            codes, values = pd.factorize(column.map(as_text) if column.dtype == object else column)
        texts = [*map(as_text, values.tolist()), str(name), ""]
        columns[number] = recode(np.concatenate([np.array([-2], codes.dtype), codes]), texts)
    return pd.DataFrame(columns, copy=False)


def _text_cells(data: bytes, name: str) -> tuple[pd.DataFrame, tuple[int, ...]]:
    encoding = _encoding(data, name)
    text = data[:1_000_000].decode(encoding, "ignore").lstrip("\ufeff")
    start = text[:20_000]
    lines = [line for line in start.splitlines()[: -1 if len(text) > len(start) else None] if line.strip()]
    sample = "\n".join([line for line in lines if not line.lstrip('"').startswith("# ")][-40:] or [start])
    try:
        dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
        delimiter = (dialect and dialect.delimiter) or ","
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        widths = tuple(map(len, itertools.islice(reader, 10 * limits.TITLE_ROWS))) or (0,)
        if max(widths) > limits.COLUMNS:
            raise InputError(f"{name}: the limit for a table is {limits.COLUMNS:,} columns.")
        if max(widths) * len(data) * text.count("\n") > limits.TABLE_CELLS * len(data[:1_000_000]):
            raise InputError(f"{name}: the limit for a table is {limits.TABLE_CELLS:,} cells. Split it.")
        cells = pd.read_csv(
            io.BytesIO(data),
            encoding=encoding,
            sep=delimiter,
            header=None,
            names=range(max(1, *widths)),
            index_col=False,
            dtype="category",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, clevercsv.Error, pd.errors.ParserError, pd.errors.EmptyDataError, UnicodeError) as error:
        if found := re.search(r"in line (\d+), saw", str(error)):
            raise InputError(f"{name}, line {found[1]}: more cells than the header has. Put text in quotes.") from None
        found = re.search(r"starting at row (\d+)", str(error))
        place = f"{name}, line {int(found[1]) + 1}" if found else name
        raise InputError(f'{place}: not a table, or a quote (") is never closed.') from None
    last = data[-10_000:].decode(encoding, "ignore").rpartition("\n")[2]
    if "\r" not in last and last[:1] != "#" and len(widths) > 2 and 0 < last.count(delimiter) < min(widths[-3:-1]) - 1:
        raise InputError(f"{name}, line {len(cells)}: the file ends in mid-row. Was it cut short?")
    stripped = {
        number: recode(column.cat.codes.to_numpy(), column.cat.categories.astype("str").str.strip())
        for number, column in cells.items()
    }
    return pd.DataFrame(stripped, copy=False), widths


def _parquet_cells(data: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
    if file.metadata.num_rows * file.metadata.num_columns > limits.TABLE_CELLS:
        raise ValueError(f"the limit for a table is {limits.TABLE_CELLS:,} cells")
    frame = file.read().to_pandas()
    labelled = frame.index.names != [None] or not pd.api.types.is_integer_dtype(frame.index)
    return _frame_cells(frame.reset_index() if labelled else frame)
