"""The Tree-Transformer of the paper's section 3, from the tree convolution to the whole model.

It is a Transformer with a tree convolution in the place of each feed-forward sublayer. A tree is
its nodes in depth-first order, each with the positions of its parent and its left sibling.

`Projection`, `Normalization` and `Dropout` compute what Keras's `Dense`, `LayerNormalization` and
`Dropout` do. Stored files find weights by the layers' names and attributes, so keep both.
"""

from collections.abc import Mapping
from typing import Any

import keras
from keras import ops

from tt_keras.config import ModelConfig
from tt_keras.layers.base import (
    Normalization,
    Projection,
    Shape,
    Tensor,
    build_all,
    final_norm,
    gather_nodes,
    mask_to_bias,
    serializable,
    with_mask,
    without_mask,
)
from tt_keras.layers.dropout import Dropout
from tt_keras.trees import NO_NODE
from tt_keras.trees.vocabulary import PAD_ID


def gather_relatives(states: Tensor, index: Tensor, missing: Tensor) -> Tensor:
    """Looks up several relatives of each node in one gather, and puts them side by side.

    Args:
        states: `[batch, nodes, width]`.
        index: `[batch, count, relatives]`, positions in `states`, or `NO_NODE`.
        missing: `[relatives, width]`, the stand-in for each kind of absent relative.

    Returns:
        `[batch, count, relatives * width]`.
    """
    relatives, width = missing.shape
    batch, count = ops.shape(index)[:2]
    stand_ins = ops.broadcast_to(ops.cast(missing, states.dtype), (batch, relatives, width))
    rows = ops.where(index == NO_NODE, ops.arange(relatives, dtype="int32"), index + relatives)
    table = ops.concatenate([stand_ins, states], axis=1)
    found = gather_nodes(table, ops.reshape(rows, (batch, count * relatives)))
    return ops.reshape(found, (batch, count, relatives * width))


