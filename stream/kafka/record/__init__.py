"""The lasting record: its messages, the move from the topics of release 0.1.0, and the rebuild."""
