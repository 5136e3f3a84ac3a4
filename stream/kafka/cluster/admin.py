"""Creates topics, checks their settings and deletes old records."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from aiokafka import TopicPartition, errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic, RecordsToDelete
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.protocol.group import JoinGroupRequest
from aiokafka.protocol.metadata import MetadataRequest

from schemas.errors import UserError
from schemas.settings.kafka import KafkaSettings
from stream.kafka.cluster.connection import MissingRight, check_connection, client_arguments
from stream.kafka.cluster.topics import REPLICAS, ROLES, Topic, group_of

log = logging.getLogger(__name__)

SETTLE_S = 30
# What a managed service may refuse to be told. The topic is then made without them, and checked like any other.
_FIXED_BY_SOME_SERVICES = ("unclean.leader.election.enable", "min.insync.replicas", "segment.bytes", "segment.ms")
_REFUSED_SETTING = (errors.PolicyViolationError.errno, errors.InvalidConfigurationError.errno)
_NO_RIGHT = (errors.TopicAuthorizationFailedError.errno, errors.ClusterAuthorizationFailedError.errno)


@dataclass
class Review:
    missing: list[Topic]  # or hidden from this user
    faults: list[str] = field(default_factory=list)  # would lose data in ordinary running
    risks: list[str] = field(default_factory=list)


@asynccontextmanager
async def open_admin(settings: KafkaSettings) -> AsyncIterator["Admin"]:
    client = AIOKafkaAdminClient(**client_arguments(settings))
    try:
        await client.start()
        yield Admin(client, settings)
    finally:
        await client.close()


async def prepare_topics(settings: KafkaSettings, topics: Sequence[Topic], create: bool = True) -> None:
    """Create those that are missing, and refuse any whose settings would lose something."""
    await check_connection(settings)
    async with open_admin(settings) as admin:
        if create:
            await admin.create_missing(topics)
        review = await admin.review(topics)
    for risk in review.risks:
        log.warning("%s", risk)
    if faults := [*(_unseen(topic, settings) for topic in review.missing), *review.faults]:
        raise UserError("\n".join([*faults, "`orbwatch topics` lists what each needs; --create makes missing ones."]))


def _unseen(topic: Topic, settings: KafkaSettings, also: str = "") -> str:
    """Kafka hides a topic from a user with no right on it, so the two causes cannot be told apart."""
    needs = "; ".join(f"{', '.join(topic.operations(role))} for {ROLES[role]}" for role in topic.rights)
    return f"Topic {topic.name(settings)} does not exist, or this user has no ACL on it{also}. It needs {needs}."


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
        """Those that do not exist, or that this user may not see."""
        _, partitions = await self._describe(topics)
        return [topic for topic in topics if topic not in partitions]

    async def create_missing(self, topics: Sequence[Topic]) -> None:
        broker_count, partitions = await self._describe(topics)
        if not (missing := [topic for topic in topics if topic not in partitions]):
            return
        replicas = min(REPLICAS, broker_count)
        refusals = await self._create(missing, replicas)
        if again := [topic for topic, (code, _) in refusals.items() if code in _REFUSED_SETTING]:
            refusals = {topic: refusal for topic, refusal in refusals.items() if topic not in again}
            refusals |= await self._create(again, replicas, left_out=_FIXED_BY_SOME_SERVICES)
        if refusals:
            failures = [
                _unseen(topic, self._settings, ", and this user may not create it")
                if code in _NO_RIGHT
                else f"Cannot create topic {topic.name(self._settings)}: {detail or errors.for_code(code).__name__}"
                for topic, (code, detail) in refusals.items()
            ]
            raise UserError("\n".join([*failures, "`orbwatch topics` lists the topics and ACLs to ask for."]))
        for _ in range(SETTLE_S * 10):  # brokers learn of a new topic a moment after the controller
            if not await self.missing(missing):
                break
            await asyncio.sleep(0.1)
        log.info("Created %d topics under the prefix %s", len(missing), self._settings.prefix)

    async def review(self, topics: Sequence[Topic]) -> Review:
        broker_count, partitions = await self._describe(topics)
        review = Review([topic for topic in topics if topic not in partitions])
        for topic, configs in (await self._configs(list(partitions))).items():
            name = topic.name(self._settings)
            replicas = min(len(partition["replicas"]) for partition in partitions[topic])
            review.faults += [f"Topic {name} has {each}." for each in topic.faults(len(partitions[topic]), configs)]
            review.risks += [f"Topic {name} has {each}." for each in topic.risks(replicas, broker_count, configs)]
        return review

    async def check_group(self) -> None:
        """Faust would try for ever, and in silence, to join a group that refuses it."""
        group, timeout_ms = group_of(self._settings), int(self._settings.session_timeout_s * 1000)
        # The broker checks the time-out first, and then turns away this member, which it does not know.
        request = JoinGroupRequest(group, timeout_ms, timeout_ms, "probe", None, "consumer", [("probe", b"")])
        for _ in range(SETTLE_S * 10):
            try:
                response = await self._client._send_request(request, await self._client.find_coordinator(group))
                raise errors.for_code(response.error_code)
            except errors.GroupAuthorizationFailedError as error:
                raise MissingRight("Read", f"group {group}") from error
            except errors.InvalidSessionTimeoutError as error:
                raise UserError(
                    f"The broker refuses kafka.session_timeout_s = {timeout_ms / 1000:g}. It must lie between the "
                    "broker's group.min.session.timeout.ms (6 seconds by default) and group.max.session.timeout.ms."
                ) from error
            except (
                errors.GroupCoordinatorNotAvailableError,
                errors.GroupLoadInProgressError,
                errors.NotCoordinatorForGroupError,
            ):
                await asyncio.sleep(0.1)  # the first group of a new cluster
            except errors.BrokerResponseError:
                return

    async def delete_before(self, topic: Topic, offset: int) -> None:
        name = topic.name(self._settings)
        try:
            await self._client.delete_records({TopicPartition(name, 0): RecordsToDelete(before_offset=offset)})
        except errors.TopicAuthorizationFailedError as error:
            raise MissingRight("Delete", f"topic {name}") from error

    async def _describe(self, topics: Sequence[Topic]) -> tuple[int, dict[Topic, list[dict[str, Any]]]]:
        """The number of brokers, and the partitions of each topic that is there. aiokafka's own call may create it."""
        by_name = {topic.name(self._settings): topic for topic in topics}
        request = MetadataRequest(list(by_name), allow_auto_topic_creation=False)
        cluster = (await self._client._send_request(request)).to_object()
        partitions = {by_name[each["topic"]]: each["partitions"] for each in cluster["topics"] if each["partitions"]}
        return len(cluster["brokers"]), partitions

    async def _configs(self, topics: Sequence[Topic]) -> dict[Topic, dict[str, str]]:
        by_name = {topic.name(self._settings): topic for topic in topics}
        responses = await self._client.describe_configs([ConfigResource(ConfigResourceType.TOPIC, n) for n in by_name])
        configs = {}
        for code, detail, _, name, entries in (resource for response in responses for resource in response.resources):
            if code == errors.TopicAuthorizationFailedError.errno:
                raise MissingRight("DescribeConfigs", f"topic {name}")
            if code:
                raise errors.for_code(code)(detail or name)
            configs[by_name[name]] = {key: value for key, value, *_ in entries if value is not None}
        return configs

    async def _create(
        self, topics: Sequence[Topic], replicas: int, left_out: Sequence[str] = ()
    ) -> dict[Topic, tuple[int, str | None]]:
        """The error's code and text for each that was refused."""
        by_name, new_topics = {topic.name(self._settings): topic for topic in topics}, []
        for name, topic in by_name.items():
            configs = topic.configs | {"min.insync.replicas": str(max(replicas - 1, 1))}
            configs = {key: value for key, value in configs.items() if key not in left_out}
            new_topics.append(NewTopic(name, topic.partitions or 1, replicas, None, configs))
        return {
            by_name[name]: (code, detail)
            for name, code, detail in (await self._client.create_topics(new_topics)).topic_errors
            if code not in (errors.NoError.errno, errors.TopicAlreadyExistsError.errno)
        }
