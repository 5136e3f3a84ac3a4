"""The input topic: what is sent to it, and how it becomes the log."""
