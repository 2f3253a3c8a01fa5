"""The paper's encoder with our options: tree-aware heads, namesakes, another encoder's states."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from keras import ops

from tt_keras.data.features import STATES_KEY
from tt_keras.layers.base import Projection, Tensor, build_all, serializable
from tt_keras.layers.dropout import Dropout
from tt_keras.layers.encoder import EncoderStack
from tt_keras.layers.extensions.namesakes import NamesakeLinks, find_namesakes
from tt_keras.layers.extensions.tree_heads import NUM_TREE_HEADS, tree_head_bias


@serializable
class TreeEncoder(EncoderStack):
    """An embedding, the input block, and a stack of `TreeEncoderLayer`s.

    The input is a dict of `[batch, nodes]` integers, as `TreeTokenizer` makes it: `source_tokens`,
    `source_parents` and `source_siblings`. The output is `[batch, nodes, d_model]`, with a Keras
    mask that hides padding. Without the last three arguments, this is the paper's encoder.

    Args:
        vocabulary_size: `len(vocabulary)`.
        first_parent_id: `vocabulary.first_parent_id`. Lower ids are leaves.
        num_layers: The number of layers.
        d_model: The width of the states.
        d_ff: The width of each tree convolution's inner layer.
        num_heads: The number of attention heads.
        dropout: The rate on each sublayer's output.
        attention_dropout: The rate on attention weights.
        ff_dropout: The rate on each tree convolution's inner layer.
        word_dropout: The rate at which whole embeddings are dropped.
        norm_first: Normalise before each sublayer, and once at the end.
        tree_heads: Bias three heads by the tree's shape.
        extra_width: If not 0, the input also has `source_states`: so many floats for each node,
            from another encoder, which are projected and added to the embeddings.
        namesakes: Between the layers, link the leaves that have the same label.
    """

    def __init__(
        self,
        vocabulary_size: int,
        first_parent_id: int,
        num_layers: int,
        d_model: int,
        d_ff: int,
        num_heads: int,
        dropout: float = 0.0,
        attention_dropout: float = 0.0,
        ff_dropout: float = 0.0,
        word_dropout: float = 0.0,
        norm_first: bool = False,
        tree_heads: bool = False,
        extra_width: int = 0,
        namesakes: bool = False,
        **kwargs: Any,
    ) -> None:
        sizes = vocabulary_size, first_parent_id, num_layers, d_model, d_ff, num_heads
        rates = dropout, attention_dropout, ff_dropout, word_dropout
        super().__init__(*sizes, *rates, norm_first, **kwargs)
        if tree_heads and num_heads < NUM_TREE_HEADS:
            raise ValueError(f"tree_heads needs {NUM_TREE_HEADS} heads, but num_heads={num_heads}")
        self.tree_heads, self.extra_width, self.namesakes = tree_heads, extra_width, namesakes
        policy = self.dtype_policy
        if extra_width:
            self.extra_dropout = Dropout(dropout, dtype=policy)
            self.extra_input = Projection(d_model, dtype=policy, name="extra_input")
        if namesakes:
            self.links = [
                NamesakeLinks(d_model, dtype=policy, name=f"links_{i}")
                for i in range(num_layers - 1)
            ]

    def build(self, input_shape: Any = None) -> None:
        super().build(input_shape)
        if self.extra_width:
            build_all([self.extra_input], self.extra_width)
        if self.namesakes:
            build_all(self.links, self.d_model)

    def _attention_bias(self, tokens: Tensor, parents: Tensor) -> Tensor:
        bias = super()._attention_bias(tokens, parents)
        if self.tree_heads:
            bias = bias + tree_head_bias(parents, self.is_leaf(tokens), self.num_heads)
        return bias

    def _embeddings(
        self, tokens: Tensor, inputs: Mapping[str, Tensor], training: bool | None
    ) -> Tensor:
        states = super()._embeddings(tokens, inputs, training)
        if self.extra_width:
            extra = ops.cast(inputs[STATES_KEY], self.compute_dtype)
            states = states + self.extra_input(self.extra_dropout(extra, training=training))
        return states

    def _stack(self, tokens: Tensor) -> Sequence[Callable[..., Tensor]]:
        if not self.namesakes:
            return self.blocks
        linked = find_namesakes(tokens, self.is_leaf(tokens))

        def after(links: NamesakeLinks, layer: Callable[..., Tensor]) -> Callable[..., Tensor]:
            return lambda states, *others, **named: layer(links(states, *linked), *others, **named)

        return [self.blocks[0], *map(after, self.links, self.blocks[1:])]

    def get_config(self) -> dict[str, Any]:
        names = "tree_heads", "extra_width", "namesakes"
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
