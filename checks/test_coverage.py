"""The interval of `estimate_it`, on simulated listeners at the edges of its range."""

import numpy as np
import pytest
from scipy import special

import cmcore


@pytest.mark.parametrize("trials", [5, 10, 50])
def test_even_errors_among_40_sounds_are_covered(trials):
    truth = np.where(np.eye(40), 0.85, 0.15 / 39)
    result = cmcore.estimate_it(np.random.default_rng(0).multinomial(trials, truth, (200, 40)))
    value = cmcore.information_transfer(truth)
    assert ((result.low <= value) & (value <= result.high)).mean() >= 0.85


def test_errors_among_the_neighbours_of_40_sounds_are_covered():
    random = np.random.default_rng(0)
    places = random.random((40, 2))
    truth = special.softmax(-((places[:, None] - places) ** 2).sum(-1) / (2 * 0.08**2), axis=1)
    result, value = cmcore.estimate_it(random.multinomial(5, truth, (200, 40))), cmcore.information_transfer(truth)
    assert ((result.low <= value) & (value <= result.high)).mean() >= 0.85


@pytest.mark.parametrize(("size", "trials"), [(2, 40), (3, 25), (16, 5), (16, 10), (16, 40)])
@pytest.mark.parametrize("lean", [0, 1.5])
def test_a_guessers_interval_includes_0(size, trials, lean):
    shares = special.softmax(lean * np.linspace(-1, 1, size))
    samples = np.random.default_rng(0).multinomial(trials, shares, (300, size))
    assert (cmcore.estimate_it(samples).low == 0).mean() >= 0.9
