"""A corrector and its language model, whose scores add up at each step: the paper's +Mon-Ens."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import keras
from keras import ops

from tt_keras.config import Config, DecodingConfig
from tt_keras.decoding.interface import Steps
from tt_keras.layers.base import Tensor, serializable
from tt_keras.layers.source import Source
from tt_keras.models.base import Transducer
from tt_keras.models.baselines import SequenceTransformer
from tt_keras.models.language_model import SequenceLanguageModel, TreeLanguageModel
from tt_keras.models.tree_transformer import TreeTransformer
from tt_keras.trees import Vocabulary

_MEMBERS: dict[str, tuple[type[Transducer], type[Transducer]]] = {
    "tree_transformer": (TreeTransformer, TreeLanguageModel),
    "transformer": (SequenceTransformer, SequenceLanguageModel),
}


@serializable
class Ensemble(Transducer):
    """Scores a step as `log P(y | x) + decoding.lm_weight * log P_lm(y)`. `tt-fuse` makes one.

    Args:
        vocabulary: The vocabulary of both.
        settings: All sections of the corrector's config. The language model has the same sizes.
    """

    def __init__(self, vocabulary: Vocabulary, settings: Mapping[str, Any], **kwargs: Any) -> None:
        config = Config().updated(settings)
        super().__init__(vocabulary, config.model, settings, **kwargs)
        self.settings, arguments = config, self.arguments_from(config)
        self.corrector, self.language_model = (
            kind(vocabulary, **arguments, dtype=self.dtype_policy, name=name)
            for kind, name in zip(
                _MEMBERS[config.model.architecture], ("corrector", "language_model"), strict=True
            )
        )

    @classmethod
    def from_settings(cls, config: Config, vocabulary: Vocabulary, **kwargs: Any) -> Self:
        model = cls(vocabulary, config.to_dict(), **kwargs)
        model.build()
        return model

    def build(self, input_shape: Any = None) -> None:
        self.corrector.build()
        self.language_model.build()

    def call(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Tensor:
        weight = self.settings.decoding.lm_weight
        return self.corrector(inputs, training=training) + weight * self.language_model(
            inputs, training=training
        )

    def encode(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Source:
        return self.corrector.encode(inputs, training)

    def for_search(self, config: DecodingConfig) -> Steps:
        if not config.lm_weight:
            return self.corrector
        sizes = self.vocabulary_size, self.first_parent_id
        return _Steps(self.corrector, self.language_model, config.lm_weight, *sizes)

    def get_config(self) -> dict[str, Any]:
        own = {"vocabulary": self.vocabulary.get_config(), "settings": self.settings.to_stored()}
        return {**keras.layers.Layer.get_config(self), **own}


class _Caches(NamedTuple):
    corrector: Any
    language_model: Any

    def with_actions(self, embedded: Tensor) -> "_Caches":
        halves = ops.split(embedded, 2, axis=-1)
        return _Caches(*(cache.with_actions(x) for cache, x in zip(self, halves, strict=True)))


class _Steps(NamedTuple):
    """Both models as one `Steps`."""

    corrector: Transducer
    language_model: Transducer
    weight: float
    vocabulary_size: int
    first_parent_id: int
    copy_actions: bool = False

    def project_memory(self, source: Source) -> Any:
        return self.corrector.project_memory(source)

    def token_table(self) -> Any:
        return [model.token_table() for model in self[:2]]

    def empty_cache(self, hypotheses: Tensor) -> _Caches:
        return _Caches(*(model.empty_cache(hypotheses) for model in self[:2]))

    def embed_actions(self, source: Source, actions: Tensor) -> Tensor:
        return ops.concatenate([model.embed_actions(source, actions) for model in self[:2]], -1)

    def step(
        self,
        source: Source,
        memory: Any,
        parents: Tensor,
        siblings: Tensor,
        cursors: Tensor,
        caches: _Caches,
        tables: Any,
    ) -> tuple[Tensor, _Caches]:
        relatives, no_memory = (
            (parents, siblings, cursors),
            self.language_model.project_memory(source),
        )
        scores, own = self.corrector.step(source, memory, *relatives, caches.corrector, tables[0])
        fluency, other = self.language_model.step(
            source, no_memory, *relatives, caches.language_model, tables[1]
        )
        return scores + self.weight * fluency, _Caches(own, other)
