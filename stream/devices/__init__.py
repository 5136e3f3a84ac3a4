"""Where PairWatch scores the kept pairs: on the processor's cores, or on a GPU."""
