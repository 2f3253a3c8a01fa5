"""Corpora of English, and synthetic errors."""
