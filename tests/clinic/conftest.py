import pytest

from cmcore.clinic.reporter import Reporter
from tests.clinic.serving import Clinician, running, write_tones


@pytest.fixture(scope="session")
def tones(tmp_path_factory):
    return write_tones(tmp_path_factory.mktemp("tones"))


@pytest.fixture
def server(tmp_path, tones, monkeypatch):
    """It makes no reports, which checks/test_clinic.py does."""
    monkeypatch.setattr(Reporter, "order", lambda *arguments, **options: None)
    monkeypatch.setattr(Reporter, "warm_up", lambda *arguments: None)
    with running(tmp_path / "clinic", tones, invited=True) as server:
        yield server


@pytest.fixture
def page(server):
    with Clinician(server.address) as page:
        yield page
