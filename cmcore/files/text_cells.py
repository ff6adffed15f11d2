"""Parses delimited text a block at a time, so that a file of any size is read in one way and in little memory.

Arrow takes a block whose rows are all alike. Python's `csv`, which is several times slower, takes any other.
"""

import csv
import io
import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute
import pyarrow.csv

from cmcore.tables.table import narrowed

if TYPE_CHECKING:
    from _csv import Reader

_PIECE_SIZE = 1_000_000  # the bytes that one thread parses at a time, within the processor's cache
_TEXT = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())
_Part = tuple[np.ndarray, pyarrow.Array]  # a block's share of a column: a code for each row, and the text of each code


def split_rows(text: str, delimiter: str) -> "Reader":
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


class Cells:
    """Gathers a table's cells. `check_width` may refuse a block with more columns before it takes up memory."""

    def __init__(self, delimiter: str, width: int, check_width: Callable[[int], None]) -> None:
        self.delimiter, self.check_width = delimiter, check_width
        self.width = width  # of the last block
        self.rows = 0
        self.columns: list[list[_Part]] = []

    def add(self, lines: bytes, *, even_if_open: bool = False) -> bytes:
        """Adds whole lines of UTF-8. If they end inside a quote, the lines of that last row are handed back."""
        # A blank row goes last, and comes out blank only if no quote is open.
        blank = ("" if lines.endswith(b"\n") else "\n") + self.delimiter * (self.width - 1) + "\n"
        if pieces := self._regular(b"".join([b"\n", lines, blank.encode()])):
            for piece in pieces:
                self._append([_part(column) for column in piece.columns])
            return b""
        reader = split_rows(lines.decode() + blank, self.delimiter)
        rows, starts = [], [0]
        for row in reader:
            rows.append(row)
            starts.append(reader.line_num)
        if not even_if_open:
            rows.pop()  # the blank row, or the open one that swallowed it
        if rows:
            self.width = max([1, *map(len, rows)])
            self.check_width(self.width)
            self._append(list(_ragged(rows, self.width)))
        return b"".join(lines.splitlines(keepends=True)[starts[-2] :])

    def _regular(self, data: bytes) -> list[pyarrow.RecordBatch] | None:
        """The rows between two blank ones. Without the first, Arrow would drop a byte order mark from a cell."""
        names = [str(number) for number in range(self.width)]
        has_quotes = b'"' in data
        # Where a piece ends between a quoted \r and its \n, Arrow loses the \n.
        piece_size = len(data) if has_quotes and b"\r" in data else _PIECE_SIZE
        try:
            table = pyarrow.csv.read_csv(
                pyarrow.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=names, skip_rows=1, block_size=piece_size),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter, newlines_in_values=has_quotes, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, _TEXT), check_utf8=not data.isascii()),
            )
        except pyarrow.ArrowInvalid:
            return None
        is_open = table.columns[-1][-1].as_py() != ""
        if is_open or (has_quotes and b' "' in data and any(map(_has_a_quote_after_spaces, table.columns))):
            return None
        return table.slice(0, len(table) - 1).to_batches()

    def _append(self, parts: list[_Part]) -> None:
        rows = len(parts[0][0])
        self.columns += [[_blank(self.rows)] for _ in parts[len(self.columns) :]]
        for column, part in itertools.zip_longest(self.columns, parts):
            column.append(part or _blank(rows))
        self.rows += rows

    def frame(self) -> pd.DataFrame:
        """Gives up the cells, stripped and categorical."""
        columns, self.columns = self.columns, []
        with ThreadPoolExecutor(2) as threads:
            return pd.DataFrame(dict(enumerate(threads.map(_joined, columns))), copy=False)


def _part(column: pyarrow.DictionaryArray) -> _Part:
    return narrowed(column.indices.to_numpy(), len(column.dictionary)), column.dictionary


def _ragged(rows: list[list[str]], width: int) -> Iterator[_Part]:
    """The columns of rows that may end early."""
    cells = pyarrow.array(list(itertools.chain.from_iterable(rows)), pyarrow.string())
    widths = np.array([*map(len, rows)], int)
    starts, reaching = widths.cumsum() - widths, np.arange(len(rows))
    for number in range(width):
        reaching = reaching[widths[reaching] > number]
        own = cells.take(starts[reaching] + number).dictionary_encode()
        codes, blank = _blank(len(rows))
        codes = narrowed(codes, len(own.dictionary) + 1)
        codes[reaching] = own.indices.to_numpy() + 1
        yield codes, pyarrow.concat_arrays([blank, own.dictionary])


def _has_a_quote_after_spaces(column: pyarrow.ChunkedArray) -> bool:
    """Arrow takes such a quote for a letter."""
    return any(pyarrow.compute.match_substring_regex(own.dictionary, '^ +"').true_count for own in column.chunks)


def _blank(rows: int) -> _Part:
    return np.zeros(rows, np.int8), pyarrow.array([""])


def _joined(parts: list[_Part]) -> pd.Categorical:
    """One column, with its texts in order. The parts are used up."""
    texts = pyarrow.compute.utf8_trim_whitespace(pyarrow.concat_arrays([own for _, own in parts]))
    ranks = pyarrow.compute.rank(texts, tiebreaker="dense").to_numpy().astype(np.int64) - 1
    examples = np.empty(ranks.max() + 1, np.int64)
    examples[ranks] = np.arange(len(ranks))
    by_block = np.split(narrowed(ranks, len(examples)), np.cumsum([len(own) for _, own in parts])[:-1])
    codes = np.concatenate([own.take(codes) for own, (codes, _) in zip(by_block, parts)])
    parts.clear()
    return pd.Categorical.from_codes(codes, pd.Index(texts.take(examples), dtype="str"), validate=False)
