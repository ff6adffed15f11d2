"""cmcore inside someone else's JAX code: a toy listener model, vmapped over SNRs and differentiated."""

import jax
import jax.numpy as jnp

import cmcore

CUES = jnp.array([[0.0, 0.0], [0.0, 1.0], [2.0, 0.0], [2.0, 1.0]])  # four sounds, by two cues


def confusions(snr: jax.Array) -> jax.Array:
    """Sounds whose cues lie closer are confused more, and more so in noise."""
    distances = ((CUES[:, None] - CUES) ** 2).sum(-1)
    return jax.nn.softmax(-distances * 10 ** (snr / 10))


@jax.jit
@jax.vmap
def it_and_slope(snr: jax.Array) -> tuple[jax.Array, jax.Array]:
    return jax.value_and_grad(lambda level: cmcore.information_transfer(confusions(level)))(snr)


snrs = jnp.arange(-12.0, 13, 6)
transfer, slopes = it_and_slope(snrs)
for snr, it, slope in zip(snrs, transfer, slopes):
    print(f"{snr:+3.0f} dB: IT {it:.0%}, rising {100 * slope:.1f} points a dB")
