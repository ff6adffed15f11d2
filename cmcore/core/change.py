"""How the pattern of responses changes between two conditions, matched on strata, beside shuffles of them."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from cmcore.core.arithmetic import divide, proportions

SHUFFLES = 1999
ARROWS = ("no error", "↓↓", "↓↑", "↑↓", "↑↑", "tied")
_TIE = 1e-4
_BLOCK = 64  # trials whose random numbers are drawn at once


class Design(eqx.Module):
    """One comparison. A run is the trials of one stratum with one response, in either condition.

    Runs of a stratum are adjacent. A cell is one token with one response. At least one run of padding
    comes last. It has no trials, so it may point anywhere but into a real stratum.
    """

    baseline: Float[Array, " runs"]  # trials in the run
    against: Float[Array, " runs"]
    stratum: Int[Array, " runs"]
    cell: Int[Array, " runs"]
    cell_token: Int[Array, " cells"]
    cell_merged: Int[Array, " cells"]  # the first cell with the same stimulus and response
    cell_correct: Bool[Array, " cells"]
    token_stimulus: Int[Array, " tokens"]


class Change(eqx.Module):
    """For each item of a family. `angle_p_value` is adjusted for the family."""

    entropy_baseline: Float[Array, "..."]
    entropy_against: Float[Array, "..."]
    angle: Float[Array, "..."]
    angle_p_value: Float[Array, "..."]
    arrow: Int[Array, "..."]  # an index into ARROWS
    arrow_chance: Float[Array, "..."]  # the share of shuffles in each of ARROWS, on a last axis


def matched_change(key: PRNGKeyArray, design: Design, stimuli: int, drift: float) -> tuple[Change, Change, Change]:
    """The change in the whole ear (one item), in each stimulus and in each token.

    Every stratum has equal weight. Conditions are shuffled within strata, and each family is
    tested by its largest standardised statistic (Westfall & Young), so that the chance of any
    false finding in it is the p-value's threshold. Of each observed squared distance, `drift` is not counted.
    """
    runs, cells, tokens = len(design.cell), len(design.cell_token), len(design.token_stimulus)

    def by_stratum(values: Array) -> Array:
        return jax.ops.segment_sum(values, design.stratum, runs)[design.stratum]

    size, n, m = design.baseline + design.against, by_stratum(design.baseline), by_stratum(design.against)
    # Each run carries its part of its stratum's count of 1.
    token_strata = jax.ops.segment_sum(divide(size, n + m), design.cell_token[design.cell], tokens)
    stimulus_strata = jax.ops.segment_sum(token_strata, design.token_stimulus, stimuli)

    by_cell = _shuffle(key, design, n, m)
    cell_stimulus = design.token_stimulus[design.cell_token]
    merged = jax.ops.segment_sum(by_cell, design.cell_merged, cells)

    token = _sums(by_cell, design.cell_token, design.cell_correct, token_strata)
    stimulus = _sums(merged, cell_stimulus, design.cell_correct, stimulus_strata)
    weights = proportions(stimulus_strata)
    ear = jnp.tensordot(weights, stimulus, 1, precision="highest")[None]
    return _test(ear, drift), _test(stimulus, drift), _test(token, drift)


def _shuffle(key: PRNGKeyArray, design: Design, n: Array, m: Array) -> Float[Array, "cells 2 shuffles"]:
    """Σ over strata of each cell's proportion in each condition: as observed, then shuffled.

    Trials are dealt one by one, each going to `against` with probability (places left) / (trials
    left). That draws every split of a stratum with equal chance, whatever its size.
    """
    cells, sizes = len(design.cell_token), (design.baseline + design.against).astype(int)
    ends = sizes.cumsum()
    stratum_ends = jax.ops.segment_max(ends, design.stratum, len(ends))[design.stratum]
    weights = divide(1.0, jnp.stack([n, m], 1))

    def deal_trial(places: Array, trial: tuple[Array, ...]) -> tuple[Array, Array]:
        uniform, left, size, wanted = trial
        places = jnp.where(left == size, wanted, places)  # a stratum begins
        taken = (uniform * left < places).astype(n.dtype)
        return places - taken, taken

    def deal_block(block: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        sums, places = state
        trial = block * _BLOCK + jnp.arange(_BLOCK)
        run = jnp.searchsorted(ends, trial, "right")  # past the last trial, a run of padding with no weight
        run = jnp.minimum(run, len(ends) - 1)
        uniform = jax.random.uniform(jax.random.fold_in(key, block), (_BLOCK, SHUFFLES), n.dtype)
        places, taken = jax.lax.scan(deal_trial, places, (uniform, stratum_ends[run] - trial, (n + m)[run], m[run]))
        shares = jnp.stack([1 - taken, taken], 1) * weights[run][..., None]
        return sums.at[design.cell[run]].add(shares), places

    start = jnp.zeros((cells, 2, SHUFFLES), n.dtype), jnp.zeros(SHUFFLES, n.dtype)
    shuffled, _ = jax.lax.fori_loop(0, -(-ends[-1] // _BLOCK), deal_block, start)
    observed = jax.ops.segment_sum(jnp.stack([design.baseline, design.against], 1) * weights, design.cell, cells)
    return jnp.concatenate([observed[..., None], shuffled], -1)


def _sums(by_cell: Array, item: Array, correct: Array, strata: Array) -> Float[Array, "items 5 shuffles"]:
    """Both scores, both entropies, and the squared distance between the roots of the two rows."""
    shares = divide(by_cell, strata[item][:, None, None])
    bits = -shares * jnp.log2(jnp.where(shares > 0, shares, 1))
    distance = (jnp.sqrt(shares[:, 0]) - jnp.sqrt(shares[:, 1]))[:, None] ** 2
    parts = (shares * correct[:, None, None], bits, distance)
    return jnp.concatenate([jax.ops.segment_sum(part, item, len(strata)) for part in parts], 1)


def _test(sums: Float[Array, "items 5 shuffles"], drift: float) -> Change:
    scores, entropies, distance = jnp.clip(sums[:, :2], 0, 1), jnp.maximum(sums[:, 2:4], 0), sums[:, 4]
    # An angle that no shuffle can move has a spread of rounding error only, and must not be standardised.
    spread = jnp.where(distance.std(1) > 1e-5, distance.std(1), 0)
    excess = distance.at[:, 0].add(-drift) - distance.mean(1, keepdims=True)
    arrows = _arrows(scores, entropies)
    return Change(
        entropy_baseline=entropies[:, 0, 0],
        entropy_against=entropies[:, 1, 0],
        angle=2 * jnp.arcsin(jnp.minimum(jnp.sqrt(distance[:, 0]) / 2, 0.5**0.5)),
        angle_p_value=_largest_p_value(divide(excess, spread[:, None]), spread > 0),
        arrow=arrows[:, 0],
        arrow_chance=(arrows[:, 1:, None] == jnp.arange(len(ARROWS))).mean(1, dtype=sums.dtype),
    )


def _largest_p_value(statistic: Float[Array, "items shuffles"], tested: Array) -> Array:
    """The share of arrangements, the observed one included, whose largest statistic reaches each item's."""
    statistic = jnp.where(tested[:, None], statistic, -jnp.inf)
    return (statistic.max(0) >= statistic[:, :1] - 10 * _TIE).mean(1, dtype=statistic.dtype)


def _arrows(scores: Array, entropies: Array) -> Int[Array, "items shuffles"]:
    entropy, error = entropies[:, 1] - entropies[:, 0], scores[:, 0] - scores[:, 1]
    tied = (jnp.abs(entropy) < _TIE) | (jnp.abs(error) < _TIE)
    return jnp.where(scores.min(1) > 1 - _TIE, 0, jnp.where(tied, 5, 1 + 2 * (entropy > 0) + (error > 0)))
