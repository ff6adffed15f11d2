"""Keeps or drops trials by the values of their columns, and says what is left."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from cmcore.errors import InputError, counted, listed, log, option, quoted
from cmcore.options import TrialOptions
from cmcore.roles import TRIAL_COLUMNS, TRIAL_ROLES, find_column
from cmcore.tables import values
from cmcore.tables.account import Reading
from cmcore.tables.dates import parse_date
from cmcore.tables.trials import as_names

_PARSERS: dict[str, Callable[[str], Any]] = {
    "patient": values.identifier,
    "snr": values.snr,
    "ear": values.ear,
    "date": lambda text: pd.Timestamp(parse_date(text)),
    "sitting": values.sitting,
    "stimulus": values.label,
    "response": values.label,
    "count": values.number,
}


def parse_values(name: str, wanted: Iterable[str]) -> list[Any]:
    """Values of a column, as a user spells them, in the form that a validated frame holds."""
    parsed = []
    for text in wanted:
        try:
            parsed.append(_PARSERS.get(name, values.text)(text))
        except ValueError as error:
            raise InputError(f"{name}: got {quoted(text)}; {error}.") from None
    return parsed


def matches(column: pd.Series, wanted: Iterable[str]) -> pd.Series:
    """Which rows of a validated column hold any of some values."""
    parsed = parse_values(str(column.name), wanted)
    if column.name in ("condition", "test"):
        folded = {text.casefold() for text in parsed if text}
        parsed = [name for name in column.dropna().unique() if name.casefold() in folded]
    return (column if column.name in TRIAL_COLUMNS else as_names(column)).isin(parsed)


def select(reading: Reading, options: TrialOptions, given: TrialOptions) -> Reading:
    """The trials that pass every filter.

    A value that was `given` for this run, and matches nothing, is refused as a likely slip. A spec's standing filter
    is for all of a lab's patients, so it need not match these.
    """
    trials = reading.frame
    for keyword, filters in (("only", given.only), ("exclude", given.exclude)):
        for name, wanted in filters.items():
            column = trials[find_column(name, trials.columns, keyword)]
            for text in wanted:
                if not matches(column, [text]).any():
                    there = listed(column.dropna().unique())
                    raise InputError(f"{option(keyword)} {name}: no trial has {quoted(text)}. There are: {there}.")
    keep = pd.Series(True, index=trials.index)
    for name, wanted in options.only.items():
        keep &= matches(trials[find_column(name, trials.columns, "only")], wanted)
    for name, wanted in options.exclude.items():
        try:
            found = find_column(name, trials.columns, "exclude")
        except InputError:
            log.warning("The spec excludes trials by %s, and these have no such column.", quoted(name))
        else:
            keep &= ~matches(trials[found], wanted)
    if not keep.any():
        raise InputError(f"{option('only')} and {option('exclude')} leave no trials.")
    return reading if keep.all() else replace(reading, frame=trials[keep].reset_index(drop=True))


def describe(trials: pd.DataFrame, used: Iterable[str] = ()) -> str:
    """What was understood, in a line or two. `used` names the other columns that options refer to."""
    counts = trials["count"].where(~trials["proportional"], 0)
    patients, dates = trials["patient"].nunique(), trials["date"].nunique()
    parts = [counted(patients, "patient")]
    if dates:
        parts.append(counted(dates, "date"))
    for name in ("ear", "condition"):
        found = trials[name].dropna().unique()
        parts.append(f"{name}s {listed(sorted(found), 6)}" if len(found) else f"no {name} given")
    if len(tests := trials["test"].unique()) > 1:
        parts.append(f"tests {listed(sorted(tests), 6)}")
    if counts.any():
        parts.append(f"{counts.sum():,.0f} trials, {counts[trials['response'].isna()].sum():,.0f} with no response")
    if trials["proportional"].any():
        parts.append("percentages without trial counts")
    spared = {name.casefold() for name in (*TRIAL_ROLES, *used)}
    ignored = [name for name in trials.columns if name.casefold() not in spared]
    return f"Read {'; '.join(parts)}." + (f"\nIgnored columns: {listed(ignored, 100)}." if ignored else "")
