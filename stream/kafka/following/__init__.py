"""Reading what the workers publish, for `tail`, `view` and `report`."""
