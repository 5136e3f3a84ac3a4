"""Where live element sets come from."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, StringConstraints, model_validator

from schemas.settings.base import Section

MAX_GROUPS = 20  # a round of errors stays well under the 50 that get an address blocked
NEAR_BELT = "SPECIAL=GPZ-PLUS"
_QUERY = r"SPECIAL=[A-Z-]{1,20}|NAME=[ -~]{1,40}|INTDES=\d{4}-\d{3}[A-Z]{0,3}|CATNR=\d{1,9}"


def _base_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not url.isprintable():
        raise ValueError("must be a URL such as https://example.org")
    if parts.username or parts.query or parts.fragment:
        raise ValueError("must be the site's address alone, with no login and no query")
    return parts.geturl().rstrip("/")


def _safe_for_passwords(url: str) -> str:
    parts = urlsplit(url)
    try:
        is_loopback = parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname or "").is_loopback
    except ValueError:
        is_loopback = False
    if parts.scheme != "https" and not is_loopback:
        raise ValueError("must be https, as the password is sent there")
    return url


def _query(text: str) -> str:
    query = "=".join(part.strip() for part in text.upper().split("=", 1))
    if not re.fullmatch(_QUERY, query):
        raise ValueError("must be like SPECIAL=GPZ-PLUS, NAME=COSMOS, INTDES=2026-001 or CATNR=25544")
    return query


BaseUrl = Annotated[str, AfterValidator(_base_url)]
Group = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^[A-Za-z0-9-]{1,40}$")]


class CelesTrakSettings(Section):
    enabled: bool | None = Field(
        None, description="Unset, CelesTrak is polled if one of its keys is set or no other feed is."
    )
    groups: tuple[Group, ...] = Field(
        ("active",),
        description="The groups to poll. Unset, `SPECIAL=GPZ-PLUS` adds the dead objects near the geosynchronous belt.",
    )
    queries: tuple[Annotated[str, AfterValidator(_query)], ...] = Field(
        (), description="Further queries: `SPECIAL=GPZ-PLUS`, `NAME=COSMOS`, `INTDES=2026-001` or `CATNR=25544`."
    )
    url: BaseUrl = Field("https://celestrak.org", description="The site, or a mirror with the same paths.")

    @model_validator(mode="after")
    def _is_within_the_limit(self) -> Self:
        if not 1 <= len({*self.groups, *self.queries}) <= MAX_GROUPS:
            raise ValueError(f"needs 1 to {MAX_GROUPS} groups and queries in all")
        return self

    @property
    def all_queries(self) -> list[str]:
        near_belt = [] if "groups" in self.model_fields_set else [NEAR_BELT]
        return list(dict.fromkeys([*(f"GROUP={group}" for group in self.groups), *near_belt, *self.queries]))


class SpaceTrackSettings(Section):
    username: SecretStr | None = Field(None, description="Giving a login turns the feed on. Use the variable.")
    password: SecretStr | None = Field(None, description="Use the variable, not a file or a flag.")
    url: Annotated[BaseUrl, AfterValidator(_safe_for_passwords)] = Field(
        "https://www.space-track.org", description="The site."
    )

    @model_validator(mode="after")
    def _has_both_or_neither(self) -> Self:
        if bool(self.username) != bool(self.password):
            raise ValueError("needs both a username and a password")
        return self


class FeedSettings(Section):
    celestrak: CelesTrakSettings = CelesTrakSettings()
    space_track: SpaceTrackSettings = SpaceTrackSettings()
    folder: Path | None = Field(None, description="A folder to watch. Each new or changed file is read as live data.")
    folder_stale_hours: float = Field(
        24, gt=0, le=87_600, description="Hours without a usable file until the folder counts as stale."
    )
    satcat: bool = Field(True, description="Refresh SATCAT daily, from CelesTrak if it is polled, else Space-Track.")
    timeout_s: float = Field(60, gt=0, le=600, description="Seconds that a provider may stay silent in a request.")

    @property
    def uses_space_track(self) -> bool:
        return bool(self.space_track.username)

    @property
    def uses_celestrak(self) -> bool:
        if self.celestrak.enabled is not None:
            return self.celestrak.enabled
        return bool(self.celestrak.model_fields_set) or not (self.uses_space_track or self.folder)
