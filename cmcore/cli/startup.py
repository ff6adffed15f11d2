"""Prepares the process for the command line. Nothing here is done to a program that imports cmcore."""

import atexit
import contextlib
import gc
import os
import signal
import sys

import platformdirs


def use_compilation_cache() -> None:
    """Keeps traced and compiled kernels between runs. They hold shapes, and no patient's data.

    Whoever can write to the cache can run code, so a folder that is not the user's alone is not used.
    """
    with contextlib.suppress(OSError):
        folder = platformdirs.user_cache_path("cmcore") / "jax"
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.stat()
        if os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o077):
            os.environ["CMCORE_TRACES"] = str(folder)
            os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(folder))
            os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")


def keep_off_gpus(device: str | None) -> str | None:
    """With --device cpu, JAX does not even open a GPU, which takes time and some of its memory."""
    if device == "cpu":
        os.environ["JAX_PLATFORMS"] = "cpu"
    return device


def prepare() -> None:
    use_compilation_cache()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or JAX takes most of a GPU that others share
    # Loading libraries and laying out pages make millions of objects. Collecting them as often as Python
    # does by default, and once more on the way out, takes a third of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up as Ctrl-C does
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
