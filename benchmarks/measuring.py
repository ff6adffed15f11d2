"""Timing, and the rows of the benchmark's tables."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import psutil


def seconds(function: Callable[[], Any]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def fastest(*functions: Callable[[], Any], repeats: int) -> list[float]:
    """The best time of each. They take turns, so that a busy moment costs them alike."""
    return [min(times) for times in zip(*([seconds(function) for function in functions] for _ in range(repeats)))]


def process(*arguments: Any, cores: int | None = None, status: int = 0, **variables: str) -> tuple[float, float]:
    """The seconds that a new Python process takes, and the peak memory in GB of it and its workers."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, *map(str, arguments)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | variables) as run:
        if cores:
            run.cpu_affinity(run.cpu_affinity()[:cores])
        while run.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(part.memory_info().rss for part in (run, *run.children(recursive=True))))
                run.wait(0.25)  # looking more often would take a share of a core
    if run.returncode != status:
        raise SystemExit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, peak / 1e9


def duration(value: float) -> str:
    return f"{value:.3g} s" if value >= 0.9995 else f"{1000 * value:.3g} ms"
