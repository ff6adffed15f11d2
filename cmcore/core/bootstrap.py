"""Bootstrap bias correction, resampling within rows (Castelloe & Woodworth 1996)."""

from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from cmcore.core.arithmetic import divide, proportions
from cmcore.core.batching import Counts, Matrix, are_counts, for_each_matrix, map_in_steps
from cmcore.core.conversion import as_float
from cmcore.core.information import raw_transfer, total_entropy
from cmcore.core.sampling import draw_matrices

_LOG_T, _STEP = np.linspace(-28, 3, 48, retstep=True)


class Bootstrap(eqx.Module):
    """`bias` is the mean of the resamples less `raw`, and `value` is `raw` − `bias`, unclipped."""

    value: Float[Array, "..."]
    raw: Float[Array, "..."]
    bias: Float[Array, "..."]


def bootstrap_it(counts: Counts) -> Bootstrap:
    """The bootstrap of information transfer over all possible resamples, so it takes no key.

    Args:
        counts: (..., stimuli, responses), in whole trials.

    Returns:
        The corrected value. A matrix with fewer than two stimuli gives NaN.

    Example:
        >>> print(f"{cmcore.bootstrap_it([[3, 1], [0, 4]]).value:.2f}")
        0.48
    """
    return for_each_matrix(_bootstrap_it, counts, whole=True, cost=len(_LOG_T))


def expected_it(truth: Counts, trials_per_row: int | Array) -> Float[Array, "*batch"]:
    """The exact mean of raw IT, over samples from a true matrix.

    Args:
        truth: (..., stimuli, responses), as counts or probabilities.
        trials_per_row: The size of each sample's rows.

    Returns:
        A value for each matrix. One with fewer than two stimuli gives NaN.

    Example:
        >>> print(f"{cmcore.expected_it([[1, 1], [1, 1]], 1):.2f}")
        0.50
    """
    return for_each_matrix(_expected_it_of_truth, truth, as_float(trials_per_row), cost=len(_LOG_T))


def bootstrap(
    statistic: Callable[[Array], Array], counts: Counts, *, key: PRNGKeyArray, resamples: int = 300
) -> Bootstrap:
    """The sampled bootstrap of any statistic, resampling within rows.

    Args:
        statistic: A function of one matrix. It may return an array.
        counts: (..., stimuli, responses), in whole trials.
        key: A JAX random key. Every matrix uses it, so a result does not depend on its place in the batch.
        resamples: How many to draw.

    Returns:
        The corrected value, with the statistic's shape. An invalid matrix gives NaN.

    Example:
        >>> result = cmcore.bootstrap(cmcore.information_transfer, [[3, 1], [0, 4]], key=jax.random.key(0))
        >>> print(f"{result.value:.1f}")
        0.5
    """
    if resamples < 1:
        raise ValueError(f"resamples must be at least 1; got {resamples}.")
    return for_each_matrix(_bootstrap, counts, statistic, key, int(resamples), whole=True, cost=16 * int(resamples))


def _bootstrap(counts: Matrix, statistic: Callable[[Array], Array], key: PRNGKeyArray, resamples: int) -> Bootstrap:
    fixed = jax.lax.stop_gradient(counts)
    draws = draw_matrices(key, fixed, fixed.sum(1), resamples)
    raw = statistic(counts)
    bias = (map_in_steps(statistic, draws, cost=counts.size) - raw).mean(0)
    return Bootstrap(raw - bias, raw, bias)


def _bootstrap_it(counts: Matrix) -> Bootstrap:
    raw = raw_transfer(counts)
    bias = _expected_it(proportions(counts), counts.sum(1)) - raw
    return Bootstrap(raw - bias, raw, bias)


def _expected_it_of_truth(truth: Matrix, trials: Float[Array, ""]) -> Float[Array, ""]:
    expected = _expected_it(proportions(truth), jnp.where(truth.sum(1) > 0, trials, 0))
    return jnp.where(are_counts(trials, whole=True), expected, jnp.nan)


def _expected_it(probabilities: Matrix, trials: Float[Array, " stimuli"]) -> Float[Array, ""]:
    """1 − E[Σ g(column) − Σ g(cell)] / N·H(S), where g(x) = x ln x.

    For a count X with generating function G, E[g(X)] = ∫ e^−t (E[X] − G′(e^−t)) dt / t. A cell is
    binomial and a column is a sum of binomials. Their two integrands are subtracted by hand, which
    leaves a positive term for each cell.
    """
    t = np.exp(_LOG_T)
    decay, weights = (jnp.asarray(part, trials.dtype) for part in (np.expm1(-t), _STEP * np.exp(-t)))
    n, means = trials[:, None, None], trials[:, None] * probabilities
    floor = -1 + jnp.finfo(trials.dtype).eps
    one_trial = jnp.log1p(jnp.maximum(probabilities[..., None] * decay, floor))
    cell = n * one_trial
    # The rest of a column is summed afresh for its largest cell, where subtracting would cancel.
    largest = (jnp.arange(len(trials))[:, None] == means.argmax(0))[..., None]
    small = jnp.where(largest, 0, cell).sum(0)
    rest = jnp.where(largest, small, cell.sum(0) - cell)
    integrand = jnp.exp(jnp.maximum(n - 1, 0) * one_trial) * -jnp.expm1(rest)
    lost = (means * (integrand * weights).sum(-1)).sum()
    sent = total_entropy(trials)
    return jnp.where(sent > 0, 1 - divide(lost, sent), jnp.nan)
