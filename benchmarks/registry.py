"""The command line on a simulated registry, and on reports."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import cmcore
from benchmarks.measuring import duration, fastest, process
from cmcore.analysis.information import cell_counts
from cmcore.analysis.settings import Settings
from cmcore.analysis.study import Study
from cmcore.files.trials import load_trials
from cmcore.options import TrialOptions
from cmcore.report.pdf import weasyprint
from cmcore.sounds.inventory import CONSONANTS
from cmcore.workflow import simulated

Rows = Iterator[dict[str, str]]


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


def _row(what: str, ours: str, beside: str, ratio: float | None, memory: str = "") -> dict[str, str]:
    return {
        "what": what,
        "cmcore": ours,
        "beside": beside,
        "ratio": f"{ratio:.2f}" if ratio else "",
        "peak memory": memory,
    }


def registry_rows(folder: Path) -> Rows:
    small, large = folder / "small.csv", folder / "large.csv"
    registry(500_000).to_csv(small, index=False)
    registry(5_000_000).to_csv(large, index=False)
    cache = {"XDG_CACHE_HOME": str(folder / "kernels")}
    for table in ("information", "tokens", "changes"):
        cold, warm, big = (
            process("-m", "cmcore", "analyze", path, "--table", table, **cache) for path in (small, small, large)
        )
        beside = f"500,000: {duration(warm[0])} ({duration(cold[0])} cold), {warm[1]:.1f} GB"
        yield _row(
            f"`analyze --table {table}`, 5 million trials",
            duration(big[0]),
            beside,
            big[0] / warm[0],
            f"{big[1]:.1f} GB",
        )
    kernels = pd.Series(
        path.name.split("-")[0] for path in (folder / "kernels").glob("cmcore/jax/jit_*")
    ).value_counts()
    yield _row("most shapes compiled for one kernel, over those runs", str(kernels.max()), "", None)

    keys = ["patient", "ear", "condition", "snr", "stimulus", "response"]
    ours, theirs = fastest(
        lambda: cell_counts(Study(load_trials(large, TrialOptions()).frame, Settings())),
        lambda: pd.read_csv(large, dtype={"snr": str}).groupby(keys, dropna=False).size(),
        repeats=2,
    )
    yield _row(
        "reading, validating and counting them",
        duration(ours),
        f"`read_csv` and one `groupby`: {duration(theirs)}",
        ours / theirs,
    )


def report_rows(folder: Path) -> Rows:
    trials, audiograms = (frame.query("patient == 'sim-1'") for frame in (simulated.trials(), simulated.audiograms()))
    page = Path(cmcore.write_reports(trials, folder / "one", audiograms)["html"][0]).read_text("utf-8")
    ours, theirs = fastest(
        lambda: cmcore.write_reports(trials, folder / "one", audiograms),
        lambda: weasyprint().HTML(string=page).write_pdf(),
        repeats=3,
    )
    yield _row(
        "a warm report, from trials to PDF",
        duration(ours),
        f"WeasyPrint on its HTML: {duration(theirs)}",
        ours / theirs,
    )

    audiograms.to_csv(folder / "audiograms.csv", index=False)
    one = "-m", "cmcore", "report", folder / "one.csv", "--audiograms", folder / "audiograms.csv", "-o", folder / "one"
    cache = {"XDG_CACHE_HOME": str(folder / "report-kernels")}
    imports = "-c", "import jax, pandas, matplotlib, weasyprint"
    for what, own in (
        ("that report", trials),
        ("one ear and condition", trials.query("ear == 'L' and condition == 'flat'")),
    ):
        own.to_csv(folder / "one.csv", index=False)
        shutil.rmtree(folder / "report-kernels", ignore_errors=True)
        cold, peak = process(*one, **cache)
        ours, theirs = fastest(lambda: process(*one, **cache), lambda: process(*imports), repeats=5)
        beside = f"importing jax, pandas, matplotlib and weasyprint: {duration(theirs)}"
        yield _row(
            f"{what}, in a new process",
            f"{duration(ours)} ({duration(cold)} cold)",
            beside,
            ours / theirs,
            f"{peak:.1f} GB",
        )


def batch_rows(folder: Path) -> Rows:
    trials = simulated.trials().query("patient == 'sim-3' and condition == 'flat'")
    runs = {}
    for patients, cores in ((2, 2), (25, 2), (100, 2), (100, 1)):  # the first warms the cache
        pd.concat(trials.assign(patient=f"p{n}") for n in range(patients)).to_csv(folder / "batch.csv", index=False)
        shutil.rmtree(folder / "batch", ignore_errors=True)
        runs[patients, cores] = process(
            "-m", "cmcore", "report", folder / "batch.csv", "-o", folder / "batch", cores=cores
        )
    (two, peak), (one, _) = runs[100, 2], runs[100, 1]
    memory = f"{peak:.1f} GB ({runs[25, 2][1]:.1f} GB for 25)"
    yield _row("100 one-ear reports on two cores", duration(two), f"on one core: {duration(one)}", two / one, memory)
