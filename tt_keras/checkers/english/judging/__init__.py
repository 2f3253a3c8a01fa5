"""Gathers the edits that a sentence might need, and weighs each of them."""
