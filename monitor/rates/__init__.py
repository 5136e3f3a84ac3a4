"""Anomaly rates of groups of objects, tested against the objects' own past."""
