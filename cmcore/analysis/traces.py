"""Keeps traced kernels between runs of the command line.

JAX's compilation cache is looked up by the traced program, so each new process would trace every kernel again.
"""

import contextlib
import hashlib
import os
import zlib
from collections.abc import Callable
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any

import equinox
import jax
import numpy as np
from jax import export

from cmcore.version import __version__


def kept(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """For a kernel that runs under `jit`, from arrays to arrays in tuples and dicts. Keywords are static."""

    @wraps(kernel)
    def call(*arrays: Any, **static: int) -> Any:
        folder = os.environ.get("CMCORE_TRACES")  # set by the command line
        if not folder or [device.platform for device in jax.local_devices()] != ["cpu"]:
            return kernel(*arrays, **static)
        shapes = jax.tree.map(lambda array: jax.ShapeDtypeStruct(array.shape, array.dtype), arrays)
        identity = repr((_program(), kernel.__module__, kernel.__qualname__, shapes, static))
        path = Path(folder, f"{kernel.__name__}-{hashlib.sha256(identity.encode()).hexdigest()}.trace")
        try:
            trace = zlib.decompress(path.read_bytes())  # its checksum also catches a file that was cut short
        except (OSError, zlib.error):
            trace = bytes(export.export(jax.jit(partial(kernel, **static)))(*shapes).serialize())
            with contextlib.suppress(OSError):
                path.write_bytes(zlib.compress(trace))
        return export.deserialize(bytearray(trace)).call(*arrays)

    return call


@cache
def _program() -> str:
    """All that a trace depends on, besides its kernel's arguments: the code, the libraries and JAX's settings."""
    code = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))))
    versions = __version__, jax.__version__, equinox.__version__, np.__version__
    return repr((code.hexdigest(), versions, sorted(jax.config.values.items())))
