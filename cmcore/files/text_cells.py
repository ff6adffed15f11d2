"""Parses delimited text a block at a time, so that a file of any size is read in one way and in little memory.

Arrow takes a block whose rows are all alike. Python's `csv`, which is several times slower, takes any other.
"""

import csv
import io
import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute
import pyarrow.csv

from cmcore.tables.table import narrowed

_TEXT = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())
_Part = tuple[np.ndarray, pyarrow.Array]  # a block's share of a column: a code for each row, and the text of each code


def split_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


class Cells:
    """Gathers a table's cells. `check_width` may refuse a block with more columns before it takes up memory."""

    def __init__(self, delimiter: str, width: int, check_width: Callable[[int], None]) -> None:
        self.delimiter, self.check_width = delimiter, check_width
        self.width = width  # of the last block
        self.rows = 0
        self.columns: list[list[_Part]] = []

    def add(self, lines: bytes, *, even_if_open: bool = False) -> bool:
        """Adds whole lines of UTF-8, unless they end inside a quote. Returns whether all their quotes are closed."""
        # A blank row goes last, and comes out blank only if no quote is open.
        blank = ("" if lines.endswith(b"\n") else "\n") + self.delimiter * (self.width - 1) + "\n"
        if parts := self._regular(b"".join([b"\n", lines, blank.encode()])):
            self._append(parts)
            return True
        rows = list(split_rows(lines.decode() + blank, self.delimiter))
        closed = not any(rows[-1])
        if closed or even_if_open:
            rows = rows[:-1] if closed else rows
            self.width = max([1, *map(len, rows)])
            self.check_width(self.width)
            self._append(list(_ragged(rows, self.width)))
        return closed

    def _regular(self, data: bytes) -> list[_Part] | None:
        """The rows between two blank ones. Without the first, Arrow would drop a byte order mark from a cell."""
        names = [str(number) for number in range(self.width)]
        try:
            table = pyarrow.csv.read_csv(
                pyarrow.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=names, skip_rows=1, block_size=len(data), use_threads=False),
                pyarrow.csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, _TEXT)),
            )
        except pyarrow.ArrowInvalid:
            return None
        columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
        is_open = columns[-1][-1].as_py() != ""
        if is_open or (b'"' in data and b' "' in data and any(map(_has_a_quote_after_spaces, columns))):
            return None
        return [(narrowed(own.indices.to_numpy()[:-1], len(own.dictionary)), own.dictionary) for own in columns]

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


def _has_a_quote_after_spaces(column: pyarrow.DictionaryArray) -> bool:
    """Arrow takes such a quote for a letter."""
    return bool(pyarrow.compute.match_substring_regex(column.dictionary, '^ +"').true_count)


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
