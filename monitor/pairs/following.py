"""Follows the owned pairs that are near or are news, and reports them."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain

import numpy as np

from monitor.alerts.lifecycle import EventBook
from monitor.arrays import Ints, Records, allocating_kernel
from monitor.catalog.directory import Directory
from monitor.output import Json
from monitor.pairs.encounters import Encounter
from monitor.pairs.events import TOGETHER_DAYS, Change, PairState, Sight
from monitor.pairs.meetings import Rows
from monitor.pairs.ranges import RangeAt, closest_between, range_at
from monitor.pairs.scores import PairScores
from monitor.pairs.search.neighborhood import CODE_BASE, Neighborhood
from monitor.pairs.search.records import GATE_MARGIN, OLDEST_SET_DAYS, Catalog
from monitor.pairs.search.scan import BELT_HORIZON_DAYS
from monitor.pairs.survey import Survey
from monitor.pairs.wording import PairEvidence, pair_burn, summary
from monitor.rules.finding import Finding, Key, Status
from monitor.rules.pairs import Verdict
from monitor.shards import Shards, pair_subject
from schemas.messages.pairs import PAIR_EVENT

WIDEST_NEAR_KM = 200.0  # a wider gate scores more pairs, and does not make them formations
CLOSEST_EVERY_DAYS = 3.0  # well within what a window holds
DRIFT_IN_DOUBT = 0.1  # of what fresh burns have changed: the sets are still settling, and more burns may follow
ENDINGS = {"closed": Status.OVER, "no_data": Status.OVER, "stacked": Status.OVER, "retracted": Status.WRONG}
OPEN_PAIR = np.dtype([("rows", "i8", 2), ("resting_until_day", "f8")])


@allocating_kernel
def due_places(followed: Records, searched: Records, now_day: float) -> Ints:
    """Of the pairs that were searched around just now, and are not resting."""
    places, count = np.empty(len(followed), np.int64), 0
    for place, pair in enumerate(followed):
        if pair.resting_until_day <= now_day and (
            searched[pair.rows[0]].searched_day == now_day or searched[pair.rows[1]].searched_day == now_day
        ):
            places[count], count = place, count + 1
    return places[:count]


class Following:
    def __init__(
        self, directory: Directory, book: EventBook, shards: Shards, near: Neighborhood, scores: PairScores
    ) -> None:
        self._directory, self._book, self._shards, self._near, self._scores = directory, book, shards, near, scores
        self._states: dict[Rows, PairState] = {}
        self._list_open_pairs()

    @property
    def open_pairs(self) -> Ints:  # (pairs, 2) of rows, in order
        return self.open["rows"]

    def due(self, now_day: float) -> Ints:  # (pairs, 2)
        return self.open_pairs[due_places(self.open, self._near.searched, now_day)]

    def advance(self, survey: Survey, news: dict[int, Verdict]) -> None:
        opened_or_ended, changed = False, []
        for place, rows, sight, is_stacked in self._sights(survey, news):
            state, lost = self._states.get(rows), sight.silent_days > OLDEST_SET_DAYS
            change: Change | None
            if state is None:
                if is_stacked or lost or not sight.deserves_event:
                    continue
                state = self._states[rows] = PairState(_start_day(sight))
                change, opened_or_ended = state.advance(sight) or "progress", True
            elif is_stacked or lost:
                change = state.break_off("stacked" if is_stacked else "no_data")
            else:
                change = state.advance(sight)
            if change or sight.now_day > state.closest_until_day + CLOSEST_EVERY_DAYS:
                _settle_closest(state, rows, survey.catalog, sight.now_day)
            if change:
                changed.append((place, state, change, sight))
            if change in ENDINGS:
                del self._states[rows]
                opened_or_ended = True
        scored = [place for place, _, change, _ in changed if change not in ENDINGS]
        scores = dict(zip(scored, self._scores.of(survey, scored) if scored else (), strict=True))
        for place, state, change, sight in changed:
            self._book.report(
                self._finding(state, change, sight, survey.rows(place), survey.catalog, scores.get(place))
            )
        if opened_or_ended:
            self._list_open_pairs()
        else:
            self._note_rests()

    def forget(self, rows: Ints) -> None:
        for row, other in self.open_pairs[np.isin(self.open_pairs, rows).any(axis=1)].tolist():
            self._book.end(self._key((row, other)), "they are no longer followed, for lack of data")
            del self._states[row, other]
        self._list_open_pairs()

    def rewind(self, now_day: float) -> None:
        for state in self._states.values():
            state.rewind(now_day)
        self._note_rests()

    def saved(self) -> list[tuple[str, Json]]:
        return [
            (self._key(rows).subject, {"rows": rows, **asdict(state), "thrust": state.thrust and list(state.thrust)})
            for rows, state in self._states.items()
        ]

    def restore(self, saved: list[Json]) -> None:
        self._states = {tuple(stored["rows"]): PairState.restored(stored) for stored in saved}
        self._list_open_pairs()

    def _key(self, rows: Rows) -> Key:
        return Key(PAIR_EVENT, pair_subject(*self._near.norad_ids[list(rows)].tolist()))

    def _list_open_pairs(self) -> None:
        self._states = dict(sorted(self._states.items()))
        self.open = np.zeros(len(self._states), OPEN_PAIR)
        self.open["rows"] = np.fromiter(chain.from_iterable(self._states), np.int64).reshape(-1, 2)
        self._note_rests()

    def _note_rests(self) -> None:
        self.open["resting_until_day"] = [state.resting_until_day for state in self._states.values()]

    def _sights(self, survey: Survey, news: dict[int, Verdict]) -> Iterator[tuple[int, Rows, Sight, bool]]:
        """Of the owned pairs that have an event or may deserve one; and whether a third object now stands for one."""
        pairs, catalog, now_day, gate = survey.pairs, survey.catalog, survey.now_day, self._near.gate[0]
        every, hosts = Encounter._make(survey.encounters.T), self._near.stacks["host"][pairs]
        gate_km, gate_m_per_s = min(float(gate["range_km"]), WIDEST_NEAR_KM), gate["speed_m_per_s"] / GATE_MARGIN
        is_guest, is_traveling = hosts == pairs[:, ::-1], self._near.searched["is_traveling"][pairs]
        watched_km = gate["range_km"] / GATE_MARGIN * every.scale
        is_watched_pass = catalog.entries["watched"][pairs].any(axis=1) & (every.closest_m_per_s <= gate_m_per_s)
        is_watched_pass &= (every.closest_km <= watched_km) & (
            np.maximum(every.from_km, every.standoff_km) > watched_km
        )
        chosen = is_traveling.any(axis=1) | (np.asarray(every.together_days) >= TOGETHER_DAYS)
        codes, open_codes = pairs @ [CODE_BASE, 1], self.open_pairs @ [CODE_BASE, 1]
        _, places, open_places = np.intersect1d(codes, open_codes, assume_unique=True, return_indices=True)
        chosen[places] = self.open["resting_until_day"][open_places] <= now_day
        chosen |= is_guest.any(axis=1) | is_watched_pass
        chosen[list(news)] = True
        places = np.flatnonzero(chosen)
        numbers = self._near.norad_ids[pairs[places]].tolist()
        places = places[np.array([self._shards.own(pair_subject(*pair)) for pair in numbers], bool)]

        first_days, heard_days = (catalog.objects[name][pairs[places]] for name in ("first_day", "heard_day"))
        columns = (
            places,
            np.where(is_guest.any(axis=1), is_guest.argmax(axis=1), -1)[places],
            np.where(is_traveling.any(axis=1), is_traveling.argmax(axis=1), -1)[places],
            ((hosts != pairs) & ~is_guest).any(axis=1)[places],
            first_days.max(axis=1) > np.maximum(first_days.min(axis=1) + TOGETHER_DAYS, now_day - TOGETHER_DAYS),
            is_watched_pass[places],
            now_day - heard_days.min(axis=1),
        )
        for relation, place, guest, traveler, is_stacked, is_newcomer, watched, silent_days in zip(
            survey.relations(places.tolist()), *(column.tolist() for column in columns), strict=True
        ):
            rows, pair = survey.rows(place), survey.encounter(place)
            forecast_km = pair.closest_km if pair.closest_day > now_day else pair.standoff_km
            if traveler >= 0:
                forecast_km = min(forecast_km, self._closest_ahead(rows, catalog, True)[0])
            sides = None if guest < 0 else guest, None if traveler < 0 else traveler
            facts = pair, survey.both_thrusts(place), relation, news.get(place), *sides, is_newcomer, watched
            yield place, rows, Sight(*facts, forecast_km, gate_km * pair.scale, silent_days, now_day), is_stacked

    def _closest_ahead(self, rows: Rows, catalog: Catalog, along_belt: bool) -> tuple[float, float]:
        now_day, days = self._near.now_day, BELT_HORIZON_DAYS if along_belt else self._near.gate["horizon_days"][0]
        return closest_between(*rows, catalog.objects, catalog.windows, now_day, now_day + days)[:2]

    def _finding(
        self, state: PairState, change: Change, sight: Sight, rows: Rows, catalog: Catalog, score: float | None
    ) -> Finding:
        pair, now_day = sight.encounter, sight.now_day
        doubt = DRIFT_IN_DOUBT * sum(
            abs(thrust.unburned_closing_km_per_day - pair.closing_km_per_day)
            for thrust in sight.thrusts
            if thrust.effect_km
        )
        now = range_at(catalog, rows, now_day, doubt)
        since_day = min(max(state.closest_until_day, state.start_day), now_day)
        _, lately_day, _ = closest_between(*rows, catalog.objects, catalog.windows, since_day, now_day)
        lately = now if lately_day == now_day else range_at(catalog, rows, lately_day, doubt)
        past = [lately, now, *([RangeAt.restored(state.closest)] if state.closest else [])]
        along_belt = sight.traveler is not None and pair.closest_km > sight.gate_km
        mover = None if state.mover is None else int(self._near.norad_ids[rows[state.mover]])
        evidence = PairEvidence(
            mover,
            pair_burn(state.thrust, mover) if state.thrust and mover else None,
            now.range_km,
            now.relative_speed_m_per_s,
            round(pair.closing_km_per_day, 1),
            round(math.degrees(pair.plane_km / pair.sma_km), 4),
            round(pair.above_km, 2),
            round(pair.match_m_per_s, 2),
            min(past, key=lambda at: at.range_km.value),
            range_at(catalog, rows, self._closest_ahead(rows, catalog, along_belt)[1], doubt),
            score,
            state.log_odds,
            ("stack", *sight.relation.names()) if sight.guest is not None else sight.relation.names(),
        )
        named = rows[::-1] if state.first else rows
        text = summary(state, change, sight, evidence, *map(self._directory.name_of, named))
        status = ENDINGS.get(change, Status.NEWS)
        return Finding(
            self._key(rows),
            status,
            state.kind,
            state.severity,
            text,
            state.reasons,
            state.start_day,
            now_day,
            evidence,
            named,
        )


def _start_day(sight: Sight) -> float:
    pair, verdict = sight.encounter, sight.verdict
    if verdict is None:
        return sight.now_day - pair.together_days
    thrust = None if verdict.mover is None else sight.thrusts[verdict.mover]
    return min(thrust.start_day if thrust and thrust.effect_km else pair.from_day, sight.now_day)


def _settle_closest(state: PairState, rows: Rows, catalog: Catalog, now_day: float) -> None:
    """Up to the older of the two newest sets, no set that is still to come changes where they were."""
    since_day = max(state.closest_until_day, state.start_day)
    until_day = min(now_day, *catalog.latest["epoch_day"][list(rows)].tolist())
    if until_day > since_day:
        least_km, least_day, _ = closest_between(*rows, catalog.objects, catalog.windows, since_day, until_day)
        if state.closest is None or least_km < state.closest["range_km"]["value"]:
            state.closest = range_at(catalog, rows, least_day).stored()
        state.closest_until_day = until_day
