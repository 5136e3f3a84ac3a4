"""What workers recover from: the ordered log, checkpoints and the record of progress."""
