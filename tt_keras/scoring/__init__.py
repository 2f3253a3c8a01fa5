"""Metrics and baselines. No TensorFlow."""
