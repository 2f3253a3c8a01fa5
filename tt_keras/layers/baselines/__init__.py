"""The layers of the paper's two sequence baselines."""
