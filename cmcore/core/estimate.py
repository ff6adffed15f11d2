"""The recommended estimate of information transfer, with an interval (docs/estimate.md)."""

import equinox as eqx
import jax.numpy as jnp
from jax.scipy.special import ndtri
from jaxtyping import Array, Float

from cmcore.core.arithmetic import divide, root, surprise
from cmcore.core.batching import Counts, Matrix, for_each_matrix, nan_unless
from cmcore.core.binomial import tail_probability
from cmcore.core.gamma import digamma
from cmcore.core.information import raw_transfer, sent_and_lost, total_entropy
from cmcore.core.row_model import MODELS, posterior

# The interval's constants, as (lower side, upper side). benchmarks/accuracy.py checks them.
_CORRECTION_ERROR = (0.16, 0.06)
_CHANCE_VARIANCE = (5.0, 2.0)


class Estimate(eqx.Module):
    """A value and its interval, with 0 ≤ `low` ≤ `value` ≤ `high` ≤ 1."""

    value: Float[Array, "..."]
    low: Float[Array, "..."]
    high: Float[Array, "..."]


def estimate_it(counts: Counts, confidence: float | Array = 0.95) -> Estimate:
    """Information transfer with little bias from five trials a row, and its interval.

    The value is a weighted mean of two estimates that err in opposite directions: Grassberger's and the posterior mean
    of a hierarchical Dirichlet model.

    Args:
        counts: (..., stimuli, responses), in whole trials.
        confidence: The share of intervals that should cover the truth.

    Returns:
        The value and its bounds. A matrix with fewer than two stimuli gives NaN.

    Example:
        >>> estimate = cmcore.estimate_it([[90, 10], [10, 90]])
        >>> print(f"{estimate.low:.1f} < {estimate.value:.1f} < {estimate.high:.1f}")
        0.4 < 0.5 < 0.7
    """
    return for_each_matrix(_estimate_it, counts, tail_probability(confidence), whole=True, cost=MODELS)


def _estimate_it(counts: Matrix, tail: Float[Array, ""]) -> Estimate:
    rows = counts.sum(1)
    trials, sent = rows.sum(), total_entropy(rows)
    stimuli, responses = (rows > 0).sum(), (counts.sum(0) > 0).sum()
    model = posterior(counts)
    # Grassberger's estimate needs no model once cells are well filled, but is noisy in a table of few cells.
    weight = jnp.maximum(5 / (5 + trials / stimuli), 1 / jnp.maximum(responses, 2))
    weight += (1 - weight) * model.alike / 2  # it is at its worst for a guesser, where the model is at its best
    value = jnp.clip(weight * divide(trials * model.information, sent) + (1 - weight) * _grassberger(counts), 0, 1)

    spread = _spread(rows[:, None] * model.probabilities)
    freedom = jnp.maximum((stimuli - 1) * (responses - 1), 1)
    chance = divide(freedom * (1 - value) ** 2, 4 * sent * (sent + freedom))
    correction = raw_transfer(counts) - value
    z = -ndtri(tail)
    strays = (counts.sum(0) - counts.max(0)).sum()  # the trials to remove for a perfect matrix
    margins = jnp.array([1.3, 1 + divide(1.5, strays)])
    low, high = (
        _bound(value, z**2 * margin * spread, z**2 * ((error * correction) ** 2 + multiple * chance), side)
        for margin, error, multiple, side in zip(margins, _CORRECTION_ERROR, _CHANCE_VARIANCE, (-1, 1))
    )
    # One stray answer is no evidence against a perfect listener.
    high = jnp.where(strays <= 1, 1, high)
    estimate = Estimate(value, jnp.clip(low, 0, value), jnp.clip(high, value, 1))
    return nan_unless((sent > 0) & (tail > 0), estimate)


def _grassberger(counts: Matrix) -> Float[Array, ""]:
    """IT with each ln x replaced by G(x) = ln 2 + ψ(⌊x / 2⌋ + ½) (Grassberger 2003)."""

    def departure(values: Array) -> Array:
        # x·(G(x) − ln x). Past 100 the direct form is lost to rounding, and its series is exact enough.
        x = jnp.maximum(values, 1)
        even = 2 * jnp.floor(x / 2)
        direct = jnp.log(2 / x) + digamma(even / 2 + 0.5)
        series = 1 / (6 * jnp.maximum(even, 1) ** 2) - surprise(even, x)
        return (values * jnp.where(x > 100, series, direct)).sum()

    sent, lost = sent_and_lost(counts)
    return 1 - divide(lost + departure(counts.sum(0)) - departure(counts), sent)


def _spread(smoothed: Matrix) -> Float[Array, ""]:
    """κ in Var(IT) = κ·IT·(1 − IT): the delta method with fixed row totals, but at least its limit at IT = 0."""
    sent, lost = sent_and_lost(smoothed)
    loss = surprise(smoothed, smoothed.sum(0))
    mean_loss = divide((smoothed * loss).sum(1), smoothed.sum(1))
    variance = (smoothed * (loss - mean_loss[:, None]) ** 2).sum()
    return jnp.maximum(divide(variance, jnp.maximum(sent - lost, 1e-3 * sent) * lost), divide(2.0, sent))


def _bound(value: Array, scaled: Array, fixed: Array, side: int) -> Float[Array, ""]:
    """A root θ of (value − θ)² = scaled·θ·(1 − θ) + fixed, as in Wilson's interval."""
    reach = root(scaled * value * (1 - value) + scaled**2 / 4 + (1 + scaled) * fixed)
    return (value + scaled / 2 + side * reach) / (1 + scaled)
