"""A pair event's evidence, and its summary for the person on call."""

from dataclasses import dataclass
from datetime import datetime

from monitor.alerts.wording import SIGMAS_FOR_90_PERCENT, date_text, period_text, rounded
from monitor.objects.evidence import Estimate
from monitor.pairs.encounters import Thrust
from monitor.pairs.events import Change, PairState, Sight
from monitor.pairs.ranges import RangeAt
from schemas.messages.pairs import Relationship
from schemas.times import SECONDS_PER_DAY, datetime_from_day

ROUGH_KM = 25.0  # a range that could be off by more is given with its value, not only its bound


@dataclass
class PairBurn:
    norad_id: int
    start_time: datetime
    end_time: datetime
    delta_v_m_per_s: Estimate
    confirmed: bool


@dataclass
class PairEvidence:
    """The fields of PairEventData."""

    mover_norad_id: int | None
    burn: PairBurn | None
    range_km: Estimate
    relative_speed_m_per_s: float
    closing_km_per_day: float
    plane_angle_deg: float
    height_difference_km: float
    match_delta_v_m_per_s: float
    closest_past: RangeAt
    closest_forecast: RangeAt
    pairwatch_score: float | None
    verdict_log_odds: float | None
    relationships: tuple[Relationship, ...]


def pair_burn(thrust: Thrust, norad_id: int) -> PairBurn:
    error = SIGMAS_FOR_90_PERCENT * thrust.error_m_per_s
    size = Estimate(
        *(round(end, 3) for end in (thrust.m_per_s, max(thrust.m_per_s - error, 0), thrust.m_per_s + error))
    )
    times = datetime_from_day(thrust.start_day), datetime_from_day(thrust.end_day)
    return PairBurn(norad_id, *times, size, bool(thrust.confirmed))


def _span_km(km: Estimate) -> str:
    error = max((km.high - km.low) / 2, 0.1)
    if error < 0.2 * km.value:
        return f"{rounded(km.value, error)} km"
    if km.high > ROUGH_KM and km.low < 0.2 * km.high:
        return f"about {rounded(km.value, km.value)} km (perhaps {rounded(km.high, km.high)})"
    top = rounded(max(km.high, 0.1), error)
    return f"under {top} km" if km.low < 0.2 * km.high else f"{rounded(km.low, error)} to {top} km"


def _date(at: RangeAt) -> str:
    return date_text(at.time.timestamp() / SECONDS_PER_DAY)


def _motion_text(state: PairState, sight: Sight, evidence: PairEvidence, first: str, second: str) -> str:
    pair, forecast = sight.encounter, evidence.closest_forecast.range_km
    apart, closest = _span_km(evidence.range_km), _span_km(forecast)
    who, verb, whom = (
        (f"{first} and {second}", "are", " each other") if state.mover is None else (first, "is", f" {second}")
    )
    if state.mover is not None and state.log_odds is not None and (thrust := sight.thrusts[state.mover]).effect_km:
        size = rounded(thrust.m_per_s, SIGMAS_FOR_90_PERCENT * thrust.error_m_per_s)
        who += f" burned about {size} m/s {period_text(thrust.start_day, thrust.end_day)} and"
    planes = f"planes {evidence.plane_angle_deg:.2f} degrees"
    if state.kind == "orbit_match":
        return f"{who} {verb} in the orbit of{whom}: {apart} apart, {planes} and heights {pair.above_km:.1f} km off"
    if state.kind == "repeated_passes":
        return f"{who} {verb} beside{whom}: with {planes} off, they pass at {closest} every revolution"
    if state.kind == "hold":
        came = f", down from {rounded(pair.from_km, pair.from_km / 10)} km on {date_text(pair.from_day)}"
        return f"{who} {verb} holding {apart} from{whom}{came if pair.from_km > 2 * pair.standoff_km else ''}"
    if sight.has_passed:
        past = _span_km(evidence.closest_past.range_km)
        return f"{who} {verb} drawing away from{whom} after a pass at {past}: now {apart} apart"
    if state.log_odds is None:
        return f"{who} will pass{whom}: {apart} apart, {closest} on {_date(evidence.closest_forecast)}"
    return f"{who} {verb} closing on{whom}: {apart} apart, {closest} by {_date(evidence.closest_forecast)}"


def summary(state: PairState, change: Change, sight: Sight, evidence: PairEvidence, first: str, second: str) -> str:
    both, apart, closest = f"{first} and {second}", _span_km(evidence.range_km), evidence.closest_past
    silence = f"one has had no new set for {sight.silent_days:.0f} days"
    if change == "closed" and state.was_near:
        return (
            f"{both} have parted: {apart} apart, and {_span_km(closest.range_km)} at the closest, on {_date(closest)}"
        )
    if change in ("progress", "settled") and state.kind == "steady" and sight.encounter.plane_km > sight.gate_km:
        passing = _span_km(evidence.closest_forecast.range_km)
        return f"{both} keep pace in different planes, and pass at {passing} every revolution"
    texts = {
        "closed": f"{both} have not come near each other: {apart} apart, with no approach forecast",
        "no_data": f"{both} are no longer followed, for lack of data: {silence}",
        "stacked": f"{both} are no longer followed as a pair: one now shares its element sets with a third object",
        "retracted": f"{first} is not closing on {second}: later sets show that it did not burn",
        "silent": f"The approach of {both} cannot be followed: {silence}",
        "docking": f"{first} has docked with {second}: they share one element set",
        "docked": f"{first} is docked with {second}",
        "separation": f"{first} has separated from {second}: {apart} apart",
        "steady": f"{both} are flying together steadily, {apart} apart",
    }
    return texts.get(change) or texts.get(state.kind) or _motion_text(state, sight, evidence, first, second)
