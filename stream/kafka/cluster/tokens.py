"""Tokens for SASL OAUTHBEARER: from an OAuth server, or from a command of the user's."""

import asyncio
import shlex
import subprocess
import threading
import time

import httpx2
from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaConnectionError

from schemas.settings.kafka import KafkaSettings

TIMEOUT_S = 20
REUSE_S = 20  # a process opens a dozen connections at once, and then hardly any


class NoToken(KafkaConnectionError):  # type: ignore[misc]
    """To aiokafka this is a connection that failed, which it tries again."""


class Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """For any thread and any event loop."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._token, self._fresh_until_s = "", 0.0

    async def token(self) -> str:
        return await asyncio.to_thread(self._fresh_token)

    def extensions(self) -> dict[str, str]:
        return dict(self._settings.sasl_extensions)

    def _fresh_token(self) -> str:
        with self._lock:
            if time.monotonic() >= self._fresh_until_s:
                self._token = self._ask_server() if self._settings.token_url else self._run_command()
                self._fresh_until_s = time.monotonic() + REUSE_S
            return self._token

    def _ask_server(self) -> str:
        """The client credentials grant of RFC 6749."""
        url, name, secret = self._settings.token_url, self._settings.username, self._settings.password
        assert url and name and secret
        scope = {"scope": self._settings.token_scope} if self._settings.token_scope else {}
        form = {"grant_type": "client_credentials", **scope}
        try:
            reply = httpx2.post(url, data=form, auth=(name, secret.get_secret_value()), timeout=TIMEOUT_S)
            return str(reply.raise_for_status().json()["access_token"])
        except httpx2.HTTPStatusError as error:
            raise NoToken(f"kafka.token_url answered {error.response.status_code} for the client {name!r}") from None
        except httpx2.HTTPError as error:
            raise NoToken(f"kafka.token_url cannot be reached ({error})") from None
        except (ValueError, KeyError, TypeError):
            raise NoToken("the reply of kafka.token_url has no access_token") from None

    def _run_command(self) -> str:
        try:
            arguments = shlex.split(self._settings.token_command or "")
            done = subprocess.run(arguments, capture_output=True, text=True, timeout=TIMEOUT_S, check=False)
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise NoToken(f"kafka.token_command failed ({error})") from None
        if done.returncode or not done.stdout.strip():
            raise NoToken(f"kafka.token_command gave no token (status {done.returncode}: {done.stderr.strip()[-300:]})")
        return done.stdout.strip()
