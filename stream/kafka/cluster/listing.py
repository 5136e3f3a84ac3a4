"""The topics and ACLs, written out for whoever runs the cluster."""

from typing import Any

from schemas.settings.kafka import KafkaSettings
from stream.kafka.cluster.topics import MAX_MESSAGE_BYTES, ROLES, TOPICS, group_of, topics_of


def listing(settings: KafkaSettings) -> dict[str, Any]:
    topics = [
        {
            "name": topic.name(settings),
            "holds": topic.holds,
            "partitions": topic.partitions,
            "required": topic.required,
            "advised": topic.advised,
        }
        for topic in TOPICS
    ]
    acls = {
        role: [
            {"resource": "topic", "name": topic.name(settings), "operations": topic.operations(role)}
            for topic in topics_of(role)
        ]
        for role in ROLES
    }
    acls["worker"].append({"resource": "group", "name": group_of(settings), "operations": ("Read",)})
    return {"topics": topics, "acls": acls}


def as_text(listed: dict[str, Any]) -> str:
    lines = [f"Topics. Each needs a max.message.bytes of at least {MAX_MESSAGE_BYTES}, as Kafka's default is.", ""]
    for topic in listed["topics"]:
        lines += [f"{topic['name']}: {topic['holds']}", f"  partitions  {topic['partitions'] or 'any number'}"]
        for need in ("required", "advised"):
            lines.append(f"  {need:<12}" + " ".join(f"{key}={value}" for key, value in topic[need].items()))
    for role, acls in listed["acls"].items():
        lines += ["", f"ACLs for the user of {ROLES[role]}, as arguments of kafka-acls.sh --add:", ""]
        for acl in acls:
            operations = " ".join(f"--operation {operation}" for operation in acl["operations"])
            lines.append(f"  --{acl['resource']} {acl['name']} {operations}")
    return "\n".join(lines)
