import pytest

from tests.alerts.support import listening
from tests.archive.support import Store


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with listening() as server:
        yield server


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)
