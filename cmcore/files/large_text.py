"""Parses a large table whose rows are all alike with Arrow, which is several times faster there than pandas."""

from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv

_BLOCK_BYTES = 8_000_000


def regular_columns(file: BinaryIO, encoding: str, delimiter: str, width: int) -> list[pd.Categorical] | None:
    """Each column's cells, or None if any row has another width. A closing line such as "END OF FILE" may."""
    closing: list[tuple[int, str]] = []

    def on_ragged(row: Any) -> str:
        closing.append((row.number, row.text))
        return "skip" if len(closing) == row.actual_columns == 1 and '"' not in row.text else "error"

    names = [str(number) for number in range(width)]
    kinds = dict.fromkeys(names, pyarrow.dictionary(pyarrow.int32(), pyarrow.string()))
    parts: list[list[tuple[np.ndarray, pyarrow.Array]]] = [[] for _ in names]
    file.seek(0)
    try:
        for batch in pyarrow.csv.open_csv(
            file,
            pyarrow.csv.ReadOptions(column_names=names, encoding=encoding, block_size=_BLOCK_BYTES, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=on_ragged
            ),
            pyarrow.csv.ConvertOptions(column_types=kinds, strings_can_be_null=False),
        ):
            for own, column in zip(parts, batch.columns):
                own.append((_narrow(column.indices.to_numpy(), len(column.dictionary)), column.dictionary))
    except (pyarrow.ArrowInvalid, UnicodeError):
        return None
    for number, text in closing:
        if number <= sum(len(codes) for codes, _ in parts[0]):
            return None
        for own in parts:
            own.append((np.zeros(1, np.int8), pyarrow.array([text if own is parts[0] else ""])))
    return [_joined(parts.pop(0)) for _ in names]


def _narrow(codes: np.ndarray, size: int) -> np.ndarray:
    return codes.astype(np.min_scalar_type(-size - 1))


def _joined(parts: list[tuple[np.ndarray, pyarrow.Array]]) -> pd.Categorical:
    """One column, from the codes and the texts of each block."""
    everything = pyarrow.concat_arrays([texts for _, texts in parts]).dictionary_encode()
    places = _narrow(everything.indices.to_numpy(), len(everything.dictionary))
    by_block = np.split(places, np.cumsum([len(texts) for _, texts in parts])[:-1])
    codes = np.concatenate([own[codes] for own, (codes, _) in zip(by_block, parts)])
    return pd.Categorical.from_codes(codes, pd.Index(everything.dictionary, dtype="str"), validate=False)
