"""orbwatch on Kafka: input -> one ordered log -> workers that share the shards -> events."""
