"""A hierarchical Dirichlet model of the rows of a confusion matrix (docs/estimate.md).

A row is drawn from Dirichlet(β·q + α·e): scatter around a distribution q that all rows share,
plus a weight α on one favourite response e. The favourite is unknown and is summed over, so the
model never looks at the diagonal. So are α and β, over a fixed list of pairs.
"""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import logsumexp
from jaxtyping import Array, Float

from cmcore.core.arithmetic import divide, proportions
from cmcore.core.batching import Matrix
from cmcore.core.gamma import digamma, log_rising

_PLAIN = [(0.0, beta) for beta in np.geomspace(0.05, 5000, 11)]
_FAVOURING = [(ratio * beta, beta) for ratio in (0.5, 2, 8, 50) for beta in (0.3, 1, 3, 10, 30)]
# Half of the prior goes to each list.
_LOG_PRIOR = -np.log([len(pairs) for pairs in (_PLAIN, _FAVOURING) for _ in pairs])
_ALPHA, _BETA = np.array(_PLAIN + _FAVOURING).T
_ALIKE = (_ALPHA == 0) & (_BETA > 100)
MODELS = len(_BETA)


class Posterior(eqx.Module):
    """Posterior means of each row's probabilities, and of the mutual information in nats."""

    probabilities: Float[Array, "stimuli responses"]
    information: Float[Array, ""]
    alike: Float[Array, ""]  # the probability that the rows are nearly the same


def posterior(counts: Matrix) -> Posterior:
    """Averages over the models, each weighted by how well it predicts the counts."""
    alpha, beta, log_prior = (jnp.asarray(part, counts.dtype) for part in (_ALPHA, _BETA, _LOG_PRIOR))
    log_evidence, *moments = jax.vmap(_fit, (None, 0, 0))(counts, alpha, beta)
    # No model here is true, so the evidence counts a third: at full weight a few trials would swing the choice.
    weights = jax.nn.softmax(log_prior + log_evidence / 3)
    entropy, mean, square = (jnp.tensordot(weights, part, 1, precision="highest") for part in moments)

    # Each response's overall share is taken as the Beta variable with the right mean and variance.
    shares = proportions(counts.sum(1))
    overall = (shares[:, None] * mean).sum(0)
    variance = (shares[:, None] ** 2 * (square - mean**2)).sum(0)
    size = jnp.maximum(overall * (1 - overall) / jnp.maximum(variance, 1e-12) - 1, 1e-3)
    response_entropy = (overall * (digamma(size + 1) - digamma(overall * size + 1))).sum()
    return Posterior(mean, response_entropy - (shares * entropy).sum(), (weights * _ALIKE).sum())


def _shared_distribution(counts: Matrix, beta: Float[Array, ""]) -> Float[Array, " responses"]:
    """q, from the number of times that the rows can be expected to have drawn each response afresh.

    With a large β every trial is a fresh draw, and q follows the column totals. With a small one,
    repeats within a row say nothing about q. Each response that occurs gets one draw more.
    """
    prior = beta * proportions(counts.sum(0))
    fresh = jnp.where(counts > 0, 1 + prior * jnp.log1p(jnp.maximum(counts - 1, 0) / (prior + 0.5)), 0)
    return proportions(fresh.sum(0) + (prior > 0))


def _fit(counts: Matrix, alpha: Float[Array, ""], beta: Float[Array, ""]) -> tuple[Array, Array, Array, Array]:
    """One model's log evidence, and each row's expected entropy, probabilities and their squares."""
    shared = _shared_distribution(counts, beta)
    used, trials = shared > 0, counts.sum(1)
    prior = jnp.where(used, beta * shared, 1)

    plain = log_rising(prior, counts)
    log_share = jnp.where(used, jnp.log(prior / beta), -jnp.inf)
    if_favourite = log_share + log_rising(prior + alpha, counts) - plain
    rows = plain.sum(1) + logsumexp(if_favourite, 1) - log_rising(alpha + beta, trials)
    favourite = jax.nn.softmax(if_favourite, 1)

    size, weight = (trials + alpha + beta)[:, None], counts + beta * shared

    def expected(term: Array, term_if_favourite: Array) -> Array:
        return divide((1 - favourite) * term + favourite * term_if_favourite, size)

    heavier = weight + alpha
    entropy = digamma(size[:, 0] + 1) - expected(weight * digamma(weight + 1), heavier * digamma(heavier + 1)).sum(1)
    square = expected(weight * (weight + 1), heavier * (heavier + 1)) / (size + 1)
    return jnp.where(trials > 0, rows, 0).sum(), entropy, expected(weight, heavier), square
