"""The paper's encoder with our options: tree-aware heads, namesakes, another encoder's states."""

from collections.abc import Mapping
from typing import Any

from keras import ops

from tt_keras.config import ModelConfig
from tt_keras.data.features import SOURCE_KEYS, STATES_KEY
from tt_keras.layers.base import Projection, Shape, Tensor, build_all, serializable
from tt_keras.layers.dropout import Dropout
from tt_keras.layers.extensions.namesakes import NamesakeLinks, find_namesakes
from tt_keras.layers.extensions.tree_heads import NUM_TREE_HEADS, tree_head_bias
from tt_keras.layers.paper import PaperEncoder, padding_bias
from tt_keras.layers.ragged import TakesRagged, padding_mask
from tt_keras.trees.vocabulary import PAD_ID


@serializable
class TreeEncoder(TakesRagged, PaperEncoder):
    """An embedding, the input block, and a stack of `TreeEncoderLayer`s.

    The input is a dict of `[batch, nodes]` integers, as `TreeTokenizer` makes it: `source_tokens`,
    `source_parents` and `source_siblings`, padded or ragged. The output is `[batch, nodes,
    d_model]`, with a Keras mask that hides padding. Without the last three arguments, this is the
    paper's encoder.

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
        options = ModelConfig(
            num_layers=num_layers,
            d_model=d_model,
            d_ff=d_ff,
            num_heads=num_heads,
            dropout=dropout,
            attention_dropout=attention_dropout,
            ff_dropout=ff_dropout,
            source_word_dropout=word_dropout,
            norm_first=norm_first,
        )
        super().__init__(vocabulary_size, options, **kwargs)
        if tree_heads and num_heads < NUM_TREE_HEADS:
            raise ValueError(f"tree_heads needs {NUM_TREE_HEADS} heads, but num_heads={num_heads}")
        self.first_parent_id, self.num_layers = first_parent_id, num_layers
        self.d_ff, self.num_heads, self.norm_first = d_ff, num_heads, norm_first
        self.dropout, self.attention_dropout = dropout, attention_dropout
        self.ff_dropout, self.word_dropout = ff_dropout, word_dropout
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

    def call(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Tensor:
        tokens, parents, siblings = (ops.cast(inputs[key], "int32") for key in SOURCE_KEYS)
        bias = padding_bias(tokens)
        if self.tree_heads:
            bias = bias + tree_head_bias(parents, self.is_leaf(tokens), self.num_heads)
        states = self.embedding_dropout(self.embed(tokens), training=training)
        if self.extra_width:
            extra = ops.cast(inputs[STATES_KEY], self.compute_dtype)
            states = states + self.extra_input(self.extra_dropout(extra, training=training))
        states = self.input_block(states, parents, siblings, training=training)
        states = self.input_dropout(states, training=training)
        linked = find_namesakes(tokens, self.is_leaf(tokens)) if self.namesakes else None
        for number, layer in enumerate(self.blocks):
            if linked and number > 0:
                states = self.links[number - 1](states, *linked)
            states = layer(states, parents, siblings, bias, training=training)
        return self.norm(states)

    def is_leaf(self, tokens: Tensor) -> Tensor:
        """Marks the tokens that are leaves."""
        return ops.logical_and(tokens != PAD_ID, tokens < self.first_parent_id)

    def compute_mask(self, inputs: Mapping[str, Tensor], previous_mask: Any = None) -> Tensor:
        return padding_mask(inputs["source_tokens"])

    def compute_output_shape(self, inputs_shape: Mapping[str, Shape]) -> Shape:
        return (*inputs_shape["source_tokens"], self.d_model)

    def get_config(self) -> dict[str, Any]:
        names = """vocabulary_size first_parent_id num_layers d_model d_ff num_heads dropout
            attention_dropout ff_dropout word_dropout norm_first tree_heads extra_width
            namesakes""".split()
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
