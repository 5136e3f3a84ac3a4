"""All the settings."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from schemas.settings.alerts import ReceiverSettings
from schemas.settings.archive import ArchiveSettings
from schemas.settings.detection import DetectionSettings
from schemas.settings.feeds import FeedSettings
from schemas.settings.kafka import KafkaSettings
from schemas.settings.training import TrainingSettings

WEBHOOK = "webhook"  # the receiver that has a section of its own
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
    receivers: dict[str, ReceiverSettings] = Field(default_factory=dict)
    webhook: ReceiverSettings = ReceiverSettings()
    training: TrainingSettings = TrainingSettings()

    @field_validator("receivers")
    @classmethod
    def _can_be_reached(
        cls, receivers: dict[str, ReceiverSettings], info: ValidationInfo
    ) -> dict[str, ReceiverSettings]:
        for name, receiver in receivers.items():
            if name == WEBHOOK:
                raise ValueError(f"the name {WEBHOOK!r} belongs to the section [{WEBHOOK}]; choose another")
            if receiver.url is None:
                raise ValueError(f"{name!r} needs a `url`")
            cls._names_known_fleets(receiver, info)
        return receivers

    @field_validator("webhook")
    @classmethod
    def _names_known_fleets(cls, receiver: ReceiverSettings, info: ValidationInfo) -> ReceiverSettings:
        """A misspelled fleet would silence the receiver."""
        known = {name.casefold() for name in info.data.get("fleets", receiver.fleets)}
        if unknown := [name for name in receiver.fleets if name.casefold() not in known]:
            raise ValueError(f"there is no fleet named {unknown[0]!r}")
        return receiver

    @property
    def all_receivers(self) -> dict[str, ReceiverSettings]:
        return {**self.receivers, **({WEBHOOK: self.webhook} if self.webhook.url else {})}

    @property
    def detection(self) -> DetectionSettings:
        return DetectionSettings(**{name: getattr(self, name) for name in DetectionSettings.model_fields})

    @property
    def state_folder(self) -> Path:
        return self.state or Path("orbwatch-state")
