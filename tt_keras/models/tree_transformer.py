"""The paper's model with our extensions, each of which is an option."""

from collections.abc import Mapping
from typing import Any

import keras
from keras import ops

from tt_keras.config import ModelConfig
from tt_keras.data.features import STATES_KEY, TARGET_KEYS
from tt_keras.layers import incremental
from tt_keras.layers.base import Tensor, serializable
from tt_keras.layers.extensions.copy_head import CopyHead
from tt_keras.layers.extensions.encoder import TreeEncoder
from tt_keras.layers.incremental import DecoderCache, ProjectedMemory
from tt_keras.layers.paper import PaperModel, token_logits
from tt_keras.layers.source import Source
from tt_keras.models.base import Transducer
from tt_keras.pretrained.part import PretrainedPart
from tt_keras.trees import Vocabulary


class _FirstLayers(keras.Model):
    """Takes some layers just before `PaperModel` makes its own. On torch, none can come sooner."""

    def __init__(self, first_layers: Mapping[str, Any], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for attribute, layers in first_layers.items():
            setattr(self, attribute, layers)


@serializable
class TreeTransformer(Transducer, PaperModel, _FirstLayers):
    """Maps a source tree, and the steps so far, to log-probabilities of each next action.

    With the default options, this is the paper's model. The input is a dict of `[batch, length]`
    integers, as `tt_keras.make_dataset` gives it. The output is `[batch, steps, actions]` in
    float32, with actions numbered as in `Vocabulary`, and a Keras mask that hides padded steps.

    Args:
        vocabulary: The labels that the model knows.
        num_layers: The encoder's layers.
        num_decoder_layers: The decoder's layers, or 0 for as many as the encoder has.
        d_model: The width of the states.
        d_ff: The width of each tree convolution's inner layer.
        num_heads: The number of attention heads.
        dropout: The rate on each sublayer's output.
        attention_dropout: The rate on attention weights.
        ff_dropout: The rate on each tree convolution's inner layer.
        source_word_dropout: The rate at which whole source embeddings are dropped.
        target_word_dropout: The same for the target.
        norm_first: Normalise before each sublayer, which allows a higher learning rate.
        copy_actions: Let the decoder copy and open source nodes.
        tree_heads: Bias three of the encoder's heads by the tree's shape.
        settings: Sections of a config besides `model`, such as `{"decoding": {"beam_size": 4}}`.
        pretrained: An encoder's name on Hugging Face, or its folder. It reads the leaves as a
            sentence, on the TensorFlow backend. An input with `source_states` takes its place.
        pretrained_layers: How many of its layers to use, or 0 for all.
        pretrained_width: The width of its states.
        adapted_layers: How many of the last of those layers get adapters, which are our weights.
        adapter_rank: The inner width of an adapter.
        namesakes: Link the source's leaves that have the same label, such as a variable's uses.
        locator: With `copy_actions`: let one node's odds of an edit open the whole path to it.
        update_rank: If not 0, each kernel of the adapted layers also gets an update of this rank.

    Attributes:
        encoder: The `TreeEncoder`, which can be used by itself.
        adapters: With `pretrained`, two for each adapted layer.
    """

    ARCHITECTURE = "tree_transformer"
    _pretrained: PretrainedPart | None = None
    _copy_head: CopyHead | None = None

    def __init__(
        self,
        vocabulary: Vocabulary,
        num_layers: int = 6,
        num_decoder_layers: int = 0,
        d_model: int = 512,
        d_ff: int = 2048,
        num_heads: int = 8,
        dropout: float = 0.3,
        attention_dropout: float = 0.1,
        ff_dropout: float = 0.3,
        source_word_dropout: float = 0.2,
        target_word_dropout: float = 0.1,
        norm_first: bool = False,
        copy_actions: bool = False,
        tree_heads: bool = False,
        settings: Mapping[str, Any] | None = None,
        pretrained: str = "",
        pretrained_layers: int = 0,
        pretrained_width: int = 768,
        adapted_layers: int = 0,
        adapter_rank: int = 64,
        namesakes: bool = False,
        locator: bool = False,
        update_rank: int = 0,
        **kwargs: Any,
    ) -> None:
        if locator and not copy_actions:
            raise ValueError("locator needs copy_actions=True")
        options = ModelConfig(
            num_layers=num_layers,
            num_decoder_layers=num_decoder_layers,
            d_model=d_model,
            d_ff=d_ff,
            num_heads=num_heads,
            dropout=dropout,
            attention_dropout=attention_dropout,
            ff_dropout=ff_dropout,
            source_word_dropout=source_word_dropout,
            target_word_dropout=target_word_dropout,
            norm_first=norm_first,
            copy_actions=copy_actions,
            tree_heads=tree_heads,
            pretrained=pretrained,
            pretrained_layers=pretrained_layers,
            pretrained_width=pretrained_width,
            adapted_layers=adapted_layers,
            adapter_rank=adapter_rank,
            namesakes=namesakes,
            locator=locator,
            update_rank=update_rank,
        )
        # A `.keras` file finds each weight by these attributes, and an optimiser's state by their
        # order: the encoder, the adapters, the decoder, and the copy head.
        policy = keras.dtype_policies.get(kwargs.get("dtype"))
        first: dict[str, Any] = {"encoder": self._make_encoder(vocabulary, options, policy)}
        if part := PretrainedPart(options, vocabulary, policy) if pretrained else None:
            first |= {"adapters": part.adapters, "kernel_updates": part.updates}
        for_paper_model = first["encoder"], options
        super().__init__(
            vocabulary, options, settings, *for_paper_model, first_layers=first, **kwargs
        )
        self._pretrained = part
        if copy_actions:
            self._copy_head = head = CopyHead(self.encoder, locator)
            self.pointer, self.copied_input = head.pointer, head.copied_input
            self.cursor_input, self.locator = head.cursor_input, head.locator
        # XLA cannot compile the string ops that split a pretrained encoder's words. On the other
        # backends, its states come with the input.
        self.supports_jit = not pretrained or keras.backend.backend() != "tensorflow"

    @staticmethod
    def _make_encoder(
        vocabulary: Vocabulary, options: ModelConfig, policy: keras.DTypePolicy
    ) -> keras.layers.Layer:
        return TreeEncoder(
            len(vocabulary),
            vocabulary.first_parent_id,
            options.num_layers,
            **options.layer_arguments(),
            word_dropout=options.source_word_dropout,
            tree_heads=options.tree_heads,
            extra_width=options.pretrained_width if options.pretrained else 0,
            namesakes=options.namesakes,
            dtype=policy,
            name="encoder",
        )

    def build(self, input_shape: Any = None) -> None:
        if self.encoder.built:
            return
        self.encoder.build()
        if self._pretrained:
            self._pretrained.build()
        super().build()
        if head := self._copy_head:
            head.build(self.add_weight)
            self.missing_cursor, self.copy_kinds = head.missing_cursor, head.copy_kinds

    def call(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Tensor:
        """Scores every step of the target at once, each given the steps before it."""
        head = self._copy_head
        if not head:
            return super().call(self._with_pretrained_states(inputs), training)
        if "target_cursors" not in inputs:
            raise ValueError("this model copies, so its data must be made with copy_actions=True")
        source = self.encode(inputs, training)
        actions, parents, siblings, cursors = (ops.cast(inputs[x], "int32") for x in TARGET_KEYS)
        states = self.target_dropout(head.embed(actions, source), training=training)
        states = self.decoder_input(states, parents, siblings, training=training)
        states = self.input_dropout(states + head.at_cursors(source, cursors), training=training)
        for layer in self.decoder_layers:
            states = layer(states, parents, siblings, source.memory, source.bias, training=training)
        return head.log_probabilities(
            self.decoder_norm(states), source, cursors, self.token_table()
        )

    def encode(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Source:
        source = super().encode(self._with_pretrained_states(inputs), training)
        return self._copy_head.prepared(source) if self._copy_head else source

    def _with_pretrained_states(self, inputs: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        if not self._pretrained:
            return inputs
        return {**inputs, STATES_KEY: self._pretrained.states(inputs)}

    def load_pretrained(self, options: ModelConfig | None = None, dtype: str = "") -> Any:
        return self._pretrained.load(options, dtype) if self._pretrained else None

    # The search (section 5.2) calls these four. `decoding.interface.Steps` explains them.

    def embed_actions(self, source: Source, actions: Tensor) -> Tensor:
        head = self._copy_head
        return head.embed(actions, source) if head else self.encoder.embed(actions)

    def project_memory(self, source: Source) -> ProjectedMemory:
        return incremental.project_memory(self.decoder_layers, source.memory)

    def empty_cache(self, hypotheses: Tensor) -> DecoderCache:
        embeddings = ops.zeros((hypotheses, 0, self.d_model), self.compute_dtype)
        return DecoderCache(embeddings, incremental.empty_caches(self.decoder_layers, hypotheses))

    def step(
        self,
        source: Source,
        projected_memory: ProjectedMemory,
        parents: Tensor,
        siblings: Tensor,
        cursors: Tensor,
        cache: DecoderCache,
        table: Tensor,
    ) -> tuple[Tensor, DecoderCache]:
        head, layers = self._copy_head, self.decoder_layers
        states = self.decoder_input(cache.embeddings, *incremental.one_per_row(parents, siblings))
        states = ops.reshape(states, (*ops.shape(parents), self.d_model))
        if head:
            states = states + head.at_cursors(source, cursors)
        states, caches = incremental.step(
            layers, states, parents, siblings, projected_memory, source.bias, cache.layers
        )
        states, cache = self.decoder_norm(states), cache._replace(layers=caches)
        if head:
            return head.log_probabilities(states, source, cursors, table), cache
        return ops.log_softmax(token_logits(states, table)), cache
