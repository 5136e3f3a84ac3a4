"""The deterministic core: state and arrivals in, events out. No I/O and no clock."""
