"""The fleet report: the Anchor AE paper's analysis of one group over two periods."""
