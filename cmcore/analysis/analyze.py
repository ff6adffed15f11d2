"""Result tables from trials."""

import importlib
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cmcore.analysis.catalogue import COHORT_TABLES, DEFAULT_TABLES, PATIENT_TABLES, check_names
from cmcore.analysis.comparisons import check_baseline
from cmcore.analysis.settings import Settings
from cmcore.analysis.study import Study, result_keys
from cmcore.errors import InputError
from cmcore.files.features import FeatureSource, load_features
from cmcore.tables.roles import KEYS
from cmcore.tables.trials import check_trials

PATIENTS_PER_TASK = 250
Tables = dict[str, pd.DataFrame]


def analyze(
    trials: pd.DataFrame,
    tables: str | Iterable[str] | None = None,
    *,
    by: str | Sequence[str] | None = None,
    compare: str | None = None,
    baseline: Any = None,
    seed: int = 0,
    features: FeatureSource = "english",
    reference: pd.DataFrame | None = None,
    clusters: int = 4,
    groups: int | Sequence[int] | str = (3, 4),
    sparsity: float = 1.0,
    unit: str = "patient",
    device: str | None = None,
    executor: Executor | None = None,
) -> Tables:
    """Result frames by name (docs/tables.md). By default: information, confusions, features, tokens and changes.

    `by` replaces the keys (patient, date, ear, condition, snr). `compare` is "condition", "date" or
    "ear", and `baseline` the value that the others are compared against. `features` is a built-in
    table's name, a file or a frame. `reference` holds a reference group's trials. `clusters`,
    `groups`, `sparsity` and `unit` are for cohort tables. `device` is "cpu" or "gpu". With an
    `executor`, such as a Dask client's, patients are analysed there, a few hundred to a task.
    """
    settings = Settings.of(
        by=by,
        compare=compare,
        baseline=baseline,
        seed=seed,
        features=load_features(features),
        reference=None if reference is None else check_trials(reference).told(),
        device=device,
        clusters=clusters,
        groups=groups,
        sparsity=sparsity,
        unit=unit,
    )
    names = DEFAULT_TABLES if tables is None else [tables] if isinstance(tables, str) else tables
    return compute(check_trials(trials).told(), names, settings, executor)


def compute(
    trials: pd.DataFrame,
    names: Iterable[str],
    settings: Settings,
    executor: Executor | None = None,
    progress: Any = None,
) -> Tables:
    """`analyze` for validated trials. `progress`, if given, is called with the tasks done and their number."""
    wanted = check_names(names)
    settings = check_settings(trials, settings)
    own = [name for name in wanted if name in PATIENT_TABLES]
    parts = split_patients(trials) if own and "patient" in (settings.by or ()) else ([trials] if own else [])
    if executor is None:
        finished: Iterable[Any] = (tables_of(part, own, settings) for part in parts)
    else:
        futures = [executor.submit(tables_of, part, own, settings) for part in parts]
        finished = as_completed(futures)
    results = []
    for result in finished:
        results.append(result)
        if progress:
            progress(len(results), len(parts))
    results = results if executor is None else [future.result() for future in futures]
    done = {name: pd.concat([result.pop(name) for result in results], ignore_index=True) for name in own}
    if cohort := [name for name in wanted if name in COHORT_TABLES]:
        if set(settings.by or ()) != set(KEYS):
            raise InputError("Cohort tables keep patients, ears, conditions and SNRs apart, so they take no --by.")
        if trials["proportional"].any():
            raise InputError("Cohort tables need counts. For matrices of percentages, give --trials-per-row.")
        # The GPUs that were asked for may be the cluster's alone.
        remote = executor is not None and settings.device == "gpu"
        done |= tables_of(trials, cohort, replace(settings, device=None) if remote else settings)
    return {name: done[name] for name in wanted}


def check_settings(trials: pd.DataFrame, settings: Settings) -> Settings:
    """Settings with their keys spelled out, once they are known to fit the trials as a whole."""
    return replace(
        settings,
        by=result_keys(trials, settings.by),
        baseline=check_baseline(trials, settings.compare, settings.baseline),
    )


def split_patients(trials: pd.DataFrame, size: int = PATIENTS_PER_TASK) -> list[pd.DataFrame]:
    """The trials of a few hundred patients at a time, in the order of their ids."""
    patients = trials["patient"].cat
    if len(patients.categories) <= size:
        return [trials]
    batch = (patients.categories.argsort().argsort() // size).astype(np.int16)[patients.codes]
    parts = (trials[batch == number] for number in range(batch.max() + 1))
    # A task carries the ids of its own patients only.
    return [
        part.assign(patient=part["patient"].cat.remove_unused_categories()).reset_index(drop=True)
        for part in parts
        if len(part)
    ]


def tables_of(trials: pd.DataFrame, names: Sequence[str], settings: Settings) -> Tables:
    """One task: some tables for some patients. JAX loads only now, by when any render workers have started."""
    import jax

    from cmcore.analysis.matrices import devices_for

    study, modules = Study(trials, settings), PATIENT_TABLES | COHORT_TABLES
    makers = {name: getattr(importlib.import_module(f"cmcore.analysis.{modules[name]}"), name) for name in names}
    with jax.default_device(devices_for(settings.device)[0]):
        return {name: make(study) for name, make in makers.items()}
