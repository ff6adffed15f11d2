"""Result tables of real trials, against pandas reading and counting them."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import cmcore
from benchmarks.measuring import duration, fastest, seconds

_PATIENTS, _COPIES = ["002", "003", "004"], 60
_TABLES = "information", "features", "tokens", "changes"
_KEYS = ["patient", "ear", "condition", "snr", "stimulus", "response"]


def table_rows(data: Path, folder: Path) -> Iterator[dict[str, str]]:
    """`data` is the folder of real data. Three of its patients are copied under new ids."""
    real = pd.read_csv(data / "aided" / "trials.csv", dtype=str, keep_default_na=False)
    real, path = real[real["patient"].isin(_PATIENTS)], folder / "copies.csv"
    copies = pd.concat(real.assign(patient=real["patient"] + f"-{number}") for number in range(_COPIES))
    copies.to_csv(path, index=False)

    def floor() -> pd.Series:
        return pd.read_csv(path, dtype={"snr": str}).groupby(_KEYS, dropna=False).size()

    for table in _TABLES:
        analyze = partial(cmcore.analyze, path, table)
        first = seconds(analyze)
        ours, theirs = fastest(analyze, floor, repeats=3)
        yield {
            "what": f"`{table}` of {len(copies):,} real trials, warm",
            "cmcore": f"{duration(ours)} ({duration(first)} the first time)",
            "beside": f"`read_csv` and one `groupby`: {duration(theirs)}",
            "ratio": f"{ours / theirs:.2f}",
            "peak memory": "",
        }
