"""The Tree-Transformer's Keras layers."""

from tt_keras.layers.extensions.encoder import TreeEncoder
from tt_keras.layers.extensions.pointer import Pointer
from tt_keras.layers.extensions.tree_heads import tree_head_bias
from tt_keras.layers.paper import Attention, TreeConvolution, TreeDecoderLayer, TreeEncoderLayer

__all__ = [
    "Attention",
    "Pointer",
    "TreeConvolution",
    "TreeDecoderLayer",
    "TreeEncoder",
    "TreeEncoderLayer",
    "tree_head_bias",
]
