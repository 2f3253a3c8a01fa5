"""Decodes validation examples during a run."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np

from tt_keras import models
from tt_keras.corpora.example import Example
from tt_keras.decoding import in_process
from tt_keras.frontends import registry
from tt_keras.scoring import calibration
from tt_keras.scoring.trees import TokenScores
from tt_keras.store import weights
from tt_keras.store.model_folder import ModelFolder
from tt_keras.trees.results import Decoded, Search


class Sampler:
    """Searches with a copy of the model, outside the distribution strategy."""

    def __init__(self, folder: ModelFolder) -> None:
        self._folder = folder

    def outputs(self, arrays: Mapping[str, np.ndarray], examples: Sequence[Example]) -> list[str]:
        """Returns the answer for each example, with these weights."""
        threshold = self._folder.config.decoding.min_confidence
        return [found.text for found in self._decode(arrays, examples, threshold)]

    def best_edits(
        self, arrays: Mapping[str, np.ndarray], examples: Sequence[Example]
    ) -> list[tuple[float, bool]]:
        """Returns the confidence of each edit at a low threshold, and whether the edit is right."""
        answers = zip(examples, self._decode(arrays, examples, calibration.LOWEST), strict=True)
        return [
            (found.hypotheses[0].confidence, found.text in example.targets)
            for example, found in answers
            if found.text != example.source
        ]

    def _decode(
        self, arrays: Mapping[str, np.ndarray], examples: Sequence[Example], threshold: float
    ) -> list[Decoded]:
        model, search = self._copy
        weights.assign(arrays, weights.named_weights(model))
        return search([example.source for example in examples], threshold, threshold)

    def f_score(self, arrays: Mapping[str, np.ndarray], examples: Sequence[Example]) -> float:
        """Returns MaxMatch's F0.5, with each target as an annotator."""
        tokenize = registry.tokenizer(self._folder.config.data.front_end)
        return float(
            TokenScores(examples, self.outputs(arrays, examples), tokenize).overall()["f_score"]
        )

    @functools.cached_property
    def _copy(self) -> tuple[models.Transducer, Search]:
        model = models.build(self._folder.config, self._folder.vocabulary, dtype="float32")
        return model, in_process.search_with(model)
