"""Trial tables and matrices, from files or frames, as one validated frame."""

import hashlib
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cmcore import limits
from cmcore.errors import Faults, InputError, listed, log, quoted
from cmcore.tables import values
from cmcore.tables.columns import Table, find_header, table_below
from cmcore.tables.dates import order_of, parse_date
from cmcore.tables.labels import align_labels, is_no_response, label
from cmcore.tables.options import ReadOptions
from cmcore.tables.provenance import remember
from cmcore.tables.schemas import as_plain_text, conform
from cmcore.tables.sheets import Paths, frame_sheet, list_files, recode
from cmcore.tables.trial_files import KEYS, ROLES, no_header, trial_tables

# Shorter runs of trials can be alike by chance.
_SURELY_A_COPY = 20


def read_trials(
    paths: Paths,
    *,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    name: str | None = None,
    date_order: str | None = None,
    values: str | None = None,
    token_rows: str | None = None,
    trials_per_row: int | None = None,
) -> pd.DataFrame:
    """Reads trial tables and confusion matrices from files or folders (docs/inputs.md).

    `columns` maps a role to a column, as in {"stimulus": "C"}, and `labels` respells labels.
    `name` is a pattern for file or sheet names, such as "{patient}_{date}". `date_order` is "day"
    or "month". For matrices, `values` is "counts" or "percent", `token_rows` is a pattern such as
    "{stimulus}_{talker}", and `trials_per_row` turns percentages into counts.

    Raises `InputError`, with every fault in one message.
    """
    options = ReadOptions(columns or {}, labels or {}, name, date_order, values, token_rows, trials_per_row)
    return as_plain_text(load_trials(paths, options))


def load_trials(paths: Paths, options: ReadOptions, *, every_column: bool = True) -> pd.DataFrame:
    """`read_trials`, with text left categorical, which is faster to count.

    With `every_column`, a mapped column that no table has is refused as a likely slip.
    """
    files, faults = list_files(paths), Faults()
    tables, frames = [], []
    for path in files:
        try:
            found = trial_tables(path, options, faults, alone=len(files) == 1)
        except InputError as error:
            faults.add(str(error))
            continue
        order = options.date_order or order_of(text for table in found for text in table.texts("date"))
        frames += [_convert(table, options.labels, order, faults) for table in found]
        tables += found
    typed = {name.casefold() for table in tables for name in table.typed.values()}
    for role, name in options.columns.items():
        if every_column and tables and role in ROLES and name.casefold() not in typed:
            faults.add(f"--column {role}={name}: no table has a column {quoted(name)}.")
    faults.raise_any()
    if not frames:
        raise InputError(f"There are no trials in {listed(file.name for file in files)}.")

    sources = [(table.sheet, frame["patient"].unique().tolist()) for table, frame in zip(tables, frames)]
    trials = frames[0] if len(frames) == 1 else _concatenate(_without_copies(tables, frames))
    return remember(_finish(trials), sources)


