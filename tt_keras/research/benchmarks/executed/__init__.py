"""Judges repairs of generated C programs by running them. No program here is training data."""
