"""The Tree-Transformer as the paper has it (section 3).

It is a Transformer with a tree convolution in the place of each feed-forward sublayer. Read this
file first, and then `encoder`, `decoder` and `tree_convolution` in `layers`.

The paper has no use for `cursors`, which only pass through to the head. With its own head,
`informed` changes nothing.
"""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from keras import ops

from tt_keras.config import ModelConfig
from tt_keras.data.features import TARGET_KEYS
from tt_keras.layers.base import Tensor
from tt_keras.layers.decoder import DecoderCache, DecoderStack, TreeDecoderLayer
from tt_keras.layers.encoder import EncoderStack
from tt_keras.layers.source import Source
from tt_keras.layers.token_head import TokenHead
from tt_keras.models.base import Transducer
from tt_keras.trees import Vocabulary


class PaperModel(Transducer):
    """An encoder, a decoder, and one embedding table for both and for the output.

    Programs use its subclass `TreeTransformer`, which can be saved and can be extended. This class
    takes the arguments of `Transducer`.
    """

    ARCHITECTURE = "tree_transformer"
    _DECODER_LAYER = TreeDecoderLayer

    def __init__(
        self,
        vocabulary: Vocabulary,
        options: ModelConfig,
        settings: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocabulary, options, settings, **kwargs)
        self._add_encoder(options)
        self._stack = self._adopt(DecoderStack(options, self.dtype_policy, self._DECODER_LAYER))
        self._head = self._adopt(self._make_head(options))

    def _add_encoder(self, options: ModelConfig) -> None:
        self.encoder = EncoderStack(**self._encoder_arguments(options))

    def _encoder_arguments(self, options: ModelConfig) -> dict[str, Any]:
        return {
            "vocabulary_size": self.vocabulary_size,
            "first_parent_id": self.first_parent_id,
            "num_layers": options.num_layers,
            "word_dropout": options.source_word_dropout,
            **options.layer_arguments(),
            "dtype": self.dtype_policy,
            "name": "encoder",
        }

    def _make_head(self, options: ModelConfig) -> TokenHead:
        return TokenHead(self.encoder, self.token_logits)

    def build(self, input_shape: Any = None) -> None:
        if not self.encoder.built:
            self.encoder.build()
            self._build_parts()

    def call(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Tensor:
        """Scores every step of the target at once, each given the steps before it."""
        source = self.encode(inputs, training)
        actions, parents, siblings, cursors = (
            ops.cast(inputs[key], "int32") if key in inputs else None for key in TARGET_KEYS
        )
        informed = functools.partial(self._head.informed, source=source, cursors=cursors)
        embeddings = self.embed_actions(source, actions)
        states = self._stack(embeddings, parents, siblings, source, informed, training)
        return self._head.log_probabilities(states, source, cursors)

    # The search (section 5.2) calls these four. `decoding.interface.Steps` explains them.

    def embed_actions(self, source: Source, actions: Tensor) -> Tensor:
        return self._head.embed(actions, source)

    def project_memory(self, source: Source) -> list[tuple[Tensor, Tensor]]:
        return [layer.project_memory(source.memory) for layer in self._stack.layers]

    def empty_cache(self, hypotheses: Tensor) -> DecoderCache:
        caches = tuple(layer.empty_cache(hypotheses) for layer in self._stack.layers)
        return DecoderCache(caches[0].history, caches)

    def step(
        self,
        source: Source,
        projected_memory: Sequence[tuple[Tensor, Tensor]],
        parents: Tensor,
        siblings: Tensor,
        cursors: Tensor,
        cache: DecoderCache,
    ) -> tuple[Tensor, DecoderCache]:
        informed = functools.partial(self._head.informed, source=source, cursors=cursors)
        states, cache = self._stack.step(
            cache, parents, siblings, source, informed, projected_memory
        )
        return self._head.log_probabilities(states, source, cursors), cache
