"""Everything that touches the outside: files, feeds, Kafka, storage, metrics, the page and the CLI."""
