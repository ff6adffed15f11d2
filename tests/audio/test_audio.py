import doctest

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import cmcore
from cmcore import audio
from cmcore.audio import RATE

HERTZ = cmcore.NAL_FREQUENCIES
WHITE = np.random.default_rng(0).standard_normal(2 * RATE)


def tone(hertz, seconds=0.3, rate=RATE):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def level_at(sound, hertz):
    """Of one frequency, in the middle of a steady sound."""
    middle = sound[len(sound) // 2 - 2400 :][:4800]
    return 20 * np.log10(abs(np.mean(middle * np.exp(-2j * np.pi * hertz * np.arange(4800) / RATE))))


@pytest.mark.parametrize("name", sorted(set(audio.__all__) - {"RATE"}))
def test_each_functions_example_runs(name):
    (example,) = doctest.DocTestFinder().find(getattr(audio, name), name, globs={"audio": audio, "np": np})
    result = doctest.DocTestRunner().run(example)
    assert result.attempted and not result.failed


def test_the_loudest_125_ms_is_that_of_a_moving_mean_and_ignores_silence():
    sound = WHITE[:12_000] * np.hanning(12_000)
    expected = 10 * np.log10(np.convolve(sound**2, np.ones(6000) / 6000).max())
    assert audio.loudest_level(sound) == pytest.approx(expected) == audio.loudest_level(np.pad(sound, 24_000))
    assert audio.loudest_level(np.zeros(10)) == -np.inf


@pytest.mark.parametrize(("hertz", "weight"), [(125.9, -16.1), (501.2, -3.2), (1995, 1.2), (7943, -1.1), (15849, -6.6)])
def test_a_weighting_is_the_standards(hertz, weight):
    sound = tone(hertz, 1)
    assert audio.rms_level(audio.a_weighted(sound)) - audio.rms_level(sound) == pytest.approx(weight, abs=0.06)


def test_each_fault_of_a_recording_is_named_and_a_normalised_one_has_none():
    good = tone(440, rate=16_000)
    faults = {
        "rate": (good, 8000),
        "length": (np.tile(good, 20), 16_000),
        "damaged": (np.append(good, np.nan), 16_000),
        "silent": (0.2 + good / 1000, 16_000),
        "clipped": (np.clip(5 * good, -1, 1), 16_000),
    }
    assert {name: audio.recording_fault(*own) for name, own in faults.items()} == {name: name for name in faults}
    assert audio.recording_fault(good / good.max(), 16_000) is None
    with pytest.raises(ValueError, match="clipped"):
        audio.prepare_token(*faults["clipped"])


@pytest.mark.parametrize("rate", [16_000, 44_100, 48_000, 96_000])
def test_a_token_keeps_its_high_sounds_and_loses_its_rumble_with_no_false_tone(rate):
    token = audio.prepare_token(sum(tone(hertz, 0.5, rate) for hertz in (30, 1000, 7000)), rate)
    levels = {hertz: level_at(token, hertz) - level_at(token, 1000) for hertz in (30, 7000, 9000)}
    assert abs(levels[7000]) < 0.1 and levels[30] < -30 and levels[9000] < -70
    assert audio.loudest_level(token) == pytest.approx(-26) and len(token) == 26_400


def test_a_weak_start_is_not_trimmed():
    token = audio.prepare_token(np.concatenate([tone(5000, 0.2) / 300, tone(500)]), RATE)
    assert audio.rms_level(token[480:9000]) == pytest.approx(-26 - 20 * np.log10(300), abs=0.3)


@given(st.floats(-30, 30), st.integers(0, 10 * RATE), st.floats(0.01, 100))
def test_the_snr_is_exact_and_the_noise_leads_by_500_ms_with_ramps(snr, start, scale):
    token = tone(1000) * np.hanning(14_400)
    quiet, noisy = audio.mix(token, [], np.inf), audio.mix(token, scale * WHITE, snr, start)
    noise = noisy - quiet
    assert np.array_equal(quiet[24_000:38_400], token) and not quiet[:24_000].any()
    assert audio.loudest_level(token) - audio.rms_level(noise[2400:-2400]) == pytest.approx(snr, abs=1e-6)
    for edge in (noise, noise[::-1]):
        assert edge[0] == 0 and audio.rms_level(edge[:240]) < audio.rms_level(noise) - 30


def test_noise_has_the_tokens_spectrum():
    token = signal.lfilter([1], [1, -0.95], WHITE)
    noise = audio.speech_shaped_noise([token], 5)
    (hertz, wanted), (_, made) = (signal.welch(own / own.std(), RATE, nperseg=2048) for own in (token, noise))
    for centre in 250 * 2 ** (np.arange(16) / 3):
        band = abs(np.log2(np.maximum(hertz, 1) / centre)) < 1 / 6
        assert abs(10 * np.log10(made[band].sum() / wanted[band].sum())) < 1
    assert np.array_equal(noise, audio.speech_shaped_noise([token], 5))


@given(st.lists(st.floats(-12, 12), min_size=9, max_size=9))
def test_a_filter_has_its_gains_shape_and_never_amplifies(steps):
    gains = np.cumsum(steps) * 0.6
    taps = audio.gain_filter(HERTZ, gains)
    response = 20 * np.log10(abs(signal.freqz(taps, worN=[*HERTZ, 16_000], fs=RATE)[1]))
    assert abs(response[:-1] - (gains - gains.max())).max() < 0.5 and response[-1] < -55
    assert abs(np.fft.rfft(taps, 16_384)).max() < 1.01 and np.allclose(taps, taps[::-1])


def test_what_would_clip_is_refused_and_the_other_ear_is_silent():
    stereo = audio.to_stereo(tone(1000), left=9.4)
    assert not stereo[:, 1].any() and -1.1 < audio.peak_level(stereo) < -1
    for gain in (9.5, np.nan):
        with pytest.raises(ValueError, match="must stay under -1"):
            audio.to_stereo(tone(1000), left=0, right=gain)


def test_bad_input_is_refused():
    for bad in (
        lambda: audio.gain_filter([500, 1000], [0, np.nan]),
        lambda: audio.gain_filter([1000, 500], [0, 0]),
        lambda: audio.mix(tone(500), np.zeros(100), 0),
        lambda: audio.loudest_level(np.zeros((10, 2))),
        lambda: audio.speech_shaped_noise([], 1),
    ):
        with pytest.raises(ValueError):
            bad()
