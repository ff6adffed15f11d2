"""Prescribed gain and the grade of hearing loss, from audiograms."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cmcore.analysis.matrices import devices_for
from cmcore.analysis.traces import kept
from cmcore.core.devices import across_devices
from cmcore.core.nal import NAL_FREQUENCIES, nal_rp, needs_nal_rp
from cmcore.tables.audiograms import AUDIOGRAM_KEYS, check_audiograms
from cmcore.tables.schemas import conform
from cmcore.tables.wording import joined

_WHO_2021 = {95: "complete", 80: "profound", 65: "severe", 50: "moderately severe", 35: "moderate", 20: "mild"}
_GRADED = (500, 1000, 2000, 4000)


def prescribe(audiograms: pd.DataFrame) -> pd.DataFrame:
    """NAL-RP insertion gain in dB for each patient, date, ear and NAL frequency.

    `rule` is "NAL-R" unless a correction for severe loss applied. An untested frequency is
    interpolated between measured neighbours, and marked. A gain that would need a guess is
    empty, with its `reason`, as are all gains for an implanted ear or aided thresholds.
    """
    records = []
    for keys, rows, barred in _ears(check_audiograms(audiograms)):
        levels = [_level(rows, hertz) for hertz in NAL_FREQUENCIES]
        lacking = [str(hertz) for hertz, level in zip(NAL_FREQUENCIES, levels) if hertz in _GRADED[:3] and level[2]]
        needed = f"the rule needs a threshold at {joined(lacking)} Hz" if lacking else None
        records += [
            keys
            | {"frequency": hertz, "threshold": level, "interpolated": between, "reason": barred or reason or needed}
            for hertz, (level, between, reason) in zip(NAL_FREQUENCIES, levels)
        ]
    frame = pd.DataFrame(records)
    thresholds = frame["threshold"].to_numpy().reshape(-1, len(NAL_FREQUENCIES))
    gains, severe = across_devices(_gains, thresholds, devices=devices_for("cpu")[:1], chunk=64)
    given = frame["reason"].isna()
    frame["gain"] = pd.Series(gains.ravel().astype(float).round(4)).where(given)
    frame["rule"] = pd.Series(np.where(severe, "NAL-RP", "NAL-R").repeat(len(NAL_FREQUENCIES))).where(given)
    return conform(frame, "prescription")


def grades(audiograms: pd.DataFrame) -> pd.DataFrame:
    """The WHO 2021 grade of each validated audiogram, or the reason that it has none."""
    records = []
    for keys, rows, reason in _ears(audiograms):
        heard = dict(zip(rows["frequency"], rows["threshold"].mask(rows["no_response"])))
        if lacking := [str(hertz) for hertz in _GRADED if np.isnan(heard.get(hertz, np.nan))]:
            reason = reason or f"there is no threshold at {joined(lacking)} Hz"
        average = np.nan if reason else sum(heard[hertz] for hertz in _GRADED) / len(_GRADED)
        grade = None if reason else next((name for start, name in _WHO_2021.items() if average >= start), "normal")
        records.append(keys | {"average": average, "grade": grade, "reason": reason})
    return conform(pd.DataFrame(records), "grades")


@kept
def _gains(thresholds: Any) -> tuple[Any, Any]:
    return nal_rp(thresholds), needs_nal_rp(thresholds)


def _ears(audiograms: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame, str | None]]:
    """Each audiogram's unaided thresholds, and what bars a prescription and a grade."""
    for keys, rows in audiograms.groupby(AUDIOGRAM_KEYS, dropna=False):
        aided = rows["aided"].all()
        barred = "the thresholds were measured through a device" if aided else None
        barred = "the ear is implanted" if (rows["device"] == "implant").any() else barred
        yield dict(zip(AUDIOGRAM_KEYS, keys)), rows[rows["aided"] == aided], barred


def _level(rows: pd.DataFrame, hertz: int) -> tuple[float, bool, str | None]:
    """The threshold at a frequency, whether it is interpolated, and why there is none."""
    tested, levels, unheard = (rows[name].to_numpy() for name in ("frequency", "threshold", "no_response"))
    if not tested[0] <= hertz <= tested[-1]:
        return np.nan, False, "not tested, and outside the tested range"
    around = [np.searchsorted(tested, hertz, "right") - 1, np.searchsorted(tested, hertz)]
    if unheard[around].any():
        return (
            np.nan,
            False,
            f"no response at {joined([str(f) for f in np.unique(tested[around][unheard[around]])])} Hz",
        )
    return float(np.interp(np.log(hertz), np.log(tested[around]), levels[around])), hertz not in tested, None
