"""Trains a small classifier of simulated stops, and reports its feature IT. It shows two ways to misuse IT first."""

import jax
import jax.numpy as jnp
import optax

import cmcore

# p, t, k, b, d and g. A voicing cue is clear, and a place cue is blurred.
FEATURES = {"all": jnp.arange(6), "voicing": jnp.arange(6) // 3, "place": jnp.arange(6) % 3}
CUES = jnp.column_stack([4.0 * FEATURES["voicing"] - 2, 2.0 * jnp.eye(3)[FEATURES["place"]]])


def examples(seed: int, each: int) -> tuple[jax.Array, jax.Array]:
    stimuli = jnp.tile(jnp.arange(6), each)
    return stimuli, CUES[stimuli] + jax.random.normal(jax.random.key(seed), (len(stimuli), 4))


def logits(weights: jax.Array, cues: jax.Array) -> jax.Array:
    return cues @ weights[1:] + weights[0]


def train(cross_entropy_weight: float) -> jax.Array:
    stimuli, cues = examples(0, 500)  # one large batch, in which raw IT has almost no bias

    def loss(weights: jax.Array) -> jax.Array:
        outputs = logits(weights, cues)
        transfer = cmcore.information_transfer(cmcore.soft_counts(stimuli, jax.nn.softmax(outputs)))
        return (
            cross_entropy_weight * optax.softmax_cross_entropy_with_integer_labels(outputs, stimuli).mean() - transfer
        )

    optimiser = optax.adam(0.05)

    def step(_: int, state: tuple) -> tuple:
        updates, memory = optimiser.update(jax.grad(loss)(state[0]), state[1])
        return optax.apply_updates(state[0], updates), memory

    start = 0.1 * jax.random.normal(jax.random.key(1), (5, 6))
    return jax.lax.fori_loop(0, 400, step, (start, optimiser.init(start)))[0]


def decisions(stimuli: jax.Array, responses: jax.Array, feature: str = "all") -> jax.Array:
    """Whole counts, with both axes collapsed by a feature."""
    classes = FEATURES[feature]
    return cmcore.soft_counts(classes[stimuli], jax.nn.one_hot(classes[responses], 6))


stimuli, _ = examples(2, 5)
guesses = jax.random.randint(jax.random.key(3), (200, len(stimuli)), 0, 6)
guessed = decisions(stimuli, guesses)
raw, corrected = cmcore.information_transfer(guessed).mean(), cmcore.estimate_it(guessed).value.mean()
print(f"Random outputs on batches of {len(stimuli)}: raw IT {raw:.0%}, estimate_it {corrected:.0%}")

stimuli, cues = examples(4, 200)
accuracy, transfer = {}, {}
for name, weight in (("IT alone", 0.0), ("IT with cross-entropy", 1.0)):
    responses = logits(train(weight), cues).argmax(1)
    accuracy[name] = (responses == stimuli).mean()
    print(f"{name}: {accuracy[name]:.0%} correct on held-out examples")
    for feature in FEATURES:
        transfer[name, feature] = estimate = cmcore.estimate_it(decisions(stimuli, responses, feature))
        print(f"  {feature} IT {estimate.value:.0%} ({estimate.low:.0%} to {estimate.high:.0%})")
