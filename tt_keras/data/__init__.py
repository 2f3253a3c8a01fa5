"""Prepared data: records, shards and batches. Only `batches` imports TensorFlow."""
