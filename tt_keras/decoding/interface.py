"""What the search needs of a model. The models' `generate` runs it, so it cannot import them."""

from collections.abc import Mapping
from typing import Any, Protocol

from tt_keras.config import Config, DecodingConfig, ModelConfig
from tt_keras.layers.base import Tensor
from tt_keras.layers.source import Source
from tt_keras.trees import Vocabulary


class Cache(Protocol):
    """A decoder's past: a nest of tensors, each with `batch * beams` as its first dimension."""

    def with_actions(self, embedded: Tensor) -> "Cache":
        """Adds a step's actions, as `[batch, beams, d_model]` from `embed_actions`."""
        ...


class Steps(Protocol):
    """A decoder that can be run one step at a time."""

    @property
    def vocabulary_size(self) -> int:
        """Actions from this one on point at the source."""
        ...

    @property
    def first_parent_id(self) -> int:
        """Tokens from this one on start a sibling set."""
        ...

    @property
    def copy_actions(self) -> bool:
        """Whether there are actions that point at the source."""
        ...

    def project_memory(self, source: Source) -> Any:
        """Does the part of `step` that depends on the source alone."""
        ...

    def token_table(self) -> Any:
        """Does the part of `step` that depends on the weights alone."""
        ...

    def empty_cache(self, hypotheses: Tensor) -> Cache:
        """Returns the cache of `batch * beams` hypotheses before their first step."""
        ...

    def step(
        self,
        source: Source,
        projected_memory: Any,
        parents: Tensor,
        siblings: Tensor,
        cursors: Tensor,
        cache: Any,
        table: Any,
        /,
    ) -> tuple[Tensor, Cache]:
        """Scores the next action of `[batch, beams]` hypotheses.

        Returns:
            Log-probabilities, `[batch, beams, actions]`, and the grown cache, which still lacks
            the chosen actions: see `Cache.with_actions`.
        """
        ...

    def embed_actions(self, source: Source, actions: Tensor) -> Tensor:
        """Embeds `[batch, count]` actions."""
        ...


class Searchable(Protocol):
    """A model. `models.Transducer` explains each member."""

    settings: Config
    vocabulary: Vocabulary
    d_model: int

    def encode(self, inputs: Mapping[str, Tensor], training: bool | None = None) -> Source: ...

    def for_search(self, config: DecodingConfig) -> Steps: ...

    def load_pretrained(self, options: ModelConfig | None = None) -> Any: ...
