"""Flawed C functions with a warning about each: injected faults, and fixes from histories."""
