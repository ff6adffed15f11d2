"""The fastest versions that we can write in NumPy and Numba, and other packages' own, of what the core computes."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pycm
from scipy import special, stats
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF


def _g(values: np.ndarray) -> np.ndarray:
    return special.xlogy(values, values)


def numpy_it(counts: np.ndarray) -> np.ndarray:
    rows = counts.sum(-1)
    return 1 - (_g(counts.sum(-2)).sum(-1) - _g(counts).sum((-1, -2))) / (_g(rows.sum(-1)) - _g(rows).sum(-1))


def _jackknife(counts: np.ndarray, g: object, step: object) -> np.ndarray:
    rows, columns = counts.sum(2), counts.sum(1)
    trials = rows.sum(1)
    sent, lost = g(trials) - g(rows).sum(1), g(columns).sum(1) - g(counts).sum((1, 2))
    sent_step = step(trials)[:, None] - step(rows)
    changes = step(columns)[:, None] - step(counts) - ((lost / sent)[:, None] * sent_step)[..., None]
    changes /= (sent[:, None] - sent_step)[..., None]
    weighted = counts * changes
    mean, squares = weighted.sum((1, 2)) / trials, np.einsum("bsr,bsr->b", weighted, changes)
    return np.stack([1 - lost / sent - (trials - 1) * mean, np.sqrt((trials - 1) * (squares / trials - mean**2))])


def numpy_jackknife(counts: np.ndarray) -> np.ndarray:
    """The value and the standard error, by the same closed form as cmcore's."""

    def step(values: np.ndarray) -> np.ndarray:
        safe = np.maximum(values, 2)
        return np.where(values > 1, np.log(safe) - (safe - 1) * np.log1p(-1 / safe), 0)

    return _jackknife(counts, _g, step)


def _tables(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    g = _g(np.arange(counts[0].sum() + 1.0))  # every matrix of a benchmark has the same total
    return g, np.diff(g, prepend=0)


def numpy_table_jackknife(counts: np.ndarray) -> np.ndarray:
    """With logarithms looked up, a few hundred matrices at a time so that they stay in the cache."""
    g, step = _tables(counts)
    return np.concatenate(
        [_jackknife(part, g.take, step.take) for part in np.array_split(counts, len(counts) // 200)], 1
    )


@numba.njit(fastmath=True, nogil=True)
def _numba_jackknife(counts: np.ndarray, g: np.ndarray, step: np.ndarray) -> np.ndarray:
    results = np.empty((2, len(counts)))
    rows, columns = np.empty(counts.shape[1], np.int64), np.empty(counts.shape[2], np.int64)
    for number, matrix in enumerate(counts):
        rows[:], columns[:], lost = 0, 0, 0.0
        for row in range(len(rows)):
            for column in range(len(columns)):
                rows[row] += matrix[row, column]
                columns[column] += matrix[row, column]
                lost -= g[matrix[row, column]]
        trials = rows.sum()
        sent, total, squares = g[trials], 0.0, 0.0
        for count in rows:
            sent -= g[count]
        for count in columns:
            lost += g[count]
        for row in range(len(rows)):
            sent_step = step[trials] - step[rows[row]]
            scale, offset = 1 / (sent - sent_step), lost / sent * sent_step
            for column in range(len(columns)):
                change = (step[columns[column]] - step[matrix[row, column]] - offset) * scale
                total += matrix[row, column] * change
                squares += matrix[row, column] * change * change
        results[0, number] = 1 - lost / sent - (trials - 1) * total / trials
        results[1, number] = np.sqrt((trials - 1) * (squares / trials - (total / trials) ** 2))
    return results


def numba_jackknife(counts: np.ndarray) -> np.ndarray:
    return _numba_jackknife(counts, *_tables(counts))


def threaded_numba_jackknife(counts: np.ndarray) -> np.ndarray:
    with ThreadPoolExecutor(2) as pool:
        return np.concatenate(list(pool.map(numba_jackknife, np.array_split(counts, 2))), 1)


def numpy_bootstrap(counts: np.ndarray, resamples: int = 300) -> np.ndarray:
    random, values = np.random.default_rng(0), []
    for matrix in counts:
        rows = matrix.sum(1)
        draws = random.multinomial(rows, matrix / rows[:, None], (resamples, len(rows)))
        values.append(2 * numpy_it(matrix) - numpy_it(draws).mean())
    return np.array(values)


def scipy_bootstrap(counts: np.ndarray) -> np.ndarray:
    def statistic(*rows: np.ndarray, axis: int) -> np.ndarray:
        return numpy_it((np.stack(rows, -2)[..., None] == np.arange(counts.shape[2])).sum(-2))

    values = []
    for matrix in counts:
        samples = [np.repeat(np.arange(len(row)), row) for row in matrix]
        result = stats.bootstrap(samples, statistic, n_resamples=300, method="basic", vectorized=True, rng=0)
        values.append(2 * numpy_it(matrix) - result.bootstrap_distribution.mean())
    return np.array(values)


def pycm_it(counts: np.ndarray) -> np.ndarray:
    return np.array([pycm.ConfusionMatrix(matrix=matrix.tolist()).RCI for matrix in counts])


def sklearn_divergence(counts: np.ndarray) -> np.ndarray:
    values = []
    for matrix in counts.astype(float):
        model = NMF(4, solver="mu", beta_loss="kullback-leibler", init="nndsvda", max_iter=300, tol=0)
        fitted = model.fit_transform(matrix) @ model.components_
        values.append(special.rel_entr(matrix / matrix.sum(), fitted / fitted.sum()).sum() / np.log(2))
    return np.array(values)


def sklearn_cost(counts: np.ndarray) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):
        return np.array(
            [KMeans(4, n_init=10, random_state=0).fit(np.sqrt(m / m.sum(1, keepdims=True))).inertia_ for m in counts]
        )
