"""The Keras models."""

from tt_keras.models.tree_transformer import TreeTransformer

__all__ = ["TreeTransformer"]

build = TreeTransformer.from_settings
