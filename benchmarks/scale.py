"""Fifty million trials, beside five million."""

import resource
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import duration, process
from cmcore.sounds.inventory import CONSONANTS

_BLOCK = 250_000  # trials


def registry(trials: int) -> pd.DataFrame:
    """Patients of 2,500 trials on average: one or two ears, two conditions, 2 to 4 SNRs and 10 to 24 sounds."""
    random, sounds, parts = np.random.default_rng(0), np.array([*CONSONANTS, ""]), []
    for patient in range(trials // 2500):
        size, count = random.integers(10, 25), 2500 + (-1) ** patient * (patient // 2 % 10) * 100
        stimulus = random.integers(0, size, count)
        response = (stimulus + (random.random(count) > random.beta(3, 2)) * random.geometric(0.4, count)) % size
        keys = {
            "patient": f"p{patient:05}",
            "ear": random.choice(["L", "R"][: random.integers(1, 3)], count),
            "condition": random.choice(["flat", "NAL-R"], count),
            "snr": random.choice(["quiet", "6", "0", "-6"][: random.integers(2, 5)], count),
            "token": np.char.add(random.choice(["f1_", "m1_"], count), sounds[stimulus]),
        }
        parts.append(
            pd.DataFrame(
                keys
                | {
                    "stimulus": sounds[stimulus],
                    "response": sounds[np.where(random.random(count) < 0.02, -1, response)],
                }
            )
        )
    return pd.concat(parts)


def write_registry(path: Path, trials: int) -> None:
    """The same hundred simulated patients again and again, under new ids."""
    header, rows = registry(_BLOCK).to_csv(index=False, lineterminator="\n").encode().split(b"\n", 1)
    block = b"\n" + rows.rstrip(b"\n")
    with path.open("wb") as file:
        file.write(header)
        file.writelines(block.replace(b"\np00", b"\n%03d" % copy) for copy in range(trials // _BLOCK))
        file.write(b"\n")


def scale_rows(folder: Path) -> Iterator[dict[str, str]]:
    path, runs = folder / "registry.csv", []
    command = "-m", "cmcore", "analyze", path, "--table", "information"
    for trials in (5_000_000, 5_000_000, 50_000_000):  # the first warms the cache
        write_registry(path, trials)
        before = _children_cpu()
        runs.append((*process(*command, XDG_CACHE_HOME=str(folder / "kernels")), _children_cpu() - before))
    path.unlink()
    _, (small, small_peak, small_cpu), (large, peak, cpu) = runs
    yield {
        "what": "`analyze --table information`, 50 million trials",
        "cmcore": f"{duration(large)} ({duration(cpu)} of CPU)",
        "beside": f"5 million: {duration(small)} ({duration(small_cpu)} of CPU), {small_peak:.1f} GB",
        "ratio": f"{large / small:.2f}",
        "peak memory": f"{peak:.1f} GB",
    }


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
