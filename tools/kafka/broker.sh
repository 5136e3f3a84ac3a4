#!/bin/sh
# One Apache Kafka node in the foreground, on loopback. Needs Java 17 or later, and Maven for the first start.
#
#   KAFKA_PORT             the port for clients (9092)
#   KAFKA_CONTROLLER_PORT  the port of its KRaft controller (KAFKA_PORT + 1)
#   KAFKA_DIR              its data, kept between starts (.kafka)
#   KAFKA_HEAP             its Java heap (512m)
#   KAFKA_PROPERTIES       a file of broker properties that override those below
#   KAFKA_FORMAT_OPTIONS   for `kafka-storage format` at the first start, such as --add-scram
#
# With the argument "fetch" it only downloads the jars, and prints their folder.
set -euf

here=$(cd "$(dirname "$0")" && pwd)
port=${KAFKA_PORT:-9092}
controller_port=${KAFKA_CONTROLLER_PORT:-$((port + 1))}
dir=${KAFKA_DIR:-.kafka}
jars=${XDG_CACHE_HOME:-$HOME/.cache}/orbwatch/kafka-$(cksum <"$here/pom.xml" | cut -d' ' -f1)

need() {
    command -v "$1" >/dev/null || { echo "$1 is missing: install $2" >&2; exit 1; }
}

need java "Java 17 or later (Debian: default-jre-headless)"
if [ ! -d "$jars" ]; then
    need mvn "Maven (Debian: maven)"
    echo "Fetching Apache Kafka from Maven Central" >&2
    mvn -q -B -f "$here/pom.xml" -DoutputDirectory="$jars.$$" \
        org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies >&2
    mv "$jars.$$" "$jars" # only a finished download has the name that is looked for
fi
if [ "${1:-}" = fetch ]; then
    echo "$jars"
    exit
fi

mkdir -p "$dir"
cat - "${KAFKA_PROPERTIES:-/dev/null}" >"$dir/server.properties" <<PROPERTIES
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:$controller_port
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$controller_port
log.dirs=$dir/data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
log.cleaner.dedupe.buffer.size=16777216
PROPERTIES

set -- -Xmx"${KAFKA_HEAP:-512m}" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$jars/*" \
    -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -Dorg.slf4j.simpleLogger.showDateTime=true \
    -Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info
if [ ! -f "$dir/data/meta.properties" ]; then
    java "$@" kafka.tools.StorageTool format -t b3Jid2F0Y2gtbG9jYWwtMQ -c "$dir/server.properties" \
        ${KAFKA_FORMAT_OPTIONS:-} >&2
fi
echo "Starting Kafka on 127.0.0.1:$port with its data in $dir" >&2
exec java "$@" kafka.Kafka "$dir/server.properties"
