"""Finds burns in a window of sets, and measures their size and time."""
