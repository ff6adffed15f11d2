import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

# Compiled kernels are shared between the tests, and with the commands that they start.
CACHE = Path(__file__).parents[1] / ".pytest_cache" / "kernels"
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(CACHE))
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")

settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "deep", settings.get_profile("quick"), max_examples=1500, derandomize=False, phases=list(Phase)
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture
def write(tmp_path):
    """Writes a text file in the test's folder."""

    def write(text, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def command(capsys, monkeypatch):
    """Runs the command line in this process, and gives its status, stdout and stderr."""
    from cmcore.cli import main

    monkeypatch.setattr(main, "prepare", lambda: None)
    monkeypatch.setenv("CMCORE_TRACEBACK", "1")

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main.main([str(argument) for argument in arguments])
        return stopped.value.code, *capsys.readouterr()

    return run
