"""Finds the prose in each format of document."""
