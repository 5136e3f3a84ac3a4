from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.rates.real import faulty
from benchmarks.rates.scenarios import (
    GROUP_SIZE,
    RAMP_DAYS,
    WATCHED_OWNER,
    Scenario,
    all_updates_tripled,
    burns_tripled,
    burns_tripled_slowly,
    first_warnings,
    own_updates_cut,
    own_updates_tripled,
    rate_messages,
    settings_with,
    started,
    upkeep_stopped,
)
from monitor.engine import Monitor
from monitor.rates.counts import ANY
from monitor.shards import SHARD_COUNT, Shards
from schemas.elsets import in_arrival_order
from schemas.messages.rates import RateEvent
from schemas.times import US_PER_DAY
from stream.reports.wording import day_of
from stream.simulation.craft import START_DAY
from stream.simulation.sky import Sky
from stream.storage.snapshots import decode_state, encode_state
from stream.weights import load_weights

SUBJECT = f"owner:{WATCHED_OWNER}"
SURGE = Scenario(burns_tripled, others=100)
surge_catalog = cache(SURGE.catalog)


def split_at(sets, day):
    return np.split(sets, [np.searchsorted(sets["known_us"], day * US_PER_DAY)])


def surge_messages(**settings):
    sky, sets = surge_catalog()
    return rate_messages(started(sky, settings_with(**settings)), sets)


@pytest.mark.parametrize("scenario", [SURGE, replace(SURGE, height="high"), replace(SURGE, others=0)])
def test_tripled_burns_give_one_warning_within_a_week(scenario):
    messages = scenario.rate_messages()
    (warning,) = first_warnings(messages)
    assert warning["subject"] == SUBJECT and WATCHED_OWNER in warning["data"]["summary"]
    assert 0 < day_of(warning["time"]) - scenario.onset_day <= 7
    data = RateEvent.model_validate(warning).data
    assert data.measure == "maneuver" and data.rate > 1.6 * data.baseline_rate
    assert {contributor.norad_id for contributor in data.contributors} <= set(range(90_001, 90_001 + GROUP_SIZE))
    assert len([message for message in messages if message["subject"] == SUBJECT]) <= 2


def test_a_rise_over_six_months_is_not_absorbed_by_the_baseline():
    scenario = Scenario(burns_tripled_slowly, days_before=0, days_after=RAMP_DAYS, others=30)
    assert {warning["subject"] for warning in first_warnings(scenario.rate_messages())} == {SUBJECT}


def five_objects_burn_all_the_time(craft, usual, days):
    craft["keeping_burns_per_day"][:5] = 0.5


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario(storm_factor=6, days_after=25),
        Scenario(storm_factor=6, days_after=25, others=0),
        Scenario(all_updates_tripled, others=100),
        Scenario(own_updates_tripled, others=100),
        Scenario(own_updates_cut, others=100),
        Scenario(five_objects_burn_all_the_time, burn_interval_days=60, others=100),
    ],
)
def test_what_is_not_a_change_in_the_group_gives_no_warning(scenario):
    assert first_warnings(scenario.rate_messages()) == []


def test_a_great_storm_that_the_published_drag_terms_miss_gives_no_warning():
    scenario = Scenario(storm_factor=15, days_after=20, others=150)
    sky, sets = scenario.catalog()
    sets["bstar"] = sky.craft["orbit"]["bstar"][np.searchsorted(sky.craft["norad_id"], sets["norad_id"])]
    assert first_warnings(rate_messages(started(sky), sets)) == []


def test_a_rise_shared_with_other_objects_at_the_same_heights_is_not_blamed_on_one_owner():
    craft = np.concatenate([Scenario(others=0, seed=seed).sky().craft for seed in range(4)])
    craft["norad_id"] = 90_001 + np.arange(len(craft))
    craft["owner"][GROUP_SIZE:] = b"OTHER"
    sky = Sky(craft, seed=1)
    before = sky.sets(35)
    sky.craft["keeping_burns_per_day"] *= 3
    messages = rate_messages(started(sky), np.concatenate([before, sky.sets(12)]))
    (data,) = [message["data"] for message in messages if message["subject"] == SUBJECT]
    assert (data["severity"], data["reasons"]) == ("info", ["other objects at similar heights rose too"])
    assert data["peer_ratio"] > 1.5


def test_a_fleet_that_always_burns_all_at_once_is_not_news_each_time():
    sky = Scenario(others=0).sky()
    sky.craft["keeping_burns_per_day"], sky.craft["keeping_phase"] = 1 / 28, 0.45
    messages = rate_messages(started(sky), sky.sets(110))
    assert any("the group has been about as busy before" in message["data"]["reasons"] for message in messages)
    assert first_warnings(messages) == []


def test_a_launch_of_busy_objects_is_not_a_rise():
    sky = Scenario(others=0).sky()
    sky.craft["keeping_burns_per_day"][20:] = 0.25
    sets = sky.sets(75)
    launched = (sets["norad_id"] <= sky.craft["norad_id"][19]) | (sets["epoch_us"] > (sky.day - 35) * US_PER_DAY)
    assert first_warnings(rate_messages(started(sky), sets[launched])) == []


