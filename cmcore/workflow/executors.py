"""Where work runs: in this process, on the local cores, or on a Dask cluster. All are `Executor`s."""

import contextlib
import gc
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from typing import Any

import loky

from cmcore.errors import InputError

# With fewer reports than this, starting workers takes longer than it saves.
_WORTH_A_POOL = 3


class Here(Executor):
    """Runs each task as it is submitted."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(function(*arguments, **options))
        except Exception as error:
            future.set_exception(error)
        return future


class LocalPool(Executor):
    """Fresh processes, since forking after JAX hangs. A pool that a dying worker broke is replaced."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._start()

    def _start(self) -> None:
        self._pool = loky.ProcessPoolExecutor(self.workers, initializer=_prepare_worker, initargs=(os.getpid(),))
        self._pool.submit(int)  # the workers load their libraries while the parent analyses

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        try:
            return self._pool.submit(function, *arguments, **options)
        except BrokenExecutor:
            self.shutdown()
            self._start()
            return self._pool.submit(function, *arguments, **options)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._pool.shutdown(wait=wait, kill_workers=True)


def _prepare_worker(parent: int) -> None:
    """Ctrl-C is the parent's to handle, and a worker never outlives it."""

    def watch() -> None:
        while os.name != "posix" or os.getppid() == parent:
            time.sleep(0.3)
        os._exit(1)

    gc.set_threshold(100_000)  # laying out pages makes many objects
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    import cmcore.report.page  # noqa: F401


def local_executor(tasks: int, jobs: int | None, *, new_process: bool) -> Executor:
    """A new process has the libraries still to load, and a worker can load them while it analyses."""
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs: got {jobs}; expected 1 or more.")
    cores = jobs or (loky.cpu_count() if new_process or tasks >= _WORTH_A_POOL else 1)
    return LocalPool(min(tasks, cores)) if cores > 1 and (new_process or tasks > 1) else Here()


@contextlib.contextmanager
def dask_executor(address: str | None) -> Iterator[Executor | None]:
    """The executor of an existing cluster, or None without an address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. Install cmcore with the extra "dask".') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError):
        raise InputError(f"--scheduler: no Dask scheduler with a worker answers at {address}.") from None
    with client:
        yield client.get_executor(pure=False)


def run_all(
    executor: Executor, function: Callable[[Any], Any], tasks: Iterable[Any], window: int
) -> Iterator[tuple[Any, Any]]:
    """Each task with its result or its exception, as they finish, with at most `window` in flight.

    A worker that dies takes the others' tasks with it, so each of those is tried once more, alone.
    """
    running: dict[Future[Any], Any] = {}
    again = []

    def collect(most_left: int) -> Iterator[tuple[Any, Any]]:
        while running:
            done = wait(running, None if len(running) > most_left else 0, FIRST_COMPLETED).done
            if not done:
                return
            for future in done:
                task = running.pop(future)
                if isinstance(future.exception(), BrokenExecutor):
                    again.append(task)
                else:
                    yield task, future.exception() or future.result()

    for task in tasks:
        running[executor.submit(function, task)] = task
        yield from collect(window - 1)
    yield from collect(0)
    for task in again:
        future = executor.submit(function, task)
        yield task, future.exception() or future.result()
