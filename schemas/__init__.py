"""Messages, settings and readers. Imports neither monitor nor stream."""
