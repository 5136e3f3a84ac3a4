"""A pair event's data, and its summary for the person on call."""

import math

from monitor.alerts.wording import SIGMAS_FOR_90_PERCENT, date_text, period_text, rounded
from monitor.arrays import Records
from monitor.catalog.directory import Directory
from monitor.catalog.tracks import Tracks
from monitor.output import Json
from monitor.pairs.episodes.episode import Change, Episode, Sight
from monitor.pairs.episodes.ranges import range_at
from monitor.pairs.episodes.story import Run
from schemas.times import datetime_from_day


def _span_km(estimate: Json) -> str:
    value, low, high = estimate["value"], estimate["low"], estimate["high"]
    error = max((high - low) / 2, 0.1)
    if error < 0.2 * value:
        return f"{rounded(value, error)} km"
    top = rounded(max(high, 0.1), error)
    return f"under {top} km" if low < 0.2 * high else f"{rounded(low, error)} to {top} km"


def _burn(run: Run, norad_id: int) -> Json:
    error = SIGMAS_FOR_90_PERCENT * run.error_m_per_s
    ends = {"value": run.m_per_s, "low": max(run.m_per_s - error, 0), "high": run.m_per_s + error}
    return {
        "norad_id": norad_id,
        "start_time": datetime_from_day(run.start_day),
        "end_time": datetime_from_day(run.end_day),
        "delta_v_m_per_s": {name: round(value, 3) for name, value in ends.items()},
        "confirmed": bool(run.confirmed),
    }


def _motion_text(episode: Episode, sight: Sight, data: Json, first: str, second: str) -> str:
    story, run = sight.story, None if episode.mover is None else sight.runs[episode.mover]
    apart, closest = _span_km(data["range_km"]), _span_km(data["closest_forecast"]["range_km"])
    forecast = data["closest_forecast"]["range_km"]
    if forecast["high"] > max(data["range_km"]["value"], 3 * forecast["value"], 25):
        closest = f"perhaps {rounded(forecast['value'], forecast['value'])} km (the sets are poor)"
    who, verb, whom = (first, "is", f" {second}") if run else (f"{first} and {second}", "are", " each other")
    if run and run.effect_km:
        size = rounded(run.m_per_s, SIGMAS_FOR_90_PERCENT * run.error_m_per_s)
        who += f" burned about {size} m/s {period_text(run.start_day, run.end_day)} and"
    planes = f"planes {data['plane_angle_deg']:.2f} degrees"
    if episode.kind == "orbit_match":
        return f"{who} {verb} in the orbit of{whom}: {apart} apart, {planes} and heights {story.above_km:.1f} km off"
    if episode.kind == "repeated_passes":
        return f"{who} {verb} beside{whom}: with {planes} off, they pass at {closest} every revolution"
    if episode.kind == "hold":
        came = f", down from {rounded(story.from_km, story.from_km / 10)} km on {date_text(story.from_day)}"
        return f"{who} {verb} holding {apart} from{whom}{came if story.from_km > 2 * story.standoff_km else ''}"
    if story.closing_km_per_day < 0 and story.recent_closest_km < story.closest_km:
        past = _span_km(data["closest_past"]["range_km"])
        return f"{who} {verb} drawing away from{whom} after a pass at {past}: now {apart} apart"
    return f"{who} {verb} closing on{whom}: {apart} apart, {closest} by {date_text(story.closest_day)}"


def _summary(episode: Episode, change: Change, sight: Sight, data: Json, first: str, second: str) -> str:
    both, apart = f"{first} and {second}", _span_km(data["range_km"])
    silence = f"one has had no new set for {sight.silent_days:.0f} days"
    if change == "closed" and episode.was_near:
        return f"{both} have parted: {apart} apart, and {_span_km(data['closest_past']['range_km'])} at the closest"
    texts = {
        "closed": f"{both} have not come near each other: {apart} apart, with no approach forecast",
        "no_data": f"{both} are no longer followed, for lack of data: {silence}",
        "stacked": f"{both} are no longer followed as a pair: one is now part of a docked stack",
        "retracted": f"{first} is not closing on {second}: later sets show that it did not burn",
        "silent": f"The approach of {both} cannot be followed: {silence}",
        "docking": f"{first} has docked with {second}: they share one element set",
        "docked": f"{first} is docked with {second}",
        "separation": f"{first} has separated from {second}: {apart} apart",
        "steady": f"{both} are flying together steadily, {apart} apart",
    }
    return texts.get(change) or texts.get(episode.kind) or _motion_text(episode, sight, data, first, second)


def event_data(
    episode: Episode,
    change: Change,
    sight: Sight,
    rows: tuple[int, int],
    tracks: Tracks,
    pairings: Records,
    directory: Directory,
) -> Json:
    story = sight.story
    now = range_at(tracks, pairings, *rows, sight.now_day)
    data = {
        "severity": episode.severity,
        "kind": episode.kind,
        "reasons": episode.reasons,
        "start_time": datetime_from_day(episode.start_day),
        "end_time": now["time"],
        "mover_norad_id": None,
        "range_km": now["range_km"],
        "relative_speed_m_per_s": now["relative_speed_m_per_s"],
        "closing_km_per_day": round(story.closing_km_per_day, 1),
        "plane_angle_deg": round(math.degrees(story.plane_rad), 4),
        "height_difference_km": round(story.above_km, 2),
        "match_delta_v_m_per_s": round(story.match_m_per_s, 2),
        "closest_past": episode.closest_past,
        "closest_forecast": range_at(tracks, pairings, *rows, story.closest_day),
        "relationships": [*(["stack"] if sight.guest is not None else []), *sight.relation.names()],
    }
    if episode.mover is None:
        data["burn"] = None
    else:
        data["mover_norad_id"] = norad_id = int(tracks.objects["norad_id"][rows[episode.mover]])
        # A burn that has passed out of the story stays as the last message gave it.
        if sight.runs[episode.mover].effect_km:
            data["burn"] = _burn(sight.runs[episode.mover], norad_id)
    first, second = (directory.name_of(row) for row in (rows[::-1] if episode.first == 1 else rows))
    return {"summary": _summary(episode, change, sight, data, first, second), **data}
