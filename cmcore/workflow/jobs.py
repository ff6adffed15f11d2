"""Computes the tables that a spec needs, and cuts them into a job for each patient."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from cmcore.analysis.analyze import Tables, compute, split_patients, tables_of
from cmcore.analysis.comparisons import baseline_key
from cmcore.analysis.settings import Settings
from cmcore.errors import InputError
from cmcore.report.job import Job, Layout
from cmcore.tables.account import Reading
from cmcore.tables.roles import KEYS, TRIAL_COLUMNS
from cmcore.tables.table import recode
from cmcore.tables.trials import as_names
from cmcore.workflow.executors import Here, run_all
from cmcore.workflow.hearing import hearing_tables


@dataclass(frozen=True)
class Inputs:
    """Validated frames."""

    trials: Reading
    audiograms: Reading | None = None
    patients: Reading | None = None
    reference: Reading | None = None

    @property
    def readings(self) -> dict[str, Reading]:
        return {kind: reading for kind, reading in vars(self).items() if reading is not None}


def for_reports(trials: pd.DataFrame, settings: Settings) -> tuple[pd.DataFrame, Settings]:
    """Reports know the five standard keys, so any other that --by names becomes part of the condition."""
    by = settings.by or ()
    if "patient" not in by and trials["patient"].nunique() > 1:
        raise InputError("A patient's report holds no other patient's data, so --by must include patient.")
    if others := [name for name in by if name not in KEYS]:
        trials = trials.assign(**{name: as_names(trials[name]) for name in others})
        groups = trials.groupby((["condition"] if "condition" in by else []) + others, dropna=False, observed=True)
        names = [
            ", ".join(value if name == "condition" else f"{name} {value}" for name, value in keys.dropna().items())
            or None
            for _, keys in groups.size().index.to_frame().iterrows()
        ]
        trials = trials.assign(condition=recode(groups.ngroup().to_numpy(), names))
    keys = tuple(name for name in KEYS if name in by or name == "patient" or (name == "condition" and others))
    baseline = f"{others[0]} {settings.baseline}" if others and settings.baseline else None
    settings = replace(settings, baseline=baseline) if baseline in trials["condition"].cat.categories else settings
    # Visits are always judged together, so that a report's many comparisons do not add up to a false alarm.
    dated = (settings.compare or baseline_key(trials, settings.baseline or "")) == "date"
    return trials, replace(settings, by=keys, compare="visits" if dated else settings.compare or "condition")


def patient_jobs(
    inputs: Inputs, needs: list[str], settings: Settings, layout: Layout, executor: Executor | None
) -> Iterator[Job | tuple[Any, BaseException]]:
    """A job for each patient, or the patient and the error that stopped the analysis."""
    own_files = {kind: reading for kind, reading in inputs.readings.items() if kind != "reference"}
    sums = {kind: reading.checksums() for kind, reading in own_files.items()}
    cautions = [reading.cautions() for reading in own_files.values()]
    everyone = {"reference": [source.sha256 for source in inputs.reference.sources] if inputs.reference else []}
    patients = None if inputs.patients is None else inputs.patients.frame
    details = {} if patients is None else patients.set_index("patient").to_dict("index")
    analyse = partial(tables_of, names=needs, settings=settings)
    for trials, tables in _analysed(inputs.trials.frame, analyse, executor):
        if isinstance(tables, BaseException):
            yield _name(trials["patient"].iloc[0]), tables
            continue
        tables = {name: _with_all_keys(table) for name, table in tables.items()}
        if inputs.audiograms is not None:
            tables |= hearing_tables(inputs.audiograms.frame, trials, patients)
        rows = {name: table.groupby(table["patient"].fillna("")).indices for name, table in tables.items()}
        for patient, own in trials.groupby(trials["patient"].astype("str").fillna("")):
            yield Job(
                layout,
                patient or None,
                {name: table.iloc[rows[name].get(patient, [])] for name, table in tables.items()},
                {name: value for name, value in details.get(patient, {}).items() if isinstance(value, str)},
                _dates(own),
                {kind: found.get(patient, []) for kind, found in sums.items()}
                | {kind: list(dict.fromkeys(found)) for kind, found in everyone.items()}
                | {"trials as analysed": [_digest(own)]},
                tuple(dict.fromkeys(text for found in cautions for text in found.get(patient or None, []))),
            )


def cohort_job(inputs: Inputs, needs: list[str], settings: Settings, layout: Layout, executor: Executor | None) -> Job:
    trials, files = inputs.trials.frame, [source.sha256 for source in inputs.trials.sources]
    cautions = tuple(dict.fromkeys(note.caution for note in inputs.trials.notes if note.caution))
    sums = {"trials": files, "trials as analysed": [_digest(trials)]}
    return Job(
        layout,
        None,
        compute(trials, needs, settings, executor),
        dates=_dates(trials),
        checksums=sums,
        cautions=cautions,
    )


def _analysed(
    trials: pd.DataFrame, analyse: Any, executor: Executor | None
) -> Iterator[tuple[pd.DataFrame, Tables | BaseException]]:
    """Batches with their tables. A batch that fails is tried patient by patient, to find whose fault it is."""
    for batch, tables in run_all(executor or Here(), analyse, split_patients(trials), 16 if executor else 1):
        if isinstance(tables, BaseException) and batch["patient"].nunique() > 1:
            yield from run_all(executor or Here(), analyse, split_patients(batch, 1), 16)
        else:
            yield batch, tables


def _with_all_keys(table: pd.DataFrame) -> pd.DataFrame:
    """Keys that --by pooled come back as null."""
    kinds = {"date": "datetime64[ns]", "snr": "float64"}
    return table.assign(
        **{name: pd.Series(None, table.index, kinds.get(name, "str")) for name in KEYS if name not in table}
    )


def _name(patient: Any) -> str | None:
    return patient if isinstance(patient, str) else None


def _dates(trials: pd.DataFrame) -> tuple[pd.Timestamp, ...]:
    return tuple(sorted(trials["date"].dropna().unique()))


def _digest(trials: pd.DataFrame) -> str:
    """Of the rows themselves, which a filter or an edit may have changed since they were read."""
    rows = pd.util.hash_pandas_object(trials[list(TRIAL_COLUMNS)], index=False)
    return hashlib.sha256(rows.sort_values().to_numpy().tobytes()).hexdigest()