def test_more_sets_do_not_make_a_day_likelier_to_be_anomalous():
    def counts(sets_per_day):
        sky = Scenario(others=100).sky()
        sky.craft["sets_per_day"], sky.bad_set_share = sets_per_day, 0.03
        days = np.concatenate(started(sky).process(sky.sets(40), "simulated").days)
        days = days[days["counted"]]
        return np.mean(days["anomalous"] >> ANY & 1), np.mean(days["anomalous_sets"] > 0)

    (rate, naive_rate), (tripled_rate, tripled_naive_rate) = counts(2), counts(6)
    assert tripled_naive_rate > 1.6 * naive_rate
    assert tripled_rate < 1.25 * rate


def test_the_warning_closes_when_the_group_calms_down_and_the_verdict_follows_it():
    def surge_for_ten_days(craft, usual, days):
        craft["keeping_burns_per_day"] = usual["keeping_burns_per_day"] * (3 if days < 10 else 1)

    scenario = Scenario(surge_for_ten_days, days_after=30, others=0)
    sky, sets = scenario.catalog()
    monitor, (during, after) = started(sky), split_at(sets, scenario.onset_day + 10)

    def verdict():
        return next(verdict for verdict in monitor.rate_verdicts() if verdict.group == WATCHED_OWNER)

    (warning,) = first_warnings(rate_messages(monitor, during))
    assert verdict().is_warning and verdict().event_id == warning["data"]["event_id"]
    assert verdict().rates["maneuver"] == pytest.approx(3 / 14, rel=0.25)
    assert verdict().baseline_rates["maneuver"] == pytest.approx(1 / 14, rel=0.25)
    (closing,) = [message for message in rate_messages(monitor, after) if message["subject"] == SUBJECT]
    assert RateEvent.model_validate(closing).data.state == "closed" and not verdict().is_warning


@pytest.mark.parametrize(
    ("options", "severity"),
    [({}, "warning"), ({"protected": True}, "info"), ({"protected": True, "warn_on_own_activity": True}, "warning")],
)
def test_a_fleet_is_a_group(options, severity):
    messages = surge_messages(fleets={"mine": {"names": ["sim-*"], **options}})
    data = next(message["data"] for message in reversed(messages) if message["subject"] == "fleet:mine")
    assert (data["severity"], data["fleets"]) == (severity, ["mine"])
    assert [warning["subject"] for warning in first_warnings(messages)] == ["fleet:mine"] * (severity == "warning")


def test_a_fleet_named_late_has_its_baseline_at_once_and_its_event_closes_when_it_is_removed():
    sky, sets = replace(SURGE, days_after=18).catalog()
    before, rest = split_at(sets, SURGE.onset_day)
    during, after = split_at(rest, SURGE.onset_day + 9)
    monitor = started(sky)
    monitor.process(before, "simulated")
    monitor.configure(settings_with(fleets={"mine": {"names": ["SIM-*"]}}))
    assert [warning["subject"] for warning in first_warnings(rate_messages(monitor, during))] == ["fleet:mine"]
    monitor = Monitor.restore(monitor.snapshot(), settings_with(), load_weights())
    states = [
        message["data"]["state"] for message in rate_messages(monitor, after) if message["subject"] == "fleet:mine"
    ]
    assert states == ["closed"]


def test_restarted_shards_together_give_the_events_and_verdicts_of_one_instance():
    sky, sets = surge_catalog()
    whole = started(sky)
    expected, found, verdicts = rate_messages(whole, sets), [], []
    for third in range(3):
        shards = Shards(frozenset(range(third, SHARD_COUNT, 3)))
        monitor = started(sky, shards=shards)
        for part in split_at(sets, SURGE.onset_day + 6.4):
            found += rate_messages(monitor, part)
            stored = {name: decode_state(encode_state(state)) for name, state in monitor.snapshot().items()}
            monitor = Monitor.restore(stored, settings_with(), load_weights(), shards)
        verdicts += monitor.rate_verdicts()
    assert expected and sorted(found, key=lambda message: (message["time"], message["subject"])) == expected
    assert sorted(verdicts, key=lambda verdict: (verdict.dimension, verdict.group)) == whole.rate_verdicts()


def test_catalog_numbers_only_name_things():
    def unnamed(messages):
        return [{**message["data"], "contributors": None} for message in messages]

    sky, sets = SURGE.catalog()
    for table in (sky.craft, sets):
        table["norad_id"] = table["norad_id"].astype(np.int64) * 7919 % 99_991
    assert unnamed(rate_messages(started(sky), in_arrival_order(sets))) == unnamed(surge_messages())


def test_the_days_of_low_orbits_around_a_storm_are_left_out():
    scenario = Scenario(storm_factor=4, days_before=20, days_after=18, others=100)
    sky, sets = scenario.catalog()
    days = np.concatenate(started(sky).process(sets, "simulated").days[15:])
    left_out = days[~days["counted"]]
    assert set(range(1, 9)) <= set(left_out["day"] - scenario.onset_day) <= set(range(13))
    assert left_out["altitude_km"].max() < 2000 < days["altitude_km"].max()


