"""Rebuilds the shipped weights from history."""
