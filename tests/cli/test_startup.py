import os
import sys
import time
import warnings

import pytest

from cmcore.cli import startup


@pytest.mark.skipif(sys.platform != "linux", reason="uses the XDG cache folder")
def test_the_compilation_cache_is_private_or_unused(tmp_path, monkeypatch):
    folder = tmp_path / "cmcore" / "jax"
    monkeypatch.setattr(warnings, "showwarning", warnings.showwarning)
    for mode, wanted in ((0o700, str(folder)), (0o777, None)):
        monkeypatch.setattr(os, "environ", {"XDG_CACHE_HOME": str(tmp_path)})
        if folder.exists():
            folder.chmod(mode)
        startup.use_compilation_cache()
        assert os.environ.get("JAX_COMPILATION_CACHE_DIR") == os.environ.get("CMCORE_TRACES") == wanted
        assert folder.stat().st_mode & 0o777 == mode


def test_kernels_go_when_they_are_long_unused_or_the_cache_is_too_large(tmp_path, monkeypatch):
    for days in (0, 1, 2, 100):
        (tmp_path / str(days)).write_bytes(bytes(10))
        os.utime(tmp_path / str(days), (time.time() - days * 86_400,) * 2)
    startup.prune(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0", "1", "2"]
    monkeypatch.setattr(startup, "_MOST_BYTES", 25)
    startup.prune(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0", "1"]
