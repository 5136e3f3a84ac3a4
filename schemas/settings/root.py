"""All the settings."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from schemas.settings.alerts import WebhookSettings
from schemas.settings.archive import ArchiveSettings
from schemas.settings.detection import DetectionSettings
from schemas.settings.feeds import FeedSettings
from schemas.settings.kafka import KafkaSettings
from schemas.settings.training import TrainingSettings

LowerCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class Settings(DetectionSettings):
    """The detection settings, and beside them those that change no event."""

    state: Path | None = Field(
        None, description="The state folder. Unset, `run` uses `orbwatch-state` and `replay` keeps no state."
    )
    satcat: Path | None = Field(None, description="A SATCAT file: owner, type and launch.")
    missions: Path | None = Field(None, description="A table of mission classes.")
    weights: Path | None = Field(None, description="Weights from `orbwatch train`, in place of the shipped ones.")
    host: str = Field("127.0.0.1", min_length=1, description="The address that metrics and the page are served on.")
    port: int = Field(8642, ge=0, le=65_535, description="Their port; 0 picks a free one.")
    public_url: str | None = Field(
        None, pattern=r"^https?://[^\s/?#]+[^\s?#]*$", description="Where people reach the page. Alerts link to it."
    )
    log_level: Annotated[Literal["debug", "info", "warning", "error"], LowerCase] = Field(
        "info", description="`debug`, `info`, `warning` or `error`."
    )
    log_format: Annotated[Literal["text", "json"], LowerCase] = Field(
        "text", description="`text`, or `json` for one object a line."
    )
    feeds: FeedSettings = FeedSettings()
    kafka: KafkaSettings = KafkaSettings()
    archive: ArchiveSettings = ArchiveSettings()
    webhook: WebhookSettings = WebhookSettings()
    training: TrainingSettings = TrainingSettings()

    @field_validator("webhook")
    @classmethod
    def _names_known_fleets(cls, webhook: WebhookSettings, info: ValidationInfo) -> WebhookSettings:
        """A misspelled fleet would silence the webhook."""
        known = {name.casefold() for name in info.data.get("fleets", webhook.fleets)}
        if unknown := [name for name in webhook.fleets if name.casefold() not in known]:
            raise ValueError(f"there is no fleet named {unknown[0]!r}")
        return webhook

    @property
    def detection(self) -> DetectionSettings:
        return DetectionSettings(**{name: getattr(self, name) for name in DetectionSettings.model_fields})

    @property
    def state_folder(self) -> Path:
        return self.state or Path("orbwatch-state")
