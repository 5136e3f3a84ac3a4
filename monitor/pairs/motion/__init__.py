"""The relative motion of two orbits, from mean elements."""