def check_trials(frame: pd.DataFrame, labels: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Validates a frame by the rules for a file. Text comes back categorical."""
    sheet = frame_sheet(frame, "trials")
    exact = {role: role for role in ROLES if role in frame.columns}
    if find_header(sheet, ("stimulus", "response"), exact) != 0:
        raise InputError(no_header(sheet, ReadOptions()))
    table, faults = table_below(sheet, 0, ROLES, exact), Faults()
    if table.texts("patient") == [""]:
        del table.cells["patient"]
    trials = _convert(table, labels or {}, order_of(table.texts("date")), faults)
    faults.raise_any()
    trials = _finish(trials)
    trials.attrs = frame.attrs
    return trials


def _convert(table: Table, labels: Mapping[str, str], date_order: str | None, faults: Faults) -> pd.DataFrame:
    mapping = {label(old): new for old, new in labels.items()}

    def respelled(cell: str) -> str:
        cleaned = label(cell) or ""
        return label(mapping.get(cleaned, cleaned)) or ""

    def response(cell: str) -> str | None:
        return None if is_no_response(respelled(cell)) else respelled(cell)

    convert = partial(table.convert, faults=faults)
    proportional = convert("proportional", lambda cell: bool(values.yes_or_no(cell)), dtype="bool")
    counts = np.ones(len(table.cells))
    if "count" in table.cells:
        for shares, parse in ((False, values.count), (True, values.amount)):
            rows = proportional == shares
            part = Table(table.sheet, table.cells.loc[rows, ["count"]], table.typed)
            counts[rows] = part.convert("count", parse, faults, "float64")
    columns: dict[str, Any] = {
        "patient": convert("patient", values.required_text if "patient" in table.cells else values.text),
        "date": convert("date", partial(parse_date, order=date_order), dtype="datetime64[ns]"),
        "ear": convert("ear", values.ear),
        "condition": convert("condition", values.text),
        "snr": convert("snr", values.snr, dtype="float64"),
        "sitting": convert("sitting", values.sitting),
        "token": convert("token", values.text),
        "stimulus": convert("stimulus", lambda cell: values.required_text(respelled(cell))),
        "response": convert("response", response),
        "count": counts,
        "proportional": proportional,
    }
    for name, column in table.cells.items():
        if name not in columns:
            texts = column.cat.categories
            columns[name] = recode(column.cat.codes.to_numpy(), texts.where(texts != ""))
    return pd.DataFrame(columns, copy=False)


def _without_copies(tables: list[Table], frames: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Counts a visit that stands in two files once, and refuses sheets that nothing tells apart."""
    seen: dict[tuple[Any, ...], Table] = {}
    unnamed: dict[tuple[Any, ...], Table] = {}
    faults, kept = Faults(), []
    for table, frame in zip(tables, frames):
        hashes = pd.util.hash_pandas_object(frame, index=False).to_numpy()
        visits = frame.groupby(["patient", "date"], dropna=False, observed=True).indices
        keep = np.ones(len(frame), bool)
        for rows in [slice(None), *(rows for rows in visits.values() if len(rows) >= _SURELY_A_COPY)]:
            first = seen.setdefault((hashlib.sha256(hashes[rows]).digest(),), table)
            if first is not table and keep[rows].any():
                keep[rows] = False
                log.warning("%s repeats trials from %s. They are counted once.", table.sheet.place, first.sheet.place)
        kept.append(frame[keep])
        if "patient" not in table.typed:
            for key in kept[-1][[*KEYS, "sitting"]].drop_duplicates().itertuples(index=False):
                first = unnamed.setdefault(tuple(map(str, key)), table)
                if first is not table:
                    faults.add(
                        f"{first.sheet.place} and {table.sheet.place} both hold patient {quoted(key.patient)}, with "
                        'the same date, ear, condition and SNR. Tell them apart with a row such as "Date: 2026-01-31" '
                        'above each, or say what their names mean, as in --name "{patient}" or --name "{condition}".'
                    )
    faults.raise_any()
    return kept


def _concatenate(frames: list[pd.DataFrame]) -> pd.DataFrame:
    columns = {}
    for name in dict.fromkeys(name for frame in frames for name in frame):
        parts = [frame[name] if name in frame else recode(np.zeros(len(frame), int), [None]) for frame in frames]
        categorical = isinstance(parts[0].dtype, pd.CategoricalDtype)
        columns[name] = pd.api.types.union_categoricals(parts) if categorical else np.concatenate(parts)
    return pd.DataFrame(columns, copy=False)


def _finish(trials: pd.DataFrame) -> pd.DataFrame:
    if not trials["count"].all():
        trials = trials[trials["count"] > 0].reset_index(drop=True)
    if trials.empty:
        raise InputError("There are no trials: the table has no rows, or every count is 0.")
    if len(trials["patient"].cat.categories) > limits.PATIENTS:
        raise InputError(
            f"There are {len(trials['patient'].cat.categories):,} patients, and the limit is {limits.PATIENTS:,}. "
            "Is that the right column? Choose with --column patient=NAME."
        )
    conditions, first = trials["condition"].cat, dict[str, str]()
    spellings = [first.setdefault(name.casefold(), name) for name in conditions.categories]
    trials = align_labels(trials.assign(condition=recode(conditions.codes.to_numpy(), [*spellings, None])))

    # Every rule is about one column, so it is enough to check the text that each can hold, and its extremes.
    distinct = {name: _representatives(trials[name]) for name in ROLES[:-1]}
    cycle = np.arange(max(map(len, distinct.values())))
    conform(pd.DataFrame({name: part[cycle % len(part)] for name, part in distinct.items()}), "trials")
    return trials


def _representatives(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.array([*column.cat.categories, *([None] if column.hasnans else [])], object)
    return np.array([column.min(), column.max()], object)
