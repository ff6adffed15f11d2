"""Gamma functions of positive numbers, by Stirling's series after a shift of three.

JAX's own also handle negative numbers, by a reflection that takes most of their time, and a
difference of two of its log-gammas loses its digits in float32. These are good to about 1e-6.
"""

import jax.numpy as jnp
from jaxtyping import Array, Float

from cmcore.core.arithmetic import surprise


def digamma(x: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """ψ(x)."""
    inverse = 1 / (x + 3)
    square = inverse * inverse
    series = inverse / 2 + square * (1 / 12 - square * (1 / 120 - square / 252))
    return jnp.log(x + 3) - series - 1 / x - (2 * x + 3) / ((x + 1) * (x + 2))


def log_rising(start: Array, steps: Array) -> Float[Array, "..."]:
    """ln Γ(start + steps) − ln Γ(start)."""
    stop = start + steps
    shift = start / stop * ((start + 1) * (start + 2) / ((stop + 1) * (stop + 2)))
    main = (start + 2.5) * surprise(start + 3, stop + 3) + steps * (jnp.log(stop + 3) - 1)
    return main + _tail(stop + 3) - _tail(start + 3) + jnp.log(shift)


def _tail(x: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    inverse = 1 / x
    square = inverse * inverse
    return inverse * (1 / 12 - square * (1 / 360 - square / 1260))
