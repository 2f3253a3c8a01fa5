"""The checker of English: its candidates, its judge and its training data."""