def messages_of(subject, messages):
    return [RateEvent.model_validate(message) for message in messages if message["subject"] == subject]


def test_a_lasting_rise_ends_within_three_weeks_as_the_new_normal_and_is_not_told_again():
    scenario = replace(SURGE, days_after=130, others=0)
    messages = scenario.rate_messages()
    (warning,) = first_warnings(messages)
    opening, *_, closing = (each for each in messages_of(SUBJECT, messages) if each.data.severity == "warning")
    assert (closing.data.state, closing.data.outcome) == ("closed", "new_normal")
    assert closing.data.baseline_rate == opening.data.baseline_rate < closing.data.rate / 2
    assert 14 < (closing.time - opening.time).days < 21
    assert f"between {opening.data.start_time.day} February and" in warning["data"]["summary"]
    assert opening.data.providers == ["simulated"]


def test_a_further_rise_is_judged_against_the_new_normal():
    def tripled_twice(craft, usual, days):
        craft["keeping_burns_per_day"] = usual["keeping_burns_per_day"] * (3 if days < 35 else 9)

    scenario = Scenario(tripled_twice, days_after=46, burn_interval_days=30, others=0)
    first, second = first_warnings(scenario.rate_messages())
    assert second["data"]["baseline_rate"] == pytest.approx(3 / 30, rel=0.25)
    assert second["data"]["baseline_start_time"] > first["time"]


@pytest.mark.parametrize(("fleet_size", "interval_days"), [(0, 7), (3, 7)])
def test_a_group_that_stops_its_upkeep_is_a_fall_within_three_intervals(fleet_size, interval_days):
    scenario = Scenario(
        upkeep_stopped, days_after=45, burn_interval_days=interval_days, others=0, fleet_size=fleet_size
    )
    messages = scenario.rate_messages()
    (warning,) = [each for each in first_warnings(messages) if each["subject"] == scenario.subject]
    assert (warning["data"]["kind"], warning["data"]["measure"]) == ("rate_fall", "upkeep")
    assert 0 < day_of(warning["time"]) - scenario.onset_day <= 3 * interval_days + 1
    assert messages_of(scenario.subject, messages)[-1].data.outcome == "new_normal"


@pytest.mark.parametrize(("fleet_size", "descending"), [(0, 15), (3, 3)])
def test_a_warning_says_that_the_objects_are_descending(fleet_size, descending):
    scenario = Scenario(days_after=16, others=0, fleet_size=fleet_size, descending=descending)
    messages = scenario.rate_messages()
    data = messages_of(scenario.subject, messages)[-1].data
    assert (data.severity, data.measure, data.active_objects) == ("warning", "descent", descending)
    assert data.summary.startswith(f"{descending} of the {fleet_size or GROUP_SIZE} objects")
    assert "were descending" in data.summary and "none is usual" in data.summary


@pytest.mark.parametrize("owner", [b"TBD", b""])
def test_objects_whose_owner_is_unknown_are_no_group(owner):
    sky, sets = surge_catalog()
    monitor, satcat = started(sky), sky.satcat
    satcat["owner"][:GROUP_SIZE] = owner
    monitor.describe(satcat)
    subjects = {message["subject"] for message in rate_messages(monitor, sets)}
    assert subjects and not subjects & {"owner:TBD", "owner:unidentified"}


@pytest.mark.parametrize(("stop_days", "thin_days"), [(3, 0), (0, 14), (3, 14)])
def test_a_feed_that_thins_or_stops_gives_no_warning(stop_days, thin_days):
    sky = Scenario(burn_interval_days=7, others=50).sky()
    sky.craft["sets_per_day"] = 4
    before, after = split_at(sky.sets(72), START_DAY + 45)
    sets = np.concatenate([before, faulty(after, START_DAY + 45, stop_days, thin_days)])
    monitor = started(sky, settings_with(fleets={"mine": {"names": ["SIM-*"]}}))
    assert first_warnings(rate_messages(monitor, sets)) == []


def test_poor_fits_of_one_group_are_no_warning_unless_that_rule_is_off():
    scenario = Scenario(burn_interval_days=60, days_after=8, others=250)
    sky, sets = scenario.catalog()
    is_poor = (sets["known_us"] > scenario.onset_day * US_PER_DAY) & (sets["norad_id"] <= 90_000 + GROUP_SIZE)
    sets["inclination_deg"] += is_poor * np.random.default_rng(1).normal(0, 0.001, len(sets))
    messages = rate_messages(started(sky), sets)
    assert first_warnings(messages) == [] and "fits" in messages_of(SUBJECT, messages)[0].data.reasons[0]
    warnings = first_warnings(rate_messages(started(sky, settings_with(rates={"disabled_rules": ["no_burns"]})), sets))
    assert [(each["subject"], each["data"]["measure"]) for each in warnings] == [(SUBJECT, "inclination")]
