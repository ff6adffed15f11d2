"""Remembers which files a frame's patients came from, for the checksums in a report."""

import json
from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from cmcore.tables.sheets import Sheet

_KEY = "cmcore_sources"


def remember(frame: pd.DataFrame, sources: Iterable[tuple[Sheet, Iterable[str]]]) -> pd.DataFrame:
    """Notes each file's checksum and patients. As one string, pandas copies it freely and Parquet can store it."""
    files = [[str(sheet.path.resolve()), sheet.sha256, list(patients)] for sheet, patients in sources if sheet.path]
    frame.attrs[_KEY] = json.dumps(files)
    return frame


def source_paths(frame: pd.DataFrame | None) -> list[str]:
    return [] if frame is None else [path for path, _, _ in json.loads(frame.attrs.get(_KEY, "[]"))]


def checksums(frame: pd.DataFrame | None) -> dict[str, list[str]]:
    """The SHA-256 of each patient's files. Their names are left out, since they can name other patients."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for _, sha256, patients in json.loads(frame.attrs.get(_KEY, "[]")) if frame is not None else ():
        for patient in patients:
            found[patient][sha256] = None
    return {patient: list(sums) for patient, sums in found.items()}
