"""Tells an adaptive track from a test at fixed SNRs. No SNR of a track stands alone, so its trials are one result."""

import numpy as np
import pandas as pd

from cmcore.analysis.grouping import totals

_MANY_SNRS, _SOME_SNRS = 8, 4
_THIN_END = 5, 16  # an end is thin with fewer trials than there are stimuli, taken to be within this range


def in_tracks(series: np.ndarray, snr: np.ndarray, stimulus: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Which trials are in a track. `snr` is a code, and -1 for quiet or none. The order of trials is not used.

    A track has many SNRs with too few trials each for every stimulus to be played, or else its trials gather at the
    SNRs in the middle and thin out to a handful.
    """
    noisy = snr >= 0
    if snr.max() < _SOME_SNRS - 1:
        return np.zeros(len(snr), bool)
    rows = pd.DataFrame({"series": series, "snr": snr, "stimulus": stimulus, "count": count}, copy=False)[noisy]
    snrs = totals(rows, ["series", "snr"]).groupby("series")["count"].agg(["size", "mean", "max", "first", "last"])
    stimuli = totals(rows, ["series", "stimulus"], ()).groupby("series").size()
    ends = snrs[["first", "last"]]
    scattered = (snrs["size"] >= _MANY_SNRS) & (snrs["mean"] < stimuli.clip(_THIN_END[0]))
    gathered = (snrs["size"] >= _SOME_SNRS) & (ends.mean(axis=1) <= snrs["max"] / 2)
    gathered &= (ends.min(axis=1) < stimuli.clip(*_THIN_END)) & (ends.max(axis=1) < snrs["max"])
    return noisy & np.isin(series, snrs.index[scattered | gathered])
