"""Rebuilds the shipped weights from past."""
