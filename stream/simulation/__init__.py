"""Simulated catalogs: true motion, burns, and the noisy element sets that a provider would publish."""
