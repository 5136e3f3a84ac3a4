"""What the monitor said and saw, kept in SQLite for the page, reports, `tail` and the webhook."""
