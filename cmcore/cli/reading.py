"""Reads what the shared options name, with a spec's own settings beneath them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cmcore.analysis.settings import Settings
from cmcore.cli.console import say
from cmcore.cli.options import filters, pairs
from cmcore.files.options import ReadOptions
from cmcore.files.trials import load_trials
from cmcore.spec.loading import LoadedSpec, load_spec
from cmcore.tables import account
from cmcore.tables.selection import describe, select
from cmcore.workflow.settings import settings_from


@dataclass(frozen=True)
class Reading:
    spec: LoadedSpec
    options: ReadOptions
    trials: account.Reading
    settings: Settings
    paths: list[Any]  # of every input
    dropped: set[str]  # the patients that filters left out
    reference: account.Reading | None

    def without_dropped(self, reading: account.Reading) -> account.Reading:
        frame = reading.told()
        return replace(reading, frame=frame[~frame["patient"].isin(self.dropped)])


def read(files: list[Path], given: Mapping[str, Any]) -> Reading:
    """`given` holds a command's options by their parameter names."""
    loaded = load_spec(given.get("spec") or "clinical")
    own = loaded.spec.input
    single = ("name", "date_order", "values", "token_rows", "trials_per_row", "encoding")
    options = ReadOptions(
        own.columns | dict(pairs(given.get("column"), "--column")),
        own.labels | dict(pairs(given.get("label"), "--label")),
        *(getattr(own, name) if given.get(name) is None else given[name] for name in single),
    )
    only, exclude = (
        own.only | filters(given.get("only"), "--only"),
        own.exclude | filters(given.get("exclude"), "--exclude"),
    )
    everything = load_trials(files, options)
    trials = select(everything.frame, only, exclude)
    reference = load_trials(given["reference"], options, every_column=False) if given.get("reference") else None
    by, compare, baseline, seed, features = (
        given.get(name) for name in ("by", "compare", "baseline", "seed", "features")
    )
    settings = settings_from(
        loaded, by, compare, baseline, seed, features, reference and reference.told(), given.get("device")
    )
    say(describe(trials, [*only, *exclude, *(settings.by or ())]))
    everything.told()
    if reference is not None:
        say(f"Reference group: {reference.frame['patient'].nunique():,} people.")
    paths = [*(source.path for source in everything.sources), *loaded.paths, *filter(None, [features])]
    dropped = set(everything.frame["patient"].unique()) - set(trials["patient"].unique())
    return Reading(loaded, options, replace(everything, frame=trials), settings, paths, dropped, reference)
