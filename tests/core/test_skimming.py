"""The compiled loop over quiet arrivals gives what taking them one by one does."""

import numpy as np
import pytest

from monitor import engine
from schemas.elsets import in_arrival_order
from schemas.times import US_PER_DAY
from stream.simulation.craft import START_DAY, impulses
from stream.simulation.demo import demo_catalog
from stream.simulation.sky import Sky
from tests.objects.scenes import FIRST, without
from tests.scenes import new_monitor, scattered


def long_histories():
    """Too few objects for rates, so the loop ends days too. Each thing that must stop it happens at least once."""
    craft = scattered(5)
    craft["keeping_burns_per_day"][:2] = 1 / 20
    craft["silent_day"][2] = START_DAY + 90
    sets = Sky(craft, 1, impulses(FIRST + 1, START_DAY + 120.4, cross_m_per_s=20)).sets(330)
    sets = without(without(sets, 0, 40, FIRST + 3), 200, 206, craft["norad_id"])
    sets["name"][(sets["norad_id"] == FIRST + 4) & (sets["epoch_us"] > (START_DAY + 60) * US_PER_DAY)] = b"RENAMED"
    sets["known_us"] = sets["epoch_us"]
    again = sets[::50].copy()
    again["known_us"] += US_PER_DAY // 3
    return in_arrival_order(np.concatenate([sets, again]))


def a_catalog_by_epoch():
    sets = demo_catalog(object_count=40).sets
    sets["known_us"] = sets["epoch_us"]
    return in_arrival_order(sets)


def all_that_follows_from(sets):
    monitor = new_monitor()
    output = monitor.process(sets, "replay")
    return {
        "events": [(event.body, event.is_alert) for event in output.events],
        "days": [days.tobytes() for days in output.days],
        "outcomes": output.outcomes.tobytes(),
        "retired": output.retired_ids,
        "scores": monitor.take_scores(),
        "verdicts": monitor.rate_verdicts(),
        **{(name, key): array.tobytes() for name, part in monitor.snapshot().items() for key, array in part.items()},
    }


@pytest.mark.parametrize(
    ("make_sets", "texts", "least_share"),
    [
        (long_histories, (b'"stale"', b'"plane_change"', b"no longer watched", b'"upkeep"'), 0.8),
        (a_catalog_by_epoch, (b"orbwatch.pair.v1", b'"warning"'), 0.5),
    ],
)
def test_skimming_changes_no_message_day_score_or_state(monkeypatch, make_sets, texts, least_share):
    sets, skim, skimmed = make_sets(), engine.skim, []
    monkeypatch.setattr(engine, "skim", lambda *arguments: skimmed.append(skim(*arguments)) or skimmed[-1])
    found = all_that_follows_from(sets)
    assert sum(one.arrivals for one in skimmed) > least_share * len(sets)
    assert any(one.days for one in skimmed) == (make_sets is long_histories)

    monkeypatch.setattr(engine, "FEWEST_TO_SKIM", len(sets) + 1)
    expected = all_that_follows_from(sets)

    assert all(text in b"".join(body for body, _ in expected["events"]) for text in texts)
    assert [name for name in expected if found[name] != expected[name]] == []
