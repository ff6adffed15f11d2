"""How keys and numbers are written for people."""

import datetime
import math
from typing import Any

import pandas as pd

NO_RESPONSE = "NR"


def is_null(value: Any) -> bool:
    return bool(pd.isna(value))


def signed(value: float, digits: int = 0) -> str:
    """A number with its sign, and none on zero."""
    rounded = round(value, digits) + 0.0
    return f"{rounded:+.{digits}f}".replace("-", "−") if rounded else f"{0:.{digits}f}"


def snr_tick(snr: float) -> str:
    return "quiet" if snr == math.inf else "?" if is_null(snr) else f"{snr:+g}".replace("-", "−") if snr else "0"


def snr_phrase(snr: float) -> str:
    """ "in quiet" or "at +6 dB SNR", or nothing where the SNR is not known."""
    return "" if is_null(snr) else "in quiet" if snr == math.inf else f"at {snr_tick(snr)} dB SNR"


def ear_name(ear: str | None) -> str:
    return {"L": "Left ear", "R": "Right ear", "both": "Both ears"}.get(ear or "", "")


def day(date: datetime.date | None) -> str:
    """A date that reads the same in every country."""
    return "" if date is None or is_null(date) else f"{date.day} {date:%b %Y}"


def percent(share: float) -> str:
    """A whole percentage, which is 0% or 100% only when it is exactly so."""
    if is_null(share):
        return "–"
    rounded = round(100 * share)
    if rounded in (0, 100) and abs(100 * share - rounded) > 1e-4:
        return "<1%" if rounded == 0 else ">99%"
    return f"{rounded}%"


def interval(low: float, high: float) -> str:
    return "" if is_null(low) else f"{round(100 * low)} to {round(100 * high)}".replace("-", "−")


def joined(parts: list[str], last: str = "and") -> str:
    return ", ".join(parts[:-1]) + f" {last} " * (len(parts) > 1) + "".join(parts[-1:])
