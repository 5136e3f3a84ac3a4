"""Which alerts a reader wants, and where they are sent."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field, SecretStr, field_validator

from schemas.messages.common import Severity
from schemas.names import owner_codes
from schemas.settings.base import Section

HTTP_URL = re.compile("https?://", re.IGNORECASE)
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
EventType = Annotated[Literal["object", "pair", "rate"], AnyCase]


class FilterSettings(Section):
    """An event must match each field that is set, and any one of a field's values."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    severity: Annotated[Severity, AnyCase] = Field(
        "warning", description="The lowest severity. An event that reached it is followed to its end."
    )
    objects: tuple[str, ...] = Field((), description="Catalog numbers, designators or names, such as `STARLINK`.")
    fleets: tuple[str, ...] = Field((), description="Names of your fleets.")
    owners: tuple[str, ...] = Field((), description="Countries, operators or SATCAT codes, such as `China`.")
    types: tuple[EventType, ...] = Field((), description="`object`, `pair` or `rate`.")


class ReceiverSettings(FilterSettings):
    url: SecretStr | None = Field(
        None, description="Where each live alert goes: `https://...`, or an Apprise URL such as `pagerduty://...`."
    )
    token: SecretStr | None = Field(None, description="Sent as `Authorization: Bearer`, but not through Apprise.")
    format: Annotated[Literal["cloudevents", "slack", "apprise"], AnyCase] = Field(
        "cloudevents",
        description="For an HTTP URL: `cloudevents` for the event message, `slack` for a line and its link, or "
        "`apprise` for a service that Apprise knows by its URL.",
    )
    timeout_s: float = Field(10, gt=0, description="How long one attempt may take.")
    max_retry_wait_s: float = Field(60, gt=0, description="The wait between attempts doubles up to this.")

    @property
    def uses_apprise(self) -> bool:
        return self.format == "apprise" or not (self.url and HTTP_URL.match(self.url.get_secret_value()))

    @field_validator("url")
    @classmethod
    def _has_a_scheme(cls, url: SecretStr | None) -> SecretStr | None:
        text = url.get_secret_value().strip() if url else ""
        if text and not re.match(r"\w[\w+.-]*://[^\s/?#]", text):
            raise ValueError("must start with https://, http:// or a scheme of Apprise, and a host")
        return SecretStr(text) if text else None

    @field_validator("owners")
    @classmethod
    def _names_known_owners(cls, owners: tuple[str, ...]) -> tuple[str, ...]:
        """A misspelled owner would silence the receiver."""
        if unknown := [text for text in owners if not owner_codes(text) and not re.fullmatch("[A-Z0-9]+", text)]:
            raise ValueError(f"no owner is known as {unknown[0]!r}; give a country, or a SATCAT code in capitals")
        return owners

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        text = token.get_secret_value().strip() if token else ""
        if not text.isprintable():
            raise ValueError("must be one line of text")
        return SecretStr(text) if text else None
