"""What is known of each object: its window of sets, its identity, and the air that it flies in."""
