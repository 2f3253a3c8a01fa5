"""Tries repairs against a project's own command."""
