"""Who is closing on whom: the search for near pairs, their stories, and their PairWatch scores."""
