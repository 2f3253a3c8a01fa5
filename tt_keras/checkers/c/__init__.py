"""The checker of C: its analysis, its rules and its training data."""
