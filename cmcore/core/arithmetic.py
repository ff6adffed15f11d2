"""Arithmetic that keeps its precision in float32, and its gradients at zero."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float


def divide(numerator: Array | float, denominator: Array) -> Float[Array, "..."]:
    """The quotient, or 0 where the denominator is not positive."""
    positive = denominator > 0
    return jnp.where(positive, numerator / jnp.where(positive, denominator, 1), 0)


def root(values: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """The square root, with a gradient of 0 at 0."""
    positive = values > 0
    return jnp.where(positive, jnp.sqrt(jnp.where(positive, values, 1)), 0)


def proportions(counts: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """Each row over its total. An empty row stays empty."""
    return divide(counts, counts.sum(-1, keepdims=True))


def surprise(part: Array, whole: Array) -> Float[Array, "..."]:
    """ln(whole / part), precise when the part is nearly the whole, and 0 for an empty part."""
    # This is log1p(excess) at half the cost: a logarithm, plus the part of the ratio that rounding lost.
    inverse = divide(1.0, part)
    excess, ratio = (whole - part) * inverse, jnp.where(part > 0, whole * inverse, 1)
    return jnp.log(ratio) + jax.lax.stop_gradient((excess - (ratio - 1)) * jnp.maximum(2 - ratio, 0))
