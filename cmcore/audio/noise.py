"""Noise with the spectrum of some speech."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, signal

from cmcore.audio.levels import RATE, amplitude, one_channel, rms_level
from cmcore.audio.tokens import TOKEN_LEVEL

_FRAME = 4096
_SMOOTHING = 2 ** (1 / 6)  # each way, so a third of an octave in all: the noise must not have a talker's pitch


def speech_shaped_noise(tokens: Sequence[ArrayLike], seconds: float, seed: int = 0) -> np.ndarray:
    """Gaussian noise with the mean spectrum of some tokens, smoothed over a third of an octave.

    Args:
        tokens: As `prepare_token` gives them.
        seconds: Its length.
        seed: The same seed gives the same noise.

    Returns:
        Samples at 48 kHz and −26 dBFS. No tokens, or silent ones, raise `ValueError`.

    Example:
        >>> noise = audio.speech_shaped_noise([np.sin(np.arange(24_000) / 8)], 2)
        >>> len(noise), round(audio.rms_level(noise))
        (96000, -26)
    """
    power = np.sum([_spectrum(one_channel(token)) for token in tokens], axis=0)
    if not np.any(power):
        raise ValueError("noise needs at least one token that is not silent.")
    size = round(seconds * RATE)
    shape = np.interp(fft.rfftfreq(size), fft.rfftfreq(_FRAME), _smoothed(power))
    white = np.random.default_rng(seed).standard_normal(size)
    noise = fft.irfft(fft.rfft(white) * np.sqrt(shape), size)
    return noise * amplitude(TOKEN_LEVEL - rms_level(noise))


def _spectrum(token: np.ndarray) -> np.ndarray:
    """Energy, so that silence around a token adds nothing."""
    padded = np.pad(token, _FRAME)
    return signal.welch(padded, nperseg=_FRAME, noverlap=3 * _FRAME // 4, detrend=False)[1] * len(padded)


def _smoothed(power: np.ndarray) -> np.ndarray:
    bins = np.arange(len(power))
    lowest, highest = np.round(bins / _SMOOTHING).astype(int), np.round(bins * _SMOOTHING).astype(int)
    return np.array([power[low : high + 1].mean() for low, high in zip(lowest, highest)])
