"""Which alerts a reader wants, and where the webhook sends them."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import BeforeValidator, ConfigDict, Field, SecretStr, field_validator

from schemas.messages.common import Severity
from schemas.settings.base import Section

AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
EventType = Annotated[Literal["object", "pair", "rate"], AnyCase]


class FilterSettings(Section):
    """An event must match each field that is set, and any one of a field's values."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    severity: Annotated[Severity, AnyCase] = Field(
        "warning", description="The lowest severity. An event that reached it is followed to its end."
    )
    objects: tuple[str, ...] = Field((), description="Catalog numbers, designators or whole names, in any letter case.")
    fleets: tuple[str, ...] = Field((), description="Names of your fleets.")
    owners: tuple[str, ...] = Field((), description="SATCAT owner codes, such as `US`.")
    types: tuple[EventType, ...] = Field((), description="`object`, `pair` or `rate`.")


class WebhookSettings(FilterSettings):
    url: SecretStr | None = Field(None, description="`run` posts each live alert here. Unset, there is no webhook.")
    token: SecretStr | None = Field(None, description="Sent as `Authorization: Bearer`.")
    format: Annotated[Literal["cloudevents", "slack"], AnyCase] = Field(
        "cloudevents", description="`cloudevents` for the event message, `slack` for a readable line and its link."
    )
    timeout_s: float = Field(10, gt=0, description="How long one attempt may take.")
    max_retry_wait_s: float = Field(60, gt=0, description="The wait between attempts doubles up to this.")

    @field_validator("url")
    @classmethod
    def _is_http(cls, url: SecretStr | None) -> SecretStr | None:
        parts = urlsplit(url.get_secret_value()) if url else None
        if parts and not (parts.scheme in ("http", "https") and parts.hostname):
            raise ValueError("must start with http:// or https:// and a host")
        return url

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        text = token.get_secret_value().strip() if token else ""
        if not text.isprintable():
            raise ValueError("must be one line of text")
        return SecretStr(text) if text else None
