"""Soft onsets and offsets, without which a sound clicks."""

import numpy as np

from cmcore.audio.levels import RATE


def ramped(sound: np.ndarray, seconds: float) -> np.ndarray:
    """A sound that rises and falls as a raised cosine."""
    from_an_end = np.minimum(np.arange(len(sound)), np.arange(len(sound))[::-1])
    rising = np.flatnonzero(from_an_end < seconds * RATE)
    result = sound.copy()
    result[rising] *= np.sin(np.pi / 2 * from_an_end[rising] / (seconds * RATE)) ** 2
    return result
