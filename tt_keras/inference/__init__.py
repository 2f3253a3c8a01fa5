"""Runs a trained model: from a folder, from an export, or on a server."""
