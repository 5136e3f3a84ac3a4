"""What an arrival does to the arrays, in order. Rules and messages then read what that leaves."""

from typing import NamedTuple

from monitor.activity.activities import ActivityTables, follow_courses
from monitor.arrays import Ints, Records, stage
from monitor.catalog.tracks import TrackTables, take_sets
from monitor.models.anchor_ae import WITH_NEWS, WITHOUT_NEWS, score_and_learn
from monitor.objects.pieces import list_for_tracing
from monitor.objects.scores import keep_scores
from monitor.pairs.search.neighborhood import SearchTables, refresh_index
from monitor.rates.days import RateTables, count_sets, note_drag


class Tables(NamedTuple):
    """Every component's arrays. New objects replace them, so they are gathered afresh for each use."""

    tracks: TrackTables
    entries: Records
    launches: Ints
    models: tuple[Records, Records]
    activities: ActivityTables
    search: SearchTables
    scores: Records
    rates: RateTables
    new_rows: Ints


class Changes(NamedTuple):
    """How much an arrival leaves to be judged. The lists lie in the tables."""

    burns: int
    courses: int
    due_rows: int  # to search around
    new_rows: int  # to trace back


@stage
def absorb(tables: Tables, orbits: Records, outcomes: Records, now_day: float, feed_day: int) -> Changes:
    """Take an arrival's screened sets."""
    tracks = tables.tracks
    drag_factor = take_sets(tracks, tables.launches, orbits, outcomes, now_day, feed_day)
    note_drag(tables.rates, drag_factor, now_day)
    score_and_learn(*tables.models, outcomes, WITH_NEWS)
    burns, courses = follow_courses(tables.activities, tracks, orbits, outcomes, drag_factor)
    due_rows = refresh_index(tables.search, tracks, tables.entries, tables.activities.doing, outcomes, now_day)
    return Changes(burns, courses, due_rows, list_for_tracing(outcomes, tracks.objects, tables.new_rows))


@stage
def tally(tables: Tables, outcomes: Records) -> None:
    """The rest of an arrival's work. No message waits for it, and it may run while they are written."""
    tracks = tables.tracks
    score_and_learn(*tables.models, outcomes, WITHOUT_NEWS)
    keep_scores(outcomes, tables.scores)
    count_sets(outcomes, tracks.objects, tracks.latest, tracks.burns, tables.activities.doing, tables.rates.tallies)
