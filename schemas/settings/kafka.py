"""How to reach Kafka."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from schemas.settings.base import Section

DEFAULT_PORT = 9092
PREFIX_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,199}$"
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
    prefix: str = Field("orbwatch", pattern=PREFIX_PATTERN, description="Starts every topic's and group's name.")
    tls: bool | None = Field(
        None, description="Unset, TLS is on when a CA, a certificate or a login is given, and off otherwise."
    )
    ca_file: Path | None = Field(None, description="The CA that signed the brokers' certificates. Unset: the system's.")
    cert_file: Path | None = Field(None, description="The client's certificate (PEM), for mutual TLS.")
    key_file: Path | None = Field(None, description="Its private key, unless `cert_file` holds it too.")
    key_password: SecretStr | None = Field(None, description="The password of that key.")
    username: str | None = Field(None, description="The SASL user, or the client id for `token_url`.")
    password: SecretStr | None = Field(None, description="The SASL password, or that client's secret.")
    sasl_mechanism: Annotated[Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN", "OAUTHBEARER"], UpperCase] = Field(
        "SCRAM-SHA-512", description="`SCRAM-SHA-512`, `SCRAM-SHA-256`, `PLAIN` or `OAUTHBEARER`."
    )
    token_url: str | None = Field(
        None, pattern=r"^https?://\S+$", description="For OAUTHBEARER: the OAuth server's token endpoint."
    )
    token_scope: str | None = Field(None, description="The scope to ask that server for.")
    token_command: str | None = Field(
        None, description="For OAUTHBEARER, in place of `token_url`: a command that prints a token. No shell runs it."
    )
    sasl_extensions: dict[str, str] = Field(
        {}, description="Sent with the token, such as Confluent's `logicalCluster`."
    )
    session_timeout_s: float = Field(
        10, ge=1, le=300, description="How long a worker may be silent before others take its shards."
    )
    checkpoint_sets: int = Field(
        4_000_000,
        ge=1,
        description="Sets between checkpoints: about the most that a recovery reads again. Live, at most 200,000.",
    )
    copies: Path | None = Field(
        None,
        description="Where commands that read keep their copy of the record. Unset: `~/.cache/orbwatch/kafka-copies`.",
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("SASL needs both kafka.username and kafka.password")
        if bool(self.token_url) + bool(self.token_command) != self.uses_tokens:
            raise ValueError(
                "kafka.sasl_mechanism = OAUTHBEARER goes with one of kafka.token_url and kafka.token_command"
            )
        if self.token_url and not self.username:
            raise ValueError("kafka.token_url needs the client's id and secret in kafka.username and kafka.password")
        if self.key_file and not self.cert_file:
            raise ValueError("kafka.key_file needs kafka.cert_file")
        if self.tls is False and (self.ca_file or self.cert_file):
            raise ValueError("kafka.ca_file and kafka.cert_file need TLS, but kafka.tls is false")
        return self

    @property
    def uses_tokens(self) -> bool:
        return self.sasl_mechanism == "OAUTHBEARER"

    @property
    def uses_tls(self) -> bool:
        return (
            bool(self.ca_file or self.cert_file or self.username or self.uses_tokens) if self.tls is None else self.tls
        )
