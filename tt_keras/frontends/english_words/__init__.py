"""English for the sequence baselines."""
