"""Settings models."""
