"""What every instance works out: candidates, the gate, nearest neighbors and docked stacks."""
