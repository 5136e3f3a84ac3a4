"""Everything that touches the outside: files, feeds, Kafka, storage, metrics, the page and the CLI."""

__version__ = "0.1.0"
