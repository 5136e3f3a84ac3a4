"""Connects as the settings say, and names the cause when that fails."""

import socket
import ssl
from typing import Any

from aiokafka import errors
from aiokafka.conn import create_conn
from aiokafka.errors import KafkaError, SaslAuthenticationFailed, UnsupportedSaslMechanismError
from aiokafka.protocol.metadata import MetadataRequest

from schemas.errors import UserError
from schemas.settings.kafka import KafkaSettings
from stream.kafka.cluster.tokens import NoToken, Tokens

CONNECT_TIMEOUT_MS = 10_000
# Trying again would only repeat these.
_LASTING_FAULTS = (
    errors.ClusterAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.IncompatibleBrokerVersion,
    errors.InvalidRequiredAcksError,
    errors.InvalidTimestampError,
    errors.InvalidTopicError,
    errors.MessageSizeTooLargeError,
    errors.PolicyViolationError,
    errors.RecordListTooLargeError,
    errors.TopicAuthorizationFailedError,
    errors.UnsupportedCodecError,
    errors.UnsupportedForMessageFormatError,
    errors.UnsupportedVersionError,
)
_tokens: dict[str, Tokens] = {}  # by the settings, so that a process's clients share a token


class Unreachable(UserError):
    """No broker answered, as during a restart."""


class MissingRight(UserError):
    def __init__(self, operation: str, resource: str) -> None:
        super().__init__(
            f"Kafka refused for lack of an ACL: allow {operation} on {resource}. `orbwatch topics` lists every ACL."
        )


def can_pass(error: BaseException) -> bool:
    """Whether it is worth another try. Any other error ends the process, which loses nothing."""
    is_of_kafka = isinstance(error, KafkaError | Unreachable | TimeoutError | ConnectionError)
    return is_of_kafka and not isinstance(error, _LASTING_FAULTS)


def tokens_of(settings: KafkaSettings) -> Tokens:
    return _tokens.setdefault(settings.model_dump_json(), Tokens(settings))


def tls_context(settings: KafkaSettings) -> ssl.SSLContext | None:
    if not settings.uses_tls:
        return None
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise UserError(f"Cannot read kafka.ca_file {settings.ca_file} as a PEM certificate: {error}") from error
    if settings.cert_file:
        password = settings.key_password.get_secret_value() if settings.key_password else ""
        try:
            context.load_cert_chain(settings.cert_file, settings.key_file, password)
        except OSError as error:
            raise UserError(
                f"Cannot load the client certificate {settings.cert_file}: {error}. "
                "Check kafka.cert_file, kafka.key_file and kafka.key_password."
            ) from error
    return context


def security_arguments(settings: KafkaSettings) -> dict[str, Any]:
    transport = "SSL" if settings.uses_tls else "PLAINTEXT"
    arguments = {"client_id": settings.prefix, "ssl_context": tls_context(settings), "security_protocol": transport}
    sasl = arguments | {"security_protocol": f"SASL_{transport}", "sasl_mechanism": settings.sasl_mechanism}
    if settings.uses_tokens:
        return sasl | {"sasl_oauth_token_provider": tokens_of(settings)}
    if settings.password is None:
        return arguments
    return sasl | {
        "sasl_plain_username": settings.username,
        "sasl_plain_password": settings.password.get_secret_value(),
    }


def client_arguments(settings: KafkaSettings) -> dict[str, Any]:
    return {"bootstrap_servers": list(settings.brokers), **security_arguments(settings)}


async def check_connection(settings: KafkaSettings) -> None:
    """aiokafka's clients report every failure as "unable to bootstrap", so make one connection first."""
    causes, was_refused = [], False
    for broker in settings.brokers:
        host, _, port = broker.rpartition(":")
        try:
            connection = await create_conn(
                host.strip("[]"), int(port), request_timeout_ms=CONNECT_TIMEOUT_MS, **security_arguments(settings)
            )
            try:
                cluster = await connection.send(MetadataRequest([]))  # the first request that needs a login
                if not cluster.brokers and settings.uses_tokens:  # aiokafka takes a token's refusal for a success
                    raise SaslAuthenticationFailed
            finally:
                connection.close()
        except (OSError, KafkaError) as error:
            causes.append(f"Cannot connect to Kafka at {broker}: {_cause(error, settings)}")
            was_refused |= not isinstance(error, ConnectionRefusedError | TimeoutError | socket.gaierror)
        else:
            return
    raise (UserError if was_refused else Unreachable)("\n".join(causes))


def _cause(error: Exception, settings: KafkaSettings) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}). Check kafka.ca_file and the broker's name."
    if isinstance(error, NoToken):
        return f"{error.args[0]}."
    if isinstance(error, SaslAuthenticationFailed) and settings.uses_tokens:
        return "it refused the token. It may have expired, or be for another audience or scope."
    if isinstance(error, SaslAuthenticationFailed):
        return f"it refused the user name or password of {settings.username!r} ({settings.sasl_mechanism})."
    if isinstance(error, UnsupportedSaslMechanismError):
        return f"{error.args[0]}. Set kafka.sasl_mechanism."
    if isinstance(error, TimeoutError):
        return f"no answer in {CONNECT_TIMEOUT_MS // 1000} seconds."
    if isinstance(error, ConnectionRefusedError):
        return "nothing listens there. `make kafka` starts a local broker."
    if not isinstance(error, KafkaError | ssl.SSLError | ConnectionResetError):
        return f"{error}."
    # A broker that dislikes a client hangs up without a word.
    if settings.uses_tokens and isinstance(error, KafkaError):
        return "it hung up. It may have refused the token (OAUTHBEARER), or differ from kafka.tls."
    if not settings.uses_tls:
        return "it hung up. If it expects TLS, set kafka.tls or kafka.ca_file; if a login, kafka.username."
    if isinstance(error, ssl.SSLError | ConnectionResetError):
        return f"the TLS handshake failed ({error or 'it hung up'}). If this port has no TLS, set kafka.tls to false."
    if settings.cert_file:
        return f"it refused the client certificate {settings.cert_file}. A CA that the broker trusts must sign it."
    return "it hung up after the handshake. It may want a login (kafka.username) or a certificate (kafka.cert_file)."
