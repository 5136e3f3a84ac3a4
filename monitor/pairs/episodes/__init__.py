"""What a shard works out for its own pairs: their history, its verdict, and their events."""
