"""Reading a large export, beside pandas."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import cmcore
from benchmarks.measuring import duration, fastest, process
from cmcore.sounds.inventory import CONSONANTS

_ZONES = np.array(["fixation", "content_web_audio", "content_web_audio", "response_button_text"])


def gorilla(rows: int) -> pd.DataFrame:
    """A simulated Gorilla file: four rows a trial, 500 trials a person, times on every row, and 40 columns."""
    random, row = np.random.default_rng(0), np.arange(rows)
    trial, person, answers = row // 4, row // 2000, row % 4 == 3
    sounds = np.char.add(list(CONSONANTS)[:16], "a")
    played = random.integers(0, 16, rows)[trial]
    heard = np.where(random.random(rows) < 0.7, played, random.integers(0, 16, rows))
    times = 1_742_000_000_000 + row * 900
    columns = {
        "Event Index": row % 2000 + 1,
        "UTC Timestamp": times,
        "UTC Date": pd.to_datetime(times, unit="ms").strftime("%d/%m/%Y %H:%M:%S"),
        "Participant Private ID": 9_000_000 + person,
        "Trial Number": trial % 500 + 1,
        "Zone Type": _ZONES[row % 4],
        "Reaction Time": random.gamma(4, 200, rows).round(1),
        "Response": np.where(answers, sounds[heard], np.where(row % 4, "AUDIO STARTED", "")),
        "Correct": (answers & (heard == played)).astype(int),
        "display": "trial",
        "audio": np.char.add(sounds[played], ".mp3"),
        "ANSWER": sounds[played],
    }
    return pd.DataFrame(columns | {f"Setting {number}": "text" if number % 2 else number for number in range(28)})


def export_rows(folder: Path) -> Iterator[dict[str, str]]:
    path, frame = folder / "gorilla.csv", gorilla(1_000_000)
    for columns in (40, 16):
        frame.iloc[:, :columns].to_csv(path, index=False)
        ours, theirs = fastest(lambda: cmcore.read_trials(path), lambda: pd.read_csv(path), repeats=3)
        peak = process("-c", f"import cmcore; cmcore.read_trials({str(path)!r})")[1]
        yield {
            "what": f"`read_trials`, a simulated Gorilla file of a million rows and {columns} columns",
            "cmcore": duration(ours),
            "beside": f"`read_csv`: {duration(theirs)}",
            "ratio": f"{ours / theirs:.2f}",
            "peak memory": f"{peak:.1f} GB",
        }
