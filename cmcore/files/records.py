"""Opens Parquet and JSON files."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd

from cmcore import limits
from cmcore.errors import InputError
from cmcore.files.sheets import Sheet, grid
from cmcore.files.text import decode, note_code_page
from cmcore.tables.table import recode
from cmcore.tables.values import as_text


def parquet_sheet(data: bytes, path: Path) -> Sheet:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
    _check_size(path, file.metadata.num_rows, file.metadata.num_columns)
    frame = file.read().to_pandas()
    if frame.index.names != [None] or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index()
    columns = {}
    for number, (name, column) in enumerate(frame.items()):
        codes, cells = pd.factorize(column.map(as_text) if column.dtype == object else column)
        columns[number] = recode(np.concatenate([[-2], codes]), [*map(as_text, cells.tolist()), str(name), ""])
    return Sheet(pd.DataFrame(columns, copy=False), path)


def json_sheet(data: bytes, path: Path, encoding: str | None) -> Sheet:
    """A list of rows, an object of columns, or an object with one list of rows beside keys such as "patient"."""
    text, used = decode(data, path.name, encoding)
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=_without_repeats)
    if path.suffix.lower() == ".jsonl":
        content = [decoder.decode(line) for line in text.split("\n") if line.strip()]
    else:
        content = decoder.decode(text)
    above: list[list[object]] = []
    if isinstance(content, dict):
        lists = [name for name, value in content.items() if _are_all(dict, value)]
        if len(lists) == 1:
            above = [[f"{name}:", value] for name, value in content.items() if name != lists[0]]
            content = content[lists[0]]
        elif _are_all(list, [*content.values()]) or _are_all(dict, [*content.values()]):
            content = pd.DataFrame(content, dtype=object).to_dict("records")
    if _are_all(dict, content):
        header = list(dict.fromkeys(name for record in content for name in record))
        _check_size(path, len(content), len(header))
        content = [header, *([record.get(name) for name in header] for record in content)]
    rows = [*above, *content] if _are_all(list, content) else [["JSON that is no table of rows or columns"]]
    sheet = Sheet(grid([[as_text(cell) for cell in row] for row in rows]), path)
    note_code_page(sheet, text, used)
    return sheet


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("an object has one key twice")
    return dict(pairs)


def _are_all(kind: type, items: object) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(item, kind) for item in items)


def _check_size(path: Path, rows: int, columns: int) -> None:
    if columns > limits.COLUMNS or rows * columns > limits.TABLE_CELLS:
        raise InputError(
            f"{path.name}: it has {rows:,} rows and {columns:,} columns, and the limit for a table is "
            f"{limits.COLUMNS:,} columns and {limits.TABLE_CELLS:,} cells. Split it."
        )
