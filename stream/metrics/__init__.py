"""Prometheus metrics, and the HTTP server that offers them."""
