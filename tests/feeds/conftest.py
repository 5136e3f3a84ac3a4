import socket
from contextlib import closing

import pytest

from tests.feeds.fakes import Clock, FakeCelesTrak, FakeSpaceTrack


@pytest.fixture(autouse=True)
def _no_network_settings_from_outside(monkeypatch):
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.lower(), raising=False)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def celestrak(clock):
    with closing(FakeCelesTrak(clock)) as server:
        yield server


@pytest.fixture
def space_track(clock):
    with closing(FakeSpaceTrack(clock)) as server:
        yield server


@pytest.fixture
def closed_url():
    """Bound but not listening, so that nothing else can take the port."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}"
