"""An event's messages, read as one story."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from monitor.output import Json
from schemas.messages.common import EventData
from schemas.messages.tags import SEVERITY_RANK, type_of
from stream.reports import wording

OLD_SET_DAYS = 10

# Longer endings first. A field's name ends in its unit, so evidence that a later release adds is shown as well.
_UNITS = {
    "_deg_per_day": "deg/day",
    "_km_per_day": "km/day",
    "_m_per_s": "m/s",
    "_sigmas": "sigma",
    "_days": "days",
    "_deg": "deg",
    "_km": "km",
    "_h": "h",
}
_LABELS = {
    "anomaly": "Anchor AE error",
    "change: semi major axis": "Change in altitude",
    "change: eccentricity": "Change in eccentricity",
    "change: inclination": "Change in inclination",
    "change: plane": "Turn of the plane",
    "burn time": "Likeliest time of the burn",
    "closest past": "Closest until then",
    "closest forecast": "Closest, as then forecast",
    "drift": "Drift to the east",
    "from longitude": "Left from",
    "delta v": "Delta-v",
    "match delta v": "Delta-v between the orbits",
    "pairwatch score": "PairWatch score",
    "relationships": "In common",
    "times usual burn": "Times its usual burn",
    "verdict log odds": "Log odds that it is steered",
}
_BURN_FIELDS = (
    *("event_id", "activity", "start_time", "end_time", "burn_time", "delta_v_m_per_s", "change"),
    *("direction", "low_thrust", "confirmed", "anomalous_elements"),
)


@dataclass(frozen=True, slots=True)
class Fact:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True, slots=True)
class Story:
    messages: list[Json]  # by sequence

    @property
    def latest(self) -> Json:
        return self.messages[-1]

    @property
    def id(self) -> str:
        return self.latest["data"]["event_id"]

    @property
    def type(self) -> str:
        return type_of(self.latest)

    @property
    def title(self) -> str:
        data = self.headline["data"]
        return wording.words(data.get("activity") or data["kind"]).capitalize()

    @property
    def began_day(self) -> float:
        return wording.day_of(min(message["data"]["start_time"] for message in self.messages))

    @property
    def reported(self) -> str:
        """The time of the first message with its highest severity."""
        return max(self.messages, key=lambda message: SEVERITY_RANK[message["data"]["severity"]])["time"]

    @property
    def as_of(self) -> str:
        """When the headline's figures held. Going live after a history sends new messages about old sets."""
        data, sent_day = self.headline["data"], wording.day_of(self.headline["time"])
        age_days = max((named["set_age_h"] for named in data["objects"]), default=0) / 24
        if age_days > OLD_SET_DAYS and data["kind"] != "stale":
            return f"From element sets of {wording.date_of_day(sent_day - age_days)}"
        return f"As of {wording.minute(self.headline['time'])} UTC"

    def up_to(self, last_day: float) -> "Story":
        return Story([message for message in self.messages if wording.day_of(message["time"]) <= last_day])

    @property
    def state(self) -> str:
        """`open`, `closed` or `retracted`."""
        state = self.latest["data"]["state"]
        return state if state in ("closed", "retracted") else "open"

    @property
    def peak(self) -> Json:
        """The last message at the event's highest severity, its ending aside."""
        before_end = self.messages if self.state == "open" else self.messages[:-1] or self.messages
        return max(reversed(before_end), key=lambda message: SEVERITY_RANK[message["data"]["severity"]])

    @property
    def headline(self) -> Json:
        """What is true now; for a closed event, what happened. A burn's last message has its final figures."""
        is_final = self.latest["data"]["kind"] == self.peak["data"]["kind"] == "maneuver"
        return self.peak if self.state == "closed" and not is_final else self.latest

    @property
    def was_worse(self) -> bool:
        return SEVERITY_RANK[self.peak["data"]["severity"]] > SEVERITY_RANK[self.headline["data"]["severity"]]

    @property
    def turning_points(self) -> list[Json]:
        """For a short account of it: the first message at its worst, and the last word, if that differs."""
        if self.peak["data"]["severity"] == "info":
            return [self.headline]
        worst = next(each for each in self.messages if each["data"]["severity"] == self.peak["data"]["severity"])
        return [worst] if self.latest["data"]["summary"] in worst["data"]["summary"] else [worst, self.latest]

    @property
    def ending(self) -> str:
        """What the closing message adds to the headline, if anything."""
        summary = self.latest["data"]["summary"]
        return "" if summary in self.headline["data"]["summary"] else summary

    @property
    def facts(self) -> list[Fact]:
        data = self.headline["data"]
        if self.type == "rate":
            return _rate_facts(data)
        shown_elsewhere = {*EventData.model_fields, "activity", "parent", "pieces"}
        return list(_facts({name: value for name, value in data.items() if name not in shown_elsewhere}))


