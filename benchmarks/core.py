"""The array functions beside their peers. Inputs and results are NumPy arrays, so transfers are included."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
from statsmodels.stats.proportion import proportion_confint

import cmcore
from benchmarks import peers
from benchmarks.measuring import duration, fastest, seconds


def matrices(count: int) -> np.ndarray:
    """16×16, with 20 trials a row."""
    random = np.random.default_rng(0)
    truth = 0.5 * np.eye(16) + 0.5 * random.dirichlet(np.full(16, 0.3), 16)
    return random.multinomial(20, truth, (count, 16))


def _jackknife(counts: np.ndarray) -> Any:
    result = cmcore.jackknife_it(counts)
    return result.value, result.standard_error


def token_counts(data: Path) -> np.ndarray:
    trials = cmcore.read_trials(data / "white-noise" / "trials.csv")
    counts = trials.groupby(["token", "patient", "ear", "snr", "response"]).size().unstack(fill_value=0)
    return counts.to_numpy().reshape(trials["token"].nunique(), -1, counts.shape[1])


def core_rows(data: Path | None) -> Iterator[dict[str, str]]:
    many, key = matrices(50_000), jax.random.key(0)
    few, pairs = many[:200], np.stack([many[:400, 0].ravel(), np.full(6400, 20)])
    exact = "largest difference", lambda ours, theirs: np.abs(ours - theirs).max(), 1e-5
    sampled = "largest difference", exact[1], 0.01
    mean = "ours / theirs − 1", lambda ours, theirs: ours.mean() / theirs.mean() - 1, 0.01
    cases = [
        ("jackknife_it, 50,000", _jackknife, many, "NumPy, closed form", peers.numpy_jackknife, exact),
        ("jackknife_it, 50,000", _jackknife, many, "NumPy, tables", peers.numpy_table_jackknife, exact),
        ("jackknife_it, 50,000", _jackknife, many, "Numba, tables", peers.numba_jackknife, exact),
        ("jackknife_it, 50,000", _jackknife, many, "Numba, tables, two threads", peers.threaded_numba_jackknife, exact),
        (
            "bootstrap_it, 200",
            lambda c: cmcore.bootstrap_it(c).value,
            few,
            "NumPy, 300 resamples",
            peers.numpy_bootstrap,
            sampled,
        ),
        (
            "bootstrap, 300 resamples, 40",
            lambda c: cmcore.bootstrap(cmcore.information_transfer, c, key=key).value,
            few[:40],
            "scipy.stats.bootstrap",
            peers.scipy_bootstrap,
            sampled,
        ),
        (
            "estimate_it, 200",
            lambda c: cmcore.estimate_it(c).value,
            few,
            "NumPy, 300 resamples",
            peers.numpy_bootstrap,
            None,
        ),
        (
            "information_transfer, 200",
            cmcore.information_transfer,
            few,
            "PyCM, all its statistics",
            peers.pycm_it,
            exact,
        ),
        (
            "binomial_interval, 6,400",
            lambda p: jax.tree.leaves(cmcore.binomial_interval(*p)),
            pairs,
            "statsmodels",
            lambda p: proportion_confint(*p, method="beta"),
            exact,
        ),
    ]
    if data:
        tokens = token_counts(data)
        cases += [
            (
                "plsi, 80 tokens",
                lambda c: cmcore.plsi(c, 4, key=key).divergence,
                tokens,
                "scikit-learn NMF",
                peers.sklearn_divergence,
                mean,
            ),
            (
                "kmeans, 80 tokens",
                lambda c: cmcore.kmeans(c, 4, key=key).cost,
                tokens,
                "scikit-learn, 10 starts",
                peers.sklearn_cost,
                mean,
            ),
        ]
    cold: dict[str, float] = {}
    for case in cases:
        yield _race(cold, *case)


def estimate_rows() -> Iterator[dict[str, str]]:
    counts = matrices(10_000)
    runs = [lambda: np.asarray(cmcore.estimate_it(counts).value), lambda: np.asarray(cmcore.jackknife_it(counts).value)]
    cold = seconds(runs[0])
    ours, theirs = fastest(*runs, repeats=5)
    yield {
        "what": "`estimate_it`, 10,000 matrices",
        "cmcore": f"{duration(ours)} ({duration(cold)} cold)",
        "beside": f"`jackknife_it`: {duration(theirs)}",
        "ratio": f"{ours / theirs:.0f}",
        "peak memory": "",
    }


def _race(
    cold: dict[str, float], name: str, ours: Any, given: Any, peer: str, theirs: Any, check: Any
) -> dict[str, str]:
    def run() -> np.ndarray:
        return np.asarray(ours(given))

    cold.setdefault(name, seconds(run))
    agreement = "another estimator"
    if check:
        label, measure, most = check
        if not (gap := measure(run(), np.asarray(theirs(given)))) <= most:
            raise SystemExit(f"{name} disagrees with {peer}: {label} is {gap}")
        agreement = f"{label} {gap:.1g}"
    own, other = fastest(run, lambda: theirs(given), repeats=7)
    times = {"cold": duration(cold[name]), "warm": duration(own), "peer": peer, "peer's time": duration(other)}
    return {"cmcore": name, **times, "times as fast": f"{other / own:.3g}", "agreement": agreement}
