"""Correction as a service."""
