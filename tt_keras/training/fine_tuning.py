"""Starts a run from a trained model's weights."""

import dataclasses
from collections.abc import Mapping

import numpy as np

from tt_keras.config import Config
from tt_keras.errors import InputError
from tt_keras.store import weights
from tt_keras.store.model_folder import ModelFolder
from tt_keras.trees import Vocabulary

_EMBEDDING = "encoder/embedding/embeddings"


def check_vocabulary(base: ModelFolder, vocabulary: Vocabulary) -> None:
    """Refuses a vocabulary that lacks some of the model's labels."""
    old = base.vocabulary
    if not (
        set(old.leaves) <= set(vocabulary.leaves) and set(old.parents) <= set(vocabulary.parents)
    ):
        raise InputError(
            f"{base.path}: the data was prepared with another vocabulary. Run tt-prepare with "
            f"--vocabulary={base.path}, and with --grow_vocabulary to add the data's own labels."
        )


def with_adapters(base: ModelFolder, config: Config) -> ModelFolder:
    """A model without adapters can take the config's, because fresh ones change nothing."""
    if base.config.model.adapted_layers:
        return base
    wanted = {key: getattr(config.model, key) for key in ("adapted_layers", "adapter_rank")}
    return dataclasses.replace(base, config=base.config.updated({"model": wanted}))


def with_parts_of(other: Config, config: Config) -> Config:
    """Adds another config's optional parts: fine-tuning can add these, and never drops them.

    More of the pretrained encoder's layers are such a part, if both have adapters in all of theirs.
    """
    parts: dict[str, int] = {x: True for x in ("namesakes", "locator") if getattr(other.model, x)}
    depths = [(x.model.pretrained_layers, x.model.adapted_layers) for x in (other, config)]
    if all(layers == adapted > 0 for layers, adapted in depths):
        parts["pretrained_layers"], parts["adapted_layers"] = max(depths)
    rank = config.model.update_rank or other.model.update_rank
    return config.updated({"model": {**parts, "update_rank": rank}})


def initial_weights(
    base: ModelFolder, vocabulary: Vocabulary, fresh: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Returns the model's weights, with each label's embedding at its new id.

    A new label keeps its `fresh` embedding, around the mean of the old ones: output scores come
    from the same table, and so it starts out about as unlikely as any other label. What a language
    model lacks, the encoder and the attention to it, stays fresh too.
    """
    arrays = weights.read_arrays(base.weights)
    old = arrays[_EMBEDDING].astype(np.float32)
    table = 0.1 * fresh[_EMBEDDING] + old.mean(axis=0)
    table[_new_ids(base, vocabulary, len(old))] = old
    return {**fresh, **arrays, _EMBEDDING: table}


def blended(
    base: ModelFolder, vocabulary: Vocabulary, tuned: Mapping[str, np.ndarray], share: float
) -> dict[str, np.ndarray]:
    """Moves fine-tuned weights a share of the way back. What the base lacks stays as it is."""
    arrays = weights.read_arrays(base.weights)
    result = {name: x.copy() for name, x in tuned.items()}
    for name in arrays.keys() & result.keys():
        rows = _new_ids(base, vocabulary, len(arrays[name])) if name == _EMBEDDING else ...
        result[name][rows] += share * (arrays[name] - result[name][rows])
    return result


def _new_ids(base: ModelFolder, vocabulary: Vocabulary, count: int) -> list[int]:
    return [0] + [vocabulary.action_id(base.vocabulary.action(i)) for i in range(1, count)]
