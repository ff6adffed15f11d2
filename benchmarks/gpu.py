"""A GPU beside two cores of its own host."""

import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import jax
import numpy as np
import pandas as pd

import cmcore
from benchmarks.core import matrices
from benchmarks.measuring import duration, fastest, process, seconds
from benchmarks.registry import registry

_DISTINCT, _COPIES = 50_000, 20


def _use_two_cores() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    jax.config.update("jax_platforms", "cpu")


def _on_cpu(name: str, counts: np.ndarray) -> tuple[np.ndarray, float]:
    def run() -> np.ndarray:
        return np.asarray(getattr(cmcore, name)(counts).value)

    return run(), fastest(run, repeats=2)[0]


def gpu_rows() -> Iterator[dict[str, str]]:
    """A million matrices. The CPU works in small steps, so its time is that of 50,000 multiplied."""
    if jax.default_backend() != "gpu":
        return
    distinct = matrices(_DISTINCT)
    counts = np.tile(distinct, (_COPIES, 1, 1))
    small, resident = counts.astype(np.int16), jax.device_put(counts.astype(np.float32))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _use_two_cores) as two_cores:
        for name in ("jackknife_it", "bootstrap_it", "estimate_it"):
            expected, cpu = two_cores.submit(_on_cpu, name, distinct).result()
            function = getattr(cmcore, name)
            runs = {
                "from int64": partial(cmcore.across_devices, function, counts),
                "from int16": partial(cmcore.across_devices, function, small),
                "already there": lambda function=function: jax.block_until_ready(function(resident)),
            }
            cold = seconds(runs["from int64"])
            gap = np.max([np.abs(run().value.reshape(_COPIES, -1) - expected).max() for run in runs.values()])
            if not gap <= 1e-5:
                raise SystemExit(f"{name} on the GPU differs from the CPU by {gap}")
            times = dict(zip(runs, fastest(*runs.values(), repeats=3)))
            yield {
                "a million matrices": name,
                "two cores": duration(cpu * _COPIES),
                "GPU, cold": duration(cold),
                **{how: f"{duration(time)} ({cpu * _COPIES / time:,.0f}×)" for how, time in times.items()},
                "largest difference": f"{gap:.1g}",
            }


def gpu_command_rows(folder: Path) -> Iterator[dict[str, str]]:
    """`cmcore analyze` in a new process with a warm cache, on each device, with all the host's cores."""
    if jax.default_backend() != "gpu":
        return
    paths = {trials: folder / f"{trials}.csv" for trials in (2500, 1_000_000)}
    for trials, path in paths.items():
        registry(trials).to_csv(path, index=False)
    for table, trials in (("information", 2500), ("information", 1_000_000), ("tokens", 1_000_000)):
        times, results = {}, []
        for device in ("cpu", "gpu"):
            output = folder / f"{table}-{trials}-{device}"
            options = "--table", table, "--device", device, "--format", "parquet", "-o", output
            run = partial(process, "-m", "cmcore", "analyze", paths[trials], *options)
            cold, warm = (run(XDG_CACHE_HOME=f"{output}-kernels")[0] for _ in range(2))
            times[f"--device {device}"] = f"{duration(warm)} ({duration(cold)} cold)"
            results.append(pd.read_parquet(output / f"{table}.parquet"))
        pd.testing.assert_frame_equal(*results, atol=1e-5)
        yield {"command": f"`analyze --table {table}`, {trials:,} trials", **times}
