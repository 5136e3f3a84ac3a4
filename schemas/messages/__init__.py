"""The messages that orbwatch publishes."""
