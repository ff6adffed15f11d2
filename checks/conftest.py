"""Checks against other people's data, which is not in this repository: pytest checks --data FOLDER"""

from pathlib import Path

import pytest

from tests.conftest import command  # noqa: F401


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, required=True, help="the folder of real data (docs/development.md)")


@pytest.fixture
def data(request):
    return request.config.getoption("--data")
