"""What is run on both devices: every public function of the core, and every table, on simulated input."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import numpy as np
import pandas as pd

import cmcore
from cmcore.analysis.catalogue import TABLES
from cmcore.workflow import simulated

_SEED = 0


def _keyed(function: Callable[..., Any], *first: Any, **options: Any) -> Callable[[Any], Any]:
    """The key is made at each call, so that it is on the device in use."""
    return lambda counts: function(*first, counts, key=jax.random.key(_SEED), **options)


def _curves(counts: Any) -> Any:
    trials = counts.sum(-1)
    rising = 0.1 + 0.8 / (1 + np.exp(-np.linspace(-4, 4, 9)))
    return cmcore.fit_psychometric(np.linspace(-12, 12, 9), (trials * rising).round(), trials, 0.1)


# Each takes counts of shape (4, 9, 9).
FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    **{name: getattr(cmcore, name) for name in ("entropy", "mutual_information", "information_transfer")},
    **{name: getattr(cmcore, name) for name in ("jackknife_it", "bootstrap_it", "estimate_it")},
    **{name: lambda counts, name=name: getattr(cmcore, name)(counts % 100) for name in ("nal_r", "nal_rp")},
    # It magnifies rounding by the number of trials, so it gets the matrix with fewest.
    "jackknife": lambda counts: cmcore.jackknife(cmcore.information_transfer, counts[0]),
    "bootstrap": _keyed(cmcore.bootstrap, cmcore.information_transfer),
    "expected_it": partial(cmcore.expected_it, trials_per_row=5),
    "hellinger_angle": lambda counts: cmcore.hellinger_angle(counts, counts[0]),
    "binomial_interval": lambda counts: cmcore.binomial_interval(counts, counts + 1),
    "soft_counts": partial(cmcore.soft_counts, np.arange(9)),
    "kmeans": _keyed(cmcore.kmeans, n_clusters=3),
    "plsi": _keyed(cmcore.plsi, n_groups=3),
    "choose_n_groups": _keyed(cmcore.choose_n_groups, most=2),
    "sinfa": partial(cmcore.sinfa, stimulus_features=np.arange(18).reshape(9, 2) % 3),
    "simulate_estimators": _keyed(cmcore.simulate_estimators, trials_per_row=[5], replications=4),
    "fit_psychometric": _curves,
}


def small_counts() -> np.ndarray:
    random = np.random.default_rng(_SEED)
    truth = 0.5 * np.eye(9) + 0.5 * random.dirichlet(np.full(9, 0.3), (4, 9))
    return random.multinomial(np.array([[5], [20], [100], [30_011]]), truth).astype(np.float32)  # TF32 rounds the last


def table_cases() -> Iterator[tuple[str, pd.DataFrame, list[str], dict[str, Any]]]:
    """Trials, the tables to make of them, and options. Between them, they give every table some rows."""
    first, second = simulated.trials(0), simulated.trials(1)
    cohort = pd.concat([first, second.assign(patient=second["patient"] + "b")], ignore_index=True)
    of_groups = [
        name for name in TABLES if name in ("group_means", "group_differences", "group_curves", "anova", "design")
    ]
    others = [name for name in TABLES if name not in of_groups]
    yield "syllables", cohort, others, {"reference": cohort}
    grouped = cohort.assign(group=np.where(cohort["patient"].str.endswith("b"), "second", "first"))
    yield "groups", grouped, of_groups, {"between": "group"}
    visits = pd.concat([first, second.assign(date="2026-06-15")]).query("patient == 'sim-1' and condition == 'flat'")
    yield "visits", visits, ["changes", "visit_changes", "history", "threshold_changes", "visit_threshold_changes"], {}
    of_words = ["words", "word_answers", "phonemes", "features", "changes", "details"]
    yield "word lists", simulated.word_lists(), of_words, {}
