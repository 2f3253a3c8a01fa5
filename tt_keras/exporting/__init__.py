"""Writes a model for TF Serving. The name `tt_keras.export` belongs to the function."""
