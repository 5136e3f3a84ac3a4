"""Runs Kafka's coroutines for code that has no event loop."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from typing import Any, TypeVar

from aiokafka.errors import KafkaError

from schemas.errors import UserError
from stream.kafka.cluster.connection import Unreachable, can_pass

log = logging.getLogger(__name__)

RETRY_S = 1
LOG_EVERY_S = 60.0

Result = TypeVar("Result")
Wait = Callable[[Awaitable[Any]], Any]


async def _explained(work: Awaitable[Result]) -> Result:
    """A failure of Kafka is not a bug of ours, so it gets a message and no traceback."""
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # it logs every retry, ten times a second
    try:
        return await work
    except KafkaError as error:
        if can_pass(error):
            raise Unreachable(f"Kafka failed: {error}. Check the brokers, then run this command again.") from error
        raise UserError(f"Kafka failed, and would fail again: {error}.") from error


async def keep_trying(work: Callable[[], Awaitable[Result]], what: str) -> Result:
    """Start the work anew after each fault that can pass."""
    logged_s = -LOG_EVERY_S
    while True:
        try:
            return await work()
        except Exception as error:
            if not can_pass(error):
                raise
            if time.monotonic() - logged_s >= LOG_EVERY_S:
                logged_s = time.monotonic()
                log.warning("%s again, after %r", what, error)
            await asyncio.sleep(RETRY_S)


def run(work: Awaitable[Result]) -> Result:
    return asyncio.run(_explained(work))


@contextmanager
def blocking() -> Iterator[Wait]:
    """A function that waits for a coroutine. All calls share one loop, so clients live on between them."""
    with asyncio.Runner() as runner:
        yield lambda work: runner.run(_explained(work))


@contextmanager
def entered(wait: Wait, context: AbstractAsyncContextManager[Result]) -> Iterator[Result]:
    value = wait(context.__aenter__())
    try:
        yield value
    finally:
        wait(context.__aexit__(None, None, None))
