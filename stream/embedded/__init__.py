"""The monitor in one process, with no broker: `replay`, `run` and `demo`."""
