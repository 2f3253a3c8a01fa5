"""Language models (section 6.2.1): a decoder without its attention to the encoder.

Their weights have the names of the corrector's, so `--init_from` carries them over.
"""

from collections.abc import Mapping
from typing import Any

import keras

from tt_keras.config import ModelConfig
from tt_keras.layers.base import Tensor, serializable
from tt_keras.layers.baselines.sequence import FeedForward
from tt_keras.layers.paper import TreeDecoderLayer
from tt_keras.models.baselines import SequenceTransformer, TokenEncoder
from tt_keras.models.tree_transformer import TreeTransformer
from tt_keras.trees import Vocabulary


# A `.keras` file holds the names of these two classes.
class _TreeLayer(TreeDecoderLayer):
    ATTENTIONS = ("self_attention",)


class _SequenceLayer(_TreeLayer):
    BLOCK = FeedForward


class _Embeddings(TokenEncoder):
    """Stands in for the encoder, which owns the table that the decoder shares."""

    def build(self, input_shape: Any = None) -> None:
        self.embedding.build((None, None))

    def call(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Tensor:
        return self.embed(inputs["source_tokens"])


@serializable
class TreeLanguageModel(TreeTransformer):
    """Scores a target tree. It is called like a `TreeTransformer`, and ignores the source."""

    ARCHITECTURE = "tree_language_model"
    DECODER_LAYER = _TreeLayer

    @staticmethod
    def _make_encoder(
        vocabulary: Vocabulary, options: ModelConfig, policy: keras.DTypePolicy
    ) -> keras.layers.Layer:
        if options.copy_actions or options.tree_heads:
            raise ValueError("a language model has neither copy_actions nor tree_heads")
        return _Embeddings(len(vocabulary), options, dtype=policy, name="encoder")


@serializable
class SequenceLanguageModel(SequenceTransformer):
    """The same for a `SequenceTransformer`."""

    ARCHITECTURE = "language_model"
    DECODER_LAYER = _SequenceLayer
    _ENCODER = _Embeddings