def burns_in(data: Json) -> list[Json]:
    """An object event's standing burns. One that the first release stored has no list, and is a burn itself."""
    if data["state"] == "retracted":
        return []
    own = {name: data.get(name) for name in _BURN_FIELDS}
    listed = data.get("burns") or [{}] * (data["kind"] == "maneuver" and own["delta_v_m_per_s"] is not None)
    if len(listed) > 1:
        own["direction"] = None  # that of their sum
    return [own | burn for burn in listed]


def _rate_facts(data: Json) -> list[Fact]:
    def percent(name: str) -> str:
        return f"{wording.number(100 * data[name], 2)}%"

    peer_ratio, changed = data["peer_ratio"], data.get("changed_objects", data["rising_objects"])
    moved = "fell" if data["kind"] == "rate_fall" else "rose"
    p_value = "< 0.001" if data["p_value"] < 0.001 else f"= {data['p_value']:.3f}"
    return [
        Fact("Object-days", percent("rate"), f"baseline {percent('baseline_rate')}"),
        Fact("Element sets", percent("set_rate"), f"baseline {percent('baseline_set_rate')}"),
        Fact(f"Objects that {moved}", f"{changed:,} of {data['tested_objects']:,}"),
        Fact("Others at these heights", "too few" if peer_ratio is None else f"{peer_ratio:.1f} times baseline"),
        Fact("Chi-square", wording.number(data["chi_square"]), f"p {p_value} over {data['tests']:,} tests"),
        Fact(f"What {moved}", _text(data["raised_measures"])),
    ]


def _facts(fields: Json, prefix: str = "") -> Iterator[Fact]:
    for name, value in fields.items():
        if value is None or value is False or value == [] or _is_table(value):
            continue
        ending = next((ending for ending in _UNITS if name.endswith(ending)), "")
        label, unit = wording.words(prefix + name.removesuffix(ending)), _UNITS.get(ending, "")
        label = _LABELS.get(label, label.capitalize())
        if _is_estimate(value):
            digits = 3 if wording.number(value["low"], 2) == wording.number(value["high"], 2) else 2
            low, middle, high = (wording.number(value[end], digits) for end in ("low", "value", "high"))
            yield Fact(label, f"{middle} {unit}", f"{low} to {high}" if low != high else "")
        elif isinstance(value, dict) and (estimates := {k: v for k, v in value.items() if _is_estimate(v)}):
            estimate, time = next(_facts(estimates)), value.get("time") or value["start_time"]
            yield Fact(label, estimate.value, f"{estimate.note}, {wording.short_minute(time)}".lstrip(", "))
        elif isinstance(value, dict):
            yield from _facts(value, f"{prefix}{name}: ")
        elif name.endswith("longitude_deg"):
            yield Fact(label, wording.longitude(value))
        elif name.endswith("time") and isinstance(value, str):
            yield Fact(label, wording.minute(value))
        elif not name.endswith("norad_id"):  # the summary names that object
            yield Fact(label, f"{_text(value)} {unit}")


def _is_estimate(value: Any) -> bool:
    return isinstance(value, dict) and "low" in value


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and isinstance(value[0], dict)


def _text(value: Any) -> str:
    if value is True:
        return "yes"
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return wording.words(value) if isinstance(value, str) else wording.number(value, 2)
