import pytest

from benchmarks.rates.scenarios import Scenario, burns_tripled
from monitor.engine import Monitor
from schemas.settings.root import Settings
from stream.simulation.demo import demo_catalog
from stream.weights import load_weights, weights_hash
from tests.archive.support import Store
from tests.page.scenes import RETIRED, sky_store
from tests.page.support import CHASER, FORMULA_NAME, SCRIPT_NAME, TARGET, chromium, serving


def replayed(folder, sets, satcat, missions, settings):
    store, weights = Store(folder), load_weights()
    monitor = Monitor(settings.detection, weights)
    store.writer.note_versions(settings.detection, weights_hash(weights))
    for each in (monitor, store.writer):
        each.describe(satcat, missions)
    output = monitor.process(sets, "simulated")
    store.writer.write(sets, output, "simulated")
    store.writer.add_scores(monitor.take_scores())
    store.connection.commit()
    store.sets, store.alerts = sets, [event.message for event in output.events if event.is_alert]
    return store


@pytest.fixture(scope="session")
def demo_store(tmp_path_factory):
    """A small demo catalog through the real monitor, with awkward names on the two that meet."""
    demo = demo_catalog(object_count=10)
    for norad_id, name in [(CHASER, SCRIPT_NAME), (TARGET, FORMULA_NAME)]:
        for rows in (demo.sets, demo.satcat):
            rows["name"][rows["norad_id"] == norad_id] = name.encode()
    settings = Settings(fleets={"<b>ours": {"norad_ids": [TARGET]}})
    return replayed(tmp_path_factory.mktemp("demo"), demo.sets, demo.satcat, demo.missions, settings)


@pytest.fixture(scope="session")
def surge_store(tmp_path_factory):
    sky, sets = Scenario(burns_tripled, others=0).catalog()
    return replayed(tmp_path_factory.mktemp("surge"), sets, sky.satcat, sky.missions, Settings())


@pytest.fixture(scope="session")
def pair_event_id(demo_store):
    return next(each["data"]["event_id"] for each in demo_store.alerts if each["subject"] == f"{TARGET}-{CHASER}")


@pytest.fixture(scope="module")
def site(demo_store):
    with serving(demo_store) as url:
        yield url


@pytest.fixture(scope="session")
def sky(tmp_path_factory):
    return sky_store(tmp_path_factory.mktemp("sky"))


@pytest.fixture(scope="module")
def sky_site(sky):
    with serving(sky, fleets={"added later": {"norad_ids": [RETIRED]}}) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser
