import pytest

from stream.feeds import folder
from stream.simulation.demo import demo_catalog
from tests.embedded.driving import orbwatch, read_messages, write_sets


@pytest.fixture(scope="session")
def small_catalog():
    return demo_catalog(object_count=12)


@pytest.fixture(scope="session")
def one_replay(small_catalog, tmp_path_factory):
    """The messages of the small catalog, replayed in one piece with no state."""
    place = tmp_path_factory.mktemp("one-replay")
    result = orbwatch("replay", write_sets(place / "all.jsonl", small_catalog.sets), "--events", place / "e.jsonl")
    assert result.exit_code == 0, result.output
    messages = read_messages(place / "e.jsonl")
    assert len(messages) > 10
    return messages


@pytest.fixture
def no_settling(monkeypatch):
    monkeypatch.setattr(folder, "SETTLE_US", 0)
