"""Runs Kafka's coroutines for code that has no event loop."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from typing import Any, TypeVar

from aiokafka.errors import KafkaError

from schemas.errors import UserError

Result = TypeVar("Result")
Wait = Callable[[Awaitable[Any]], Any]


async def _explained(work: Awaitable[Result]) -> Result:
    """A failure of Kafka is not a bug of ours, so it gets a message and no traceback."""
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # it logs every retry, ten times a second
    try:
        return await work
    except KafkaError as error:
        raise UserError(f"Kafka failed: {error}. Check the brokers, then run this command again.") from error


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