@serializable
class TreeConvolution(keras.layers.Layer):
    """Computes `relu(x_t W_t + x_p W_p + x_s W_s + b) W_2 + b_2` for every node.

    `x_p` is the parent's state and `x_s` the left sibling's. Where a node has none, a learned
    vector stands in.

    Examples:
        >>> states = keras.random.normal((1, 3, 8))  # The tree (a b c).
        >>> parents, siblings = ops.array([[-1, 0, 0]]), ops.array([[-1, -1, 1]])
        >>> tuple(TreeConvolution(d_model=8, d_ff=16)(states, parents, siblings).shape)
        (1, 3, 8)

    Args:
        d_model: The width of the output.
        d_ff: The width of the inner layer.
        dropout: The rate after the non-linearity.
        use_node: False leaves out `x_t`, as the decoder's input block must.
    """

    def __init__(
        self, d_model: int, d_ff: int, dropout: float = 0.0, use_node: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.d_model, self.d_ff, self.dropout, self.use_node = d_model, d_ff, dropout, use_node
        self.supports_masking = True
        # Mixed precision must not round positions that come as floats.
        self.autocast = False
        # Its kernel is W_t, W_p and W_s, stacked.
        self.inner = Projection(d_ff, activation="relu", dtype=self.dtype_policy, name="inner")
        self.inner_dropout = Dropout(dropout, dtype=self.dtype_policy)
        self.outer = Projection(d_model, dtype=self.dtype_policy, name="outer")

    def build(self, states_shape: Shape) -> None:
        width = states_shape[-1]
        assert width is not None
        self.missing = self.add_weight(
            shape=(2, width), initializer="random_normal", name="missing"
        )
        self.inner.build((None, 3 * width if self.use_node else 2 * width))
        self.outer.build((None, self.d_ff))

    def call(
        self,
        states: Tensor,
        parents: Tensor,
        siblings: Tensor,
        history: Tensor | None = None,
        training: bool | None = None,
    ) -> Tensor:
        """Convolves a batch of trees.

        Args:
            states: `[batch, nodes, width]`.
            parents: `[batch, nodes]`, each parent's position, or -1.
            siblings: `[batch, nodes]`, each left sibling's position, or -1.
            history: The states that the positions refer to, if not `states`.
            training: Whether to apply dropout.

        Returns:
            `[batch, nodes, d_model]`.
        """
        # `fit` under a distribution strategy traces integer inputs as floats.
        index = ops.stack([ops.cast(parents, "int32"), ops.cast(siblings, "int32")], axis=-1)
        states = ops.cast(states, self.compute_dtype)
        inputs = gather_relatives(states if history is None else history, index, self.missing)
        if self.use_node:
            inputs = ops.concatenate([states, inputs], axis=-1)
        return self.outer(self.inner_dropout(self.inner(inputs), training=training))

    def compute_output_shape(self, states_shape: Shape) -> Shape:
        return (*states_shape[:-1], self.d_model)

    def get_config(self) -> dict[str, Any]:
        names = ("d_model", "d_ff", "dropout", "use_node")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


@serializable
class Attention(keras.layers.Layer):
    """Scaled dot-product attention, with a bias in the place of a mask.

    Args:
        d_model: The width of the inputs and the output.
        num_heads: The number of heads, each of width `d_model / num_heads`.
        dropout: The rate on the attention weights.
    """

    def __init__(self, d_model: int, num_heads: int, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if d_model % num_heads:
            raise ValueError(f"d_model={d_model} is not a multiple of num_heads={num_heads}")
        self.d_model, self.num_heads, self.dropout = d_model, num_heads, dropout
        self.supports_masking = True
        # In float16 a bias of `MASKED` would be infinite.
        self.autocast = False
        self.query, self.key, self.value, self.merge = (
            Projection(d_model, use_bias=False, dtype=self.dtype_policy, name=name)
            for name in ("query", "key", "value", "merge")
        )
        self.weight_dropout = Dropout(dropout, dtype=self.dtype_policy)

    def build(self, states_shape: Shape) -> None:
        for projection in (self.query, self.key, self.value, self.merge):
            projection.build((None, self.d_model))

    def call(
        self,
        states: Tensor,
        memory: Tensor | None = None,
        bias: Tensor | None = None,
        training: bool | None = None,
        states_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        mask: Tensor | None = None,
        return_attention_scores: bool = False,
    ) -> Tensor:
        """Lets `[batch, queries, d_model]` attend to `memory`, or to itself.

        `bias` is added to the logits, and broadcasts to `[batch, heads, queries, nodes]`. Keras
        fills in the masks, and masked nodes get no attention. With `return_attention_scores`, it
        also returns the weights before dropout, in that shape, as Keras's own layer does.
        """
        # Keras calls the mask `mask` when `states` is the only tensor.
        states_mask = mask if states_mask is None else states_mask
        bias = with_mask(bias, states_mask if memory is None else memory_mask)
        keys, values = self.project(states if memory is None else memory)
        outputs, scores = self._attended(states, keys, values, bias, training)
        return (outputs, scores) if return_attention_scores else outputs

    def project(self, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Returns keys and values, each `[batch, heads, nodes, d_model / heads]`."""
        return self._split_heads(self.key(memory)), self._split_heads(self.value(memory))

    def attend(
        self,
        states: Tensor,
        keys: Tensor,
        values: Tensor,
        bias: Tensor | None = None,
        training: bool | None = None,
    ) -> Tensor:
        """Like `call`, with the result of `project`."""
        return self._attended(states, keys, values, bias, training)[0]

    def _attended(
        self, states: Tensor, keys: Tensor, values: Tensor, bias: Tensor, training: bool | None
    ) -> tuple[Tensor, Tensor]:
        queries = self._split_heads(self.query(states) * (self.d_model // self.num_heads) ** -0.5)
        logits = ops.cast(ops.einsum("bhqd,bhnd->bhqn", queries, keys), "float32")
        if bias is not None:
            logits = logits + ops.cast(bias, "float32")
        # Inside a loop, TensorFlow's optimiser would lose the rank, and warn of it.
        logits = ops.reshape(logits, ops.shape(logits))
        scores = ops.cast(ops.softmax(logits), values.dtype)
        weights = self.weight_dropout(scores, training=training)
        mixed = ops.transpose(ops.einsum("bhqn,bhnd->bhqd", weights, values), (0, 2, 1, 3))
        return self.merge(ops.reshape(mixed, (*ops.shape(states)[:2], self.d_model))), scores

    def _split_heads(self, states: Tensor) -> Tensor:
        shape = (*ops.shape(states)[:2], self.num_heads, self.d_model // self.num_heads)
        return ops.transpose(ops.reshape(states, shape), (0, 2, 1, 3))

    def compute_output_shape(self, states_shape: Shape) -> Shape:
        return states_shape

    def compute_output_spec(
        self, states: Tensor, memory: Tensor = None, *_: Any, **options: Any
    ) -> Tensor:
        outputs = keras.KerasTensor(states.shape, self.compute_dtype)
        nodes = (states if memory is None else memory).shape[1]
        shape = states.shape[0], self.num_heads, states.shape[1], nodes
        scores = keras.KerasTensor(shape, self.compute_dtype)
        return (outputs, scores) if options.get("return_attention_scores") else outputs

    def get_config(self) -> dict[str, Any]:
        names = ("d_model", "num_heads", "dropout")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


class Sublayer:
    """Computes `norm(x + dropout(block(x)))`, or with `norm_first`, `x + dropout(block(norm(x)))`.

    It owns no weights: its three layers belong to the `TreeLayer` that made it.
    """

    def __init__(
        self, block: keras.layers.Layer, norm: Normalization, dropout: Dropout, norm_first: bool
    ) -> None:
        self.block, self.norm, self.dropout, self.norm_first = block, norm, dropout, norm_first

    def __call__(
        self, states: Tensor, *others: Tensor, training: bool | None, **named: Tensor
    ) -> Tensor:
        """Applies it to `[batch, nodes, d_model]`. The other arguments are the block's."""
        update = self.block(self.block_inputs(states), *others, training=training, **named)
        return self.add_and_norm(states, update, training)

    def block_inputs(self, states: Tensor) -> Tensor:
        """Does what comes before the block."""
        states = ops.cast(states, self.norm.compute_dtype)
        return self.norm(states) if self.norm_first else states

    def add_and_norm(self, states: Tensor, update: Tensor, training: bool | None = False) -> Tensor:
        """Does what comes after the block, whose output is `update`."""
        states = ops.cast(states, self.norm.compute_dtype) + self.dropout(update, training=training)
        return states if self.norm_first else self.norm(states)


class TreeLayer(keras.layers.Layer):
    """The sublayers of one layer of the encoder or the decoder: `ATTENTIONS`, and then a `BLOCK`.

    Args:
        d_model: The width of the states.
        d_ff: The width of the convolution's inner layer.
        num_heads: The number of attention heads.
        dropout: The rate on each sublayer's output, before the residual.
        attention_dropout: The rate on attention weights.
        ff_dropout: The rate on the convolution's inner layer.
        norm_first: Normalise each sublayer's input. The paper normalises after the residual.
    """

    ATTENTIONS: tuple[str, ...] = ("self_attention",)
    # The Transformer of section 6.1 has its feed-forward network here.
    BLOCK: type[keras.layers.Layer] = TreeConvolution

    def __init__(
        self,
        d_model: int,
        d_ff: int,
        num_heads: int,
        dropout: float = 0.0,
        attention_dropout: float = 0.0,
        ff_dropout: float = 0.0,
        norm_first: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.d_model, self.d_ff, self.num_heads = d_model, d_ff, num_heads
        self.dropout, self.attention_dropout = dropout, attention_dropout
        self.ff_dropout, self.norm_first = ff_dropout, norm_first
        self.supports_masking = True
        # Mixed precision must round neither a bias nor positions that come as floats.
        self.autocast = False

        policy = self.dtype_policy
        self.attentions = [
            Attention(d_model, num_heads, attention_dropout, dtype=policy, name=name)
            for name in self.ATTENTIONS
        ]
        self.convolution = self.BLOCK(d_model, d_ff, ff_dropout, dtype=policy, name="convolution")
        blocks = [*self.attentions, self.convolution]
        self.norms = [
            Normalization(epsilon=1e-5, dtype=policy, name=f"{block.name}_norm") for block in blocks
        ]
        self.residual_dropout = Dropout(dropout, dtype=policy)
        sublayers = {
            block.name: Sublayer(block, norm, self.residual_dropout, norm_first)
            for block, norm in zip(blocks, self.norms, strict=True)
        }
        self.self_attention = sublayers["self_attention"]
        self.cross_attention = sublayers.get("cross_attention")
        self.tree_convolution = sublayers["convolution"]

    def build(self, states_shape: Shape) -> None:
        build_all([*self.attentions, self.convolution, *self.norms], self.d_model)

    def compute_output_shape(self, states_shape: Shape) -> Shape:
        return states_shape

    def get_config(self) -> dict[str, Any]:
        names = "d_model d_ff num_heads dropout attention_dropout ff_dropout norm_first".split()
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


@serializable
class TreeEncoderLayer(TreeLayer):
    """Self-attention, then a tree convolution. It takes the arguments of `TreeLayer`."""

    def call(
        self,
        states: Tensor,
        parents: Tensor,
        siblings: Tensor,
        bias: Tensor | None = None,
        training: bool | None = None,
        states_mask: Tensor | None = None,
    ) -> Tensor:
        """Encodes `[batch, nodes, d_model]`. A Keras mask or a `bias` hides padding."""
        states = self.self_attention(states, bias=with_mask(bias, states_mask), training=training)
        return self.tree_convolution(states, parents, siblings, training=training)


@serializable
class TreeDecoderLayer(TreeLayer):
    """Depth-first masked self-attention, attention to the encoder, then a tree convolution.

    It takes the arguments of `TreeLayer`.
    """

    ATTENTIONS: tuple[str, ...] = ("self_attention", "cross_attention")

    def call(
        self,
        states: Tensor,
        parents: Tensor,
        siblings: Tensor,
        memory: Tensor,
        memory_bias: Tensor | None = None,
        training: bool | None = None,
        memory_mask: Tensor | None = None,
    ) -> Tensor:
        """Decodes all steps, `[batch, steps, d_model]`, at once. None sees a later one.

        A Keras mask on `memory`, or a `memory_bias`, hides the source's padding.
        """
        steps = ops.arange(ops.shape(states)[1])
        depth_first = mask_to_bias(steps[None, :] <= steps[:, None])
        states = self.self_attention(states, bias=depth_first, training=training)
        # The language model of section 6.2.1 has no source to attend to.
        if self.cross_attention:
            bias = with_mask(memory_bias, memory_mask)
            states = self.cross_attention(states, memory, bias, training=training)
        return self.tree_convolution(states, parents, siblings, training=training)


class PaperEncoder(keras.layers.Layer):
    """An embedding, the input block, and a stack of `TreeEncoderLayer`s (section 3.2).

    There is no positional encoding: the input block tells each node its parent and left sibling.

    Args:
        vocabulary_size: The number of tokens.
        options: The sizes and the rates.
    """

    def __init__(self, vocabulary_size: int, options: ModelConfig, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size, self.d_model = vocabulary_size, options.d_model
        # Under mixed precision, ids that come as floats would be rounded.
        self.autocast = False

        d_model, policy = options.d_model, self.dtype_policy
        initializer = keras.initializers.RandomNormal(stddev=d_model**-0.5)
        self.embedding = keras.layers.Embedding(
            vocabulary_size, d_model, initializer, dtype=policy, name="embedding"
        )
        self.embedding_dropout = Dropout(options.source_word_dropout, (None, None, 1), dtype=policy)
        self.input_block = TreeConvolution(
            d_model, options.d_ff, options.ff_dropout, dtype=policy, name="input"
        )
        self.input_dropout = Dropout(options.dropout, dtype=policy)
        self.blocks = [
            TreeEncoderLayer(**options.layer_arguments(), dtype=policy, name=f"layer_{i}")
            for i in range(options.num_layers)
        ]
        self.norm = final_norm(options.norm_first, policy, "norm")

    def build(self, input_shape: Any = None) -> None:
        self.embedding.build((None, None))
        build_all([self.input_block, *self.blocks, self.norm], self.d_model)

    def embed(self, tokens: Tensor) -> Tensor:
        """Returns `[batch, nodes, d_model]`, the tokens' scaled embeddings."""
        return self.embedding(tokens) * self.d_model**0.5

    def call(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Tensor:
        """Returns `[batch, nodes, d_model]` for three features of `[batch, nodes]` integers."""
        tokens = ops.cast(inputs["source_tokens"], "int32")
        parents, siblings = inputs["source_parents"], inputs["source_siblings"]
        bias = padding_bias(tokens)
        states = self.embedding_dropout(self.embed(tokens), training=training)
        states = self.input_block(states, parents, siblings, training=training)
        states = self.input_dropout(states, training=training)
        for layer in self.blocks:
            states = layer(states, parents, siblings, bias, training=training)
        return self.norm(states)


class PaperModel(keras.Model):
    """The encoder and the decoder, with one embedding table for both and for the output.

    The decoder writes a tree depth-first, and an end token after each parent's children. Its input
    block sees only a step's parent and left sibling, because the node itself is to be predicted.

    Examples:
        >>> options = ModelConfig(num_layers=1, d_model=8, d_ff=16, num_heads=2)
        >>> model = PaperModel(PaperEncoder(10, options), options)
        >>> inputs = {  # From the tree (9 2 3) to the tree (9 3), where 1 is the end token.
        ...     "source_tokens": ops.array([[9, 2, 3]]),
        ...     "source_parents": ops.array([[-1, 0, 0]]),
        ...     "source_siblings": ops.array([[-1, -1, 1]]),
        ...     "target_actions": ops.array([[9, 3, 1]]),
        ...     "target_parents": ops.array([[-1, 0, 0]]),
        ...     "target_siblings": ops.array([[-1, -1, 1]]),
        ... }
        >>> tuple(model(inputs).shape)
        (1, 3, 10)

    Args:
        encoder: It owns the embedding table.
        options: The sizes and the rates. Their defaults are the paper's Table 5.
    """

    DECODER_LAYER = TreeDecoderLayer

    def __init__(self, encoder: PaperEncoder, options: ModelConfig, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.encoder, self.d_model, self.autocast = encoder, options.d_model, False
        sizes, policy = (options.d_model, options.d_ff, options.ff_dropout), self.dtype_policy
        self.target_dropout = Dropout(options.target_word_dropout, (None, None, 1), dtype=policy)
        self.decoder_input = TreeConvolution(
            *sizes, use_node=False, dtype=policy, name="decoder_input"
        )
        self.input_dropout = Dropout(options.dropout, dtype=policy)
        self.decoder_layers = [
            self.DECODER_LAYER(**options.layer_arguments(), dtype=policy, name=f"decoder_{i}")
            for i in range(options.num_decoder_layers or options.num_layers)
        ]
        self.decoder_norm = final_norm(options.norm_first, policy, "decoder_norm")

    def build(self, input_shape: Any = None) -> None:
        if not self.encoder.built:
            self.encoder.build()
        build_all([self.decoder_input, *self.decoder_layers, self.decoder_norm], self.d_model)

    def call(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Tensor:
        """Returns `[batch, steps, vocabulary]`: log-probabilities, given the steps before each."""
        memory = without_mask(self.encoder(inputs, training=training))
        bias = padding_bias(inputs["source_tokens"])
        parents, siblings = inputs["target_parents"], inputs["target_siblings"]
        states = self.encoder.embed(ops.cast(inputs["target_actions"], "int32"))
        states = self.target_dropout(states, training=training)
        states = self.decoder_input(states, parents, siblings, training=training)
        states = self.input_dropout(states, training=training)
        for layer in self.decoder_layers:
            states = layer(states, parents, siblings, memory, bias, training=training)
        table = token_table(self.encoder.embedding)
        return ops.log_softmax(token_logits(self.decoder_norm(states), table))


def padding_bias(tokens: Tensor) -> Tensor:
    """Returns `[batch, 1, 1, nodes]`, which hides the padding in `tokens` from attention."""
    return mask_to_bias(tokens != PAD_ID)[:, None, None, :]


def token_table(embedding: keras.layers.Embedding) -> Tensor:
    """Returns the embeddings as the `[d_model, vocabulary]` kernel of the output layer."""
    return ops.transpose(ops.cast(embedding.embeddings, embedding.compute_dtype))


def token_logits(states: Tensor, table: Tensor) -> Tensor:
    """Scores every token but padding, by its embedding: `[batch, steps, vocabulary]` in float32."""
    width, size = table.shape
    logits = ops.matmul(ops.reshape(states, (-1, width)), ops.cast(table, states.dtype))
    logits = ops.reshape(logits, (*ops.shape(states)[:2], size))
    return ops.cast(logits, "float32") + mask_to_bias(ops.arange(size) != PAD_ID)
