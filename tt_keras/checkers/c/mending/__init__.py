"""From a warning to the candidate repairs of one C function."""
