"""How to reach Kafka."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from schemas.settings.base import Section

DEFAULT_PORT = 9092
_ADDRESS = re.compile(r"(?P<host>[\w.-]+|\[[0-9A-Fa-f:]+\])(:(?P<port>[0-9]{1,5}))?")


def _address(text: str) -> str:
    match = _ADDRESS.fullmatch(text.strip())
    if not match or not 0 < (port := int(match["port"] or DEFAULT_PORT)) < 65_536:
        raise ValueError("a broker is HOST:PORT, such as kafka.example.com:9092")
    return f"{match['host']}:{port}"


Address = Annotated[str, AfterValidator(_address)]
UpperCase = BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value)


class KafkaSettings(Section):
    brokers: tuple[Address, ...] = Field((), description="The brokers to connect to first, each `HOST:PORT`.")
    prefix: str = Field(
        "orbwatch", pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,199}$", description="Starts every topic's and group's name."
    )
    tls: bool | None = Field(
        None, description="Unset, TLS is on when a CA, a certificate or a user name is given, and off otherwise."
    )
    ca_file: Path | None = Field(None, description="The CA that signed the brokers' certificates. Unset: the system's.")
    cert_file: Path | None = Field(None, description="The client's certificate (PEM), for mutual TLS.")
    key_file: Path | None = Field(None, description="Its private key, unless `cert_file` holds it too.")
    key_password: SecretStr | None = Field(None, description="The password of that key.")
    username: str | None = Field(None, description="The SASL user.")
    password: SecretStr | None = Field(None, description="The SASL password.")
    sasl_mechanism: Annotated[Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"], UpperCase] = Field(
        "SCRAM-SHA-512", description="`SCRAM-SHA-512`, `SCRAM-SHA-256` or `PLAIN`."
    )
    session_timeout_s: float = Field(
        10, ge=1, le=300, description="How long a worker may be silent before others take its shards."
    )
    checkpoint_sets: int = Field(
        200_000, ge=1, description="Sets between checkpoints, which is about the most that a recovery reads again."
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("SASL needs both kafka.username and kafka.password")
        if self.key_file and not self.cert_file:
            raise ValueError("kafka.key_file needs kafka.cert_file")
        if self.tls is False and (self.ca_file or self.cert_file):
            raise ValueError("kafka.ca_file and kafka.cert_file need TLS, but kafka.tls is false")
        return self

    @property
    def uses_tls(self) -> bool:
        return bool(self.ca_file or self.cert_file or self.username) if self.tls is None else self.tls
