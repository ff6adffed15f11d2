"""Trains a simulated hearing aid's channel gains with optax, through PLSI.

Twelve simulated listeners confuse one sound with its neighbours. The loss is the entropy of their
most scattered response group, so its gradient passes through PLSI's iterations.
"""

import jax
import jax.numpy as jnp
import optax

import cmcore

key = jax.random.key(0)
losses = jax.random.uniform(key, (12, 2), minval=0.0, maxval=3.0)  # each listener's loss in two channels
RELIANCE = jnp.array([[0.0, 0.0], [1.0, 0.1], [0.1, 1.0], [0.6, 0.6]])  # what tells each response from the right one


def responses(gains: jax.Array) -> jax.Array:
    return jax.nn.softmax(-jax.nn.softplus(2 + gains - losses) @ RELIANCE.T)


def loss(gains: jax.Array) -> jax.Array:
    model = cmcore.plsi(responses(gains), 2, key=key, iterations=50)
    return cmcore.entropy(model.groups[-1]) + 0.02 * (gains**2).sum()


optimiser, gains, history = optax.adam(0.2), jnp.zeros(2), []
state, value_and_gradient = optimiser.init(gains), jax.jit(jax.value_and_grad(loss))
for _ in range(40):
    value, gradient = value_and_gradient(gains)
    updates, state = optimiser.update(gradient, state)
    gains = optax.apply_updates(gains, updates)
    history.append(float(value))
print(f"The loss fell from {history[0]:.2f} to {history[-1]:.2f}, with gains {gains[0]:.1f} and {gains[1]:.1f}.")
