"""Object events and scores."""
