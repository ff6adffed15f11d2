"""What the text of one cell means. Each parser raises a ValueError that says what it expected."""

import datetime
import math
import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from cmcore import limits

EARS = ("R", "L", "both")
_EAR_SPELLINGS = {
    **dict.fromkeys(("l", "left", "le", "as", "lt"), "L"),
    **dict.fromkeys(("r", "right", "re", "ad", "rt"), "R"),
    **dict.fromkeys(("b", "both", "binaural", "bilateral", "au"), "both"),
}
_ABSENT = ("", "na", "n/a", "nan", "null", "none", "-", "–", "—")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff\u00ad\u200e\u200f"))
EVIDENT_BASELINE = re.compile(r"flat([ _-]?gain)?|fg|un-?aided|no[ _-]?aid|baseline|before|pre|control", re.IGNORECASE)
IMPLANT = re.compile(r"\b(ci|abi|cochlear|implant(s|ed)?)\b", re.IGNORECASE)


def as_text(cell: Any) -> str:
    """What a person sees in a typed cell."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else str(int(cell)) if cell.is_integer() else str(cell)
    if cell is None or cell is pd.NaT or cell is pd.NA:
        return ""
    return cell.strftime("%Y-%m-%d") if isinstance(cell, datetime.date) else str(cell)


def text(cell: str) -> str | None:
    """A name or label, with composed accents and single spaces. Blank is absent."""
    cleaned = unicodedata.normalize("NFC", cell.translate(_INVISIBLE)).strip()
    if len(cleaned) > limits.LABEL_LETTERS or re.search(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\ufffd]", cleaned):
        raise ValueError(f"expected one line of at most {limits.LABEL_LETTERS} letters (is a quote left open?)")
    if re.fullmatch(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!)", cleaned):
        raise ValueError("that is a spreadsheet's error, so mend its formula")
    # An apostrophe before a formula's first sign is how spreadsheets, and cmcore's own CSV, mark text.
    return re.sub(r"^'(?=[=+@-])", "", " ".join(cleaned.split())) or None


def required_text(cell: str) -> str:
    value = text(cell)
    if value is None:
        raise ValueError("expected a value in every row")
    return value


def ear(cell: str) -> str | None:
    spelled = re.sub(r"\s*ears?$|\.", "", cell.casefold()).strip()
    if spelled in _ABSENT:
        return None
    if spelled not in _EAR_SPELLINGS:
        raise ValueError("expected L, R or both")
    return _EAR_SPELLINGS[spelled]


def number(cell: str) -> float:
    """A number with a decimal point or comma, and any kind of minus sign."""
    spelled = re.sub(r"^'?[−–—‐‑-]\s*", "-", unicodedata.normalize("NFKC", cell).strip()).lstrip("'")
    if not re.fullmatch(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]{1,2})?", spelled):
        raise ValueError("expected a number")
    return float(spelled.replace(",", ".")) + 0.0


def snr(cell: str) -> float:
    spelled = cell.casefold()
    if spelled in ("quiet", "in quiet", "q", "inf", "+inf", "infinity", "∞", "no noise"):
        return math.inf
    if spelled in _ABSENT and spelled != "none":
        return math.nan
    try:
        value = number(re.sub(r"\s*db(\s*snr)?$", "", spelled))
    except ValueError:
        value = math.nan
    if not abs(value) <= 150:
        raise ValueError('expected a number of dB from −150 to 150, or "quiet"')
    return value


def amount(cell: str) -> float:
    """A count or a share, as a matrix holds them."""
    grouped = re.fullmatch(r"[1-9]\d{0,2}(([ \u00a0\u202f'’]\d{3})+|(,\d{3}){2,}|(\.\d{3}){2,})", cell)
    value = number(re.sub(r"\D", "", cell) if grouped else cell)
    if not 0 <= value <= limits.COUNT:
        raise ValueError(f"expected a number from 0 to {limits.COUNT:,}")
    return value


def count(cell: str) -> float:
    """A whole number of trials."""
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell):
        raise ValueError("that could be thousands or a decimal, so write it without the separator")
    value = amount(cell)
    if not value.is_integer():
        raise ValueError("expected a whole number of trials")
    return value


def yes_or_no(cell: str) -> bool | None:
    spelled = cell.casefold()
    if spelled in ("yes", "y", "true", "1", "x", "aided"):
        return True
    if spelled in ("no", "n", "false", "0", "unaided"):
        return False
    if spelled in _ABSENT:
        return None
    raise ValueError("expected yes or no")


def device(cell: str) -> str:
    spelled = re.sub(r"[\s_-]+", " ", cell.casefold()).strip()
    if spelled in (*_ABSENT, "no", "unaided"):
        return "none"
    if spelled in ("hearing aid", "hearing aids", "hearingaid", "ha", "aid"):
        return "hearing aid"
    if IMPLANT.search(spelled):
        return "implant"
    raise ValueError("expected none, hearing aid or implant")


def sitting(cell: str) -> str | None:
    value = text(cell)
    if value is None:
        return None
    spelled = {"i": "1", "first": "1", "ii": "2", "second": "2"}.get(value.casefold(), value)
    if not re.fullmatch(r"\d{1,3}([.,]0+)?", spelled):
        raise ValueError("expected the number of the sitting, such as 1 or 2")
    return str(int(number(spelled)))
