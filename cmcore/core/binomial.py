"""Confidence intervals for a proportion."""

from collections.abc import Callable
from functools import partial

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtri
from jaxtyping import Array, Float

from cmcore.core.arithmetic import root
from cmcore.core.batching import Values, are_counts, nan_unless
from cmcore.core.conversion import as_float


class Interval(eqx.Module):
    """Two-sided bounds."""

    low: Float[Array, "..."]
    high: Float[Array, "..."]


def binomial_interval(
    successes: Values, trials: Values, confidence: float | Array = 0.95, method: str = "clopper-pearson"
) -> Interval:
    """A two-sided interval for a proportion, within 0 to 1.

    Args:
        successes: Whole numbers, of any shape.
        trials: Whole numbers, which broadcast with `successes`.
        confidence: The share of intervals that should cover the truth.
        method: "clopper-pearson" (never covers less than it claims), "wilson", "wald" or "vysochanskij-petunin". The
            last two have no width at 0% and 100%.

    Returns:
        The bounds. Counts that are not whole, no trials, or more successes than trials give NaN.

    Example:
        >>> print(f"{cmcore.binomial_interval(10, 10).low:.3f}")
        0.692
    """
    if method not in _LOWER_BOUNDS:
        raise ValueError(f"method must be one of {', '.join(_LOWER_BOUNDS)}; got {method!r}.")
    return _interval(as_float(successes), as_float(trials), tail_probability(confidence), method)


def tail_probability(confidence: float | Array) -> Float[Array, ""]:
    """The probability left on each side of an interval. A traced confidence out of range gives NaN."""
    if not isinstance(confidence, Array) and not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, such as 0.95; got {confidence}.")
    if isinstance(confidence, Array):
        return jnp.where((confidence > 0) & (confidence < 1), (1 - confidence) / 2, jnp.nan)
    return as_float((1 - confidence) / 2)


@partial(jax.jit, static_argnums=3)
def _interval(successes: Array, trials: Array, tail: Array, method: str) -> Interval:
    valid = are_counts(successes, whole=True) & are_counts(trials, whole=True)
    valid &= (successes <= trials) & (trials > 0) & (tail > 0)
    successes, trials = jnp.where(valid, successes, 0), jnp.where(valid, trials, 1)
    # The upper bound on successes is the lower bound on failures, mirrored. Log odds keep both precise.
    log_odds = _LOWER_BOUNDS[method](jnp.stack([successes, trials - successes]), trials, tail)
    return nan_unless(valid, Interval(jax.nn.sigmoid(log_odds[0]), jax.nn.sigmoid(-log_odds[1])))


def _clopper_pearson(successes: Array, trials: Array, tail: Array) -> Array:
    """The `tail` quantile of Beta(k, n − k + 1), as log odds.

    JAX's incomplete beta function loses its digits in float32 past a few thousand trials. So the
    density of the log odds is integrated about its mode, where no large terms cancel, and the
    quantile is found by Newton's method. The density is log-concave, so that always converges.
    """
    a, b = jnp.maximum(successes, 1)[..., None], (trials - successes + 1)[..., None]
    nodes, weights = (jnp.asarray(part, a.dtype) for part in np.polynomial.legendre.leggauss(48))
    width, smaller = jnp.sqrt(1 / a + 1 / b), jnp.minimum(a, b)

    def density(offset: Array) -> Array:
        x = jnp.where(a <= b, offset, -offset)
        return jnp.exp(smaller * x - (a + b) * jnp.log1p(smaller / (a + b) * jnp.expm1(x)))

    def area(start: Array, stop: Array) -> Array:
        half = (stop - start) / 2
        return half * (weights * density(start + half * (nodes + 1))).sum(-1, keepdims=True)

    def area_below(offset: Array) -> Array:
        return area(offset - 7 * width - 20 / a, offset)

    mode = jnp.zeros_like(width)
    wanted = tail * (area_below(mode) + area(mode, 7 * width + 20 / b))

    def improve(_: Array, offset: Array) -> Array:
        below = area_below(offset)
        step = jnp.log(below / wanted) * below / density(offset)
        return offset - jnp.minimum(step, width + 3 / a)  # a longer step could land where the density underflows

    offset = jax.lax.fori_loop(0, 10, improve, mode)
    return jnp.where(successes > 0, (jnp.log(a / b) + offset)[..., 0], -jnp.inf)


def _wilson(successes: Array, trials: Array, tail: Array) -> Array:
    z, failures = -ndtri(tail), trials - successes
    reach = z * root(successes * failures / trials + z**2 / 4)
    low = jnp.where(successes > 0, successes + z**2 / 2 - reach, 0)
    return jnp.log(low) - jnp.log(failures + z**2 / 2 + reach)


def _standard_errors_below(successes: Array, trials: Array, multiple: Array) -> Array:
    failures = trials - successes
    reach = multiple * root(successes * failures / trials)
    return jnp.log(jnp.maximum(successes - reach, 0)) - jnp.log(failures + reach)


def _wald(successes: Array, trials: Array, tail: Array) -> Array:
    return _standard_errors_below(successes, trials, -ndtri(tail))


def _vysochanskij_petunin(successes: Array, trials: Array, tail: Array) -> Array:
    # P(|X − μ| ≥ λσ) is at most 4 / 9λ² where λ² ≥ 8/3, and 4 / 3λ² − 1/3 below that.
    outside = 2 * tail
    squared = jnp.where(outside <= 1 / 6, 4 / (9 * outside), 4 / (3 * outside + 1))
    return _standard_errors_below(successes, trials, jnp.sqrt(squared))


_LOWER_BOUNDS: dict[str, Callable[[Array, Array, Array], Array]] = {
    "clopper-pearson": _clopper_pearson,
    "wilson": _wilson,
    "wald": _wald,
    "vysochanskij-petunin": _vysochanskij_petunin,
}
