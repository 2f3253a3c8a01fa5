"""Prepared data: records, shards and batches. Writing it needs no TensorFlow."""
