"""SGP4 and mean-element geometry."""
