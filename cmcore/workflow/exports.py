"""Result tables as CSV, xlsx and Parquet."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from cmcore.errors import log
from cmcore.workflow.files import Folder

WORKBOOK = "results.xlsx"
# Excel could hold five times as many, but writing and opening them takes minutes.
_MOST_SHEET_ROWS = 200_000


def printable(frame: pd.DataFrame) -> pd.DataFrame:
    """A table with quiet spelled out, and dates as days."""
    columns: dict[str, Any] = {}
    for name, column in frame.items():
        if name == "snr":
            codes, levels = pd.factorize(column)
            columns[name] = np.array([*("quiet" if snr == math.inf else f"{snr:g}" for snr in levels), None], object)[
                codes
            ]
        elif pd.api.types.is_datetime64_any_dtype(column):
            columns[name] = column.dt.strftime("%Y-%m-%d")
    return frame.assign(**columns)


def write_csv(frame: pd.DataFrame, target: Path | IO[str]) -> None:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""

    def guarded(texts: Any) -> Any:
        formula = texts.str.match(r"[=+\-@\t\r]", na=False) & ~texts.str.fullmatch(r"[+−\d., ]+(quiet)?", na=False)
        return texts.where(~formula, "'" + texts) if formula.any() else texts

    safe = frame.assign(**{str(name): guarded(column) for name, column in frame.items() if column.dtype == "str"})
    safe = printable(safe).set_axis(guarded(frame.columns.astype("str")), axis=1)
    # The byte-order mark is what tells Excel that a file is UTF-8.
    encoding = "utf-8-sig" if isinstance(target, Path) else None
    safe.to_csv(target, index=False, float_format="%.8g", encoding=encoding, lineterminator="\n")


def write_tables(tables: Mapping[str, pd.DataFrame], folder: Folder, formats: Sequence[str]) -> list[str]:
    """Writes all the files or none, and gives their names."""
    names = [f"{name}.{ending}" for name in tables for ending in formats if ending != "xlsx"]
    names += [WORKBOOK] if "xlsx" in formats else []
    with folder.staged(names) as staging:
        for name, path in staging.items():
            if name == WORKBOOK:
                path.write_bytes(_workbook(tables))
            elif name.endswith(".csv"):
                write_csv(tables[name.removesuffix(".csv")], path)
            else:
                with path.open("wb") as file:
                    tables[name.removesuffix(".parquet")].to_parquet(file, index=False)
    return names


def _workbook(tables: Mapping[str, pd.DataFrame]) -> bytes:
    import io

    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        bold, dated = book.add_format({"bold": True}), book.add_format({"num_format": "yyyy-mm-dd"})
        for name, frame in tables.items():
            sheet = book.add_worksheet(name)
            if len(frame) > _MOST_SHEET_ROWS:
                note = f"{name} has {len(frame):,} rows, too many for the workbook. Use its CSV or Parquet file."
                log.warning(note)
                sheet.write_string(0, 0, note)
                continue
            sheet.freeze_panes(1, 0)
            for number, (title, column) in enumerate(frame.items()):
                sheet.set_column(number, number, max(11, len(str(title)) + 2))
                sheet.write_string(0, number, str(title), bold)
                for row, value in zip(np.flatnonzero(column.notna()) + 1, column.dropna().tolist()):
                    if isinstance(value, str) or value == math.inf:  # always as text, never as a formula or link
                        sheet.write_string(row, number, value if isinstance(value, str) else "quiet")
                    else:
                        sheet.write(row, number, value, dated if isinstance(value, pd.Timestamp) else None)
    return data.getvalue()
