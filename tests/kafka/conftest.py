import pytest

from stream.simulation.demo import demo_catalog
from tests.kafka.history import replayed
from tests.kafka.rig import Broker, Deployment
from tests.support import require


@pytest.fixture(scope="session")
def java():
    require("java", "Java 17 or later (Debian: default-jre-headless)")
    require("mvn", "Maven (Debian: maven)")


@pytest.fixture(scope="package")
def broker(java, tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("broker")) as broker:
        yield broker


@pytest.fixture
def deployment(broker, tmp_path):
    with Deployment(broker.address, tmp_path, session_timeout_s=3) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def demo():
    return demo_catalog(object_count=40)


@pytest.fixture(scope="session")
def demo_events(demo):
    events = replayed(demo.sets, demo.satcat, demo.missions)
    assert len(events) > 20
    return events
