"""Creates topics, checks their settings and deletes old records."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from aiokafka import TopicPartition, errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic, RecordsToDelete
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from schemas.errors import UserError
from schemas.settings.kafka import KafkaSettings
from stream.kafka.cluster.connection import MissingRight, check_connection, client_arguments
from stream.kafka.cluster.topics import MAX_MESSAGE_BYTES, ROLES, Topic, group_of

log = logging.getLogger(__name__)

REPLICAS = 3
SETTLE_S = 30


@asynccontextmanager
async def open_admin(settings: KafkaSettings) -> AsyncIterator["Admin"]:
    client = AIOKafkaAdminClient(**client_arguments(settings))
    try:
        await client.start()
        yield Admin(client, settings)
    finally:
        await client.close()


async def prepare_topics(settings: KafkaSettings, topics: Sequence[Topic]) -> None:
    """Create those that are missing, and refuse any whose settings would lose something."""
    await check_connection(settings)
    async with open_admin(settings) as admin:
        await admin.create_missing(topics)
        _refuse(await admin.faults(topics))


async def check_topics(settings: KafkaSettings, topics: Sequence[Topic]) -> None:
    """Likewise, but create nothing."""
    await check_connection(settings)
    async with open_admin(settings) as admin:
        missing = await admin.missing(topics)
        faults = [_unseen(topic, settings) for topic in missing]
        _refuse(faults + await admin.faults([topic for topic in topics if topic not in missing]))


def _unseen(topic: Topic, settings: KafkaSettings, also: str = "") -> str:
    """Kafka hides a topic from a user with no right on it, so the two causes cannot be told apart."""
    needs = "; ".join(f"{', '.join(topic.operations(role))} for {ROLES[role]}" for role in topic.rights)
    return f"Topic {topic.name(settings)} does not exist, or this user has no ACL on it{also}. It needs {needs}."


def _refuse(faults: list[str]) -> None:
    if faults:
        raise UserError("\n".join([*faults, "`orbwatch topics` lists what each needs; --create makes missing ones."]))


async def require_topics(settings: KafkaSettings, topics: Sequence[Topic]) -> None:
    """For commands that only read."""
    await check_connection(settings)
    async with open_admin(settings) as admin:
        if missing := await admin.missing(topics):
            raise UserError(
                f"Topic {missing[0].name(settings)} does not exist, or this user has no ACL to Read it. "
                "Start `orbwatch worker` or run `orbwatch topics --create`, and check kafka.prefix."
            )


class Admin:
    def __init__(self, client: AIOKafkaAdminClient, settings: KafkaSettings) -> None:
        self._client = client
        self._settings = settings

    async def missing(self, topics: Sequence[Topic]) -> list[Topic]:
        """Those that do not exist, or that this user may not see. Asking for one by name could auto-create it."""
        names = await self._client.list_topics()
        return [topic for topic in topics if topic.name(self._settings) not in names]

    async def create_missing(self, topics: Sequence[Topic]) -> None:
        if not (missing := await self.missing(topics)):
            return
        replicas = min(REPLICAS, len((await self._client.describe_cluster())["brokers"]))
        in_sync = {"min.insync.replicas": str(max(replicas - 1, 1))}
        response = await self._client.create_topics(
            [
                NewTopic(topic.name(self._settings), topic.partitions or 1, replicas, None, topic.configs | in_sync)
                for topic in missing
            ]
        )
        failures, by_name = [], {topic.name(self._settings): topic for topic in missing}
        for name, code, detail in response.topic_errors:
            if code in (errors.TopicAuthorizationFailedError.errno, errors.ClusterAuthorizationFailedError.errno):
                failures.append(_unseen(by_name[name], self._settings, ", and this user may not create it"))
            elif code not in (errors.NoError.errno, errors.TopicAlreadyExistsError.errno):
                failures.append(f"Cannot create topic {name}: {detail or errors.for_code(code).__name__}")
        if failures:
            raise UserError("\n".join([*failures, "`orbwatch topics` lists the topics and ACLs to ask for."]))
        for _ in range(SETTLE_S * 10):  # brokers learn of a new topic a moment after the controller
            if not await self.missing(missing):
                break
            await asyncio.sleep(0.1)
        log.info("Created %d topics under the prefix %s", len(missing), self._settings.prefix)

    async def faults(self, topics: Sequence[Topic]) -> list[str]:
        by_name = {topic.name(self._settings): topic for topic in topics}
        faults: list[str] = []
        if not topics:
            return faults
        for described in await self._client.describe_topics(list(by_name)):
            name, count = described["topic"], len(described["partitions"])
            if by_name[name].partitions not in (None, count):
                faults.append(f"Topic {name} has {count} partitions, and needs exactly {by_name[name].partitions}.")
        resources = [ConfigResource(ConfigResourceType.TOPIC, name) for name in by_name]
        (response,) = await self._client.describe_configs(resources)
        for code, detail, _, name, entries in response.resources:
            if code == errors.TopicAuthorizationFailedError.errno:
                raise MissingRight("DescribeConfigs", f"topic {name}")
            if code:
                raise errors.for_code(code)(detail or name)
            actual = {key: value for key, value, *_ in entries}
            faults += [
                f"Topic {name} has {key}={actual[key]}, and needs {value}."
                for key, value in by_name[name].required.items()
                if actual.get(key, value) != value
            ]
            advised_ms, actual_ms = (
                int(by_name[name].advised.get("retention.ms", 0)),
                int(actual.get("retention.ms", -1)),
            )
            if 0 <= actual_ms < advised_ms:
                log.warning(
                    "Topic %s has retention.ms=%d, which is less than the advised %d", name, actual_ms, advised_ms
                )
            if (limit := int(actual.get("max.message.bytes", MAX_MESSAGE_BYTES))) < MAX_MESSAGE_BYTES:
                faults.append(f"Topic {name} has max.message.bytes={limit}, and needs at least {MAX_MESSAGE_BYTES}.")
        return faults

    async def check_group(self) -> None:
        try:
            await self._client.find_coordinator(group_of(self._settings))
        except errors.GroupAuthorizationFailedError as error:
            raise MissingRight("Read", f"group {group_of(self._settings)}") from error
        except errors.GroupCoordinatorNotAvailableError:
            pass  # the first group of a new cluster; Faust waits for it

    async def delete_before(self, topic: Topic, offset: int) -> None:
        name = topic.name(self._settings)
        try:
            await self._client.delete_records({TopicPartition(name, 0): RecordsToDelete(before_offset=offset)})
        except errors.TopicAuthorizationFailedError as error:
            raise MissingRight("Delete", f"topic {name}") from error
