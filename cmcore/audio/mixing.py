"""One trial's sound: a token in noise, at a level, in one ear or both."""

import numpy as np
from numpy.typing import ArrayLike

from cmcore.audio.levels import RATE, amplitude, loudest_level, one_channel, peak_level, rms_level
from cmcore.audio.ramps import ramped

LEAD_SECONDS = 0.5
CEILING = -1.0  # dBFS. A browser clips without a word.
_TRAIL_SECONDS = 0.2
_RAMP_SECONDS = 0.05


def mix(token: ArrayLike, noise: ArrayLike, snr: float, start: int = 0) -> np.ndarray:
    """A token in noise that leads it by 500 ms and trails it by 200, with ramps of 50 ms. Filter afterwards.

    The SNR is the token's loudest 125 ms over the RMS of the noise between its ramps. The token keeps its level.

    Args:
        token: Samples at 48 kHz.
        noise: At any level. It is taken as a loop.
        snr: In dB. Infinity is quiet, with the same timing.
        start: The sample of the noise to start from.

    Returns:
        Samples at 48 kHz. A silent token or silent noise raises `ValueError`.

    Example:
        >>> noise = np.random.default_rng(0).normal(size=48_000)
        >>> sound = audio.mix(np.full(12_000, 0.1), noise, snr=6)
        >>> round(audio.rms_level(sound[2_400:24_000]))
        -26
    """
    speech = np.pad(one_channel(token), (round(LEAD_SECONDS * RATE), round(_TRAIL_SECONDS * RATE)))
    if snr == np.inf:
        return speech
    stretch = one_channel(np.take(noise, start + np.arange(len(speech)), mode="wrap"))
    ramp = round(_RAMP_SECONDS * RATE)
    change = loudest_level(speech) - snr - rms_level(stretch[ramp:-ramp])
    if not np.isfinite(change):
        raise ValueError("an SNR must be a number, and needs a token and noise that are not silent.")
    return speech + ramped(stretch, _RAMP_SECONDS) * amplitude(change)


def to_stereo(sound: ArrayLike, left: float | None = None, right: float | None = None) -> np.ndarray:
    """A sound as it goes to the device. There is no limiter: what would clip is refused.

    Args:
        sound: Samples of one channel.
        left: The left channel's gain in dB. None is silence.
        right: Likewise.

    Returns:
        (samples, 2) in float32. A peak of −1 dBFS or more raises `ValueError`.

    Example:
        >>> audio.to_stereo([0.5], right=0).tolist()
        [[0.0, 0.5]]
    """
    gains = [0 if gain is None else amplitude(gain) for gain in (left, right)]
    stereo = np.outer(one_channel(sound), gains).astype(np.float32)
    if not (peak := peak_level(stereo)) < CEILING:
        raise ValueError(f"this sound would peak at {peak:+.1f} dBFS, and must stay under {CEILING:g}.")
    return stereo
