"""The Tree-Transformer's Keras layers."""

from tt_keras.layers.attention import Attention
from tt_keras.layers.encoder import TreeEncoder
from tt_keras.layers.pointer import Pointer
from tt_keras.layers.transformer import TreeDecoderLayer, TreeEncoderLayer
from tt_keras.layers.tree_convolution import TreeConvolution
from tt_keras.layers.tree_heads import tree_head_bias

__all__ = [
    "Attention",
    "Pointer",
    "TreeConvolution",
    "TreeDecoderLayer",
    "TreeEncoder",
    "TreeEncoderLayer",
    "tree_head_bias",
]
