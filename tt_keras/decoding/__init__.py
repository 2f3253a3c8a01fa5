"""Beam search, and the trees that come of it."""
