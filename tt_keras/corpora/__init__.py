"""Readers of pairs, and their splits. No TensorFlow."""
