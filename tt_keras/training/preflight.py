"""Checks, before any training, that a config, its data and a model folder fit together."""

import dataclasses
import math
import pathlib
from collections.abc import Sequence

from tt_keras.config import Config
from tt_keras.data.folder import DataFolder
from tt_keras.errors import InputError
from tt_keras.store.model_folder import MANIFEST, ModelFolder
from tt_keras.training import fine_tuning


def model_folder(
    config: Config,
    sources: Sequence[tuple[DataFolder, float]],
    path: pathlib.Path,
    init_from: ModelFolder | None,
) -> ModelFolder:
    """Describes the model that a run will write."""
    first = sources[0][0]
    if config.model.fused:
        raise InputError("a fused model cannot be trained. Train its corrector, and run tt-fuse.")
    if config.training.needs_init and not init_from and not (path / MANIFEST).exists():
        raise InputError("this config starts from a pre-trained model. Name it as --init_from.")
    if config.training.init_share and not init_from:
        raise InputError("training.init_share needs --init_from, and so does resuming with it.")
    for data, weight in sources:
        if not 0 < weight < math.inf:
            raise InputError(f"{data.path}: its weight must be above 0, not {weight}")
        if data.vocabulary.fingerprint != first.vocabulary.fingerprint:
            raise InputError(
                f"{data.path}: has another vocabulary than {first.path}. Run tt-prepare with "
                f"--vocabulary={first.path}."
            )
        if not data.shards("train"):
            raise InputError(f"{data.path}: holds no training pairs")
        if config.training.edit_weight != 1 and not data.aligned:
            raise InputError(
                f"{data.path}: training.edit_weight needs data prepared with data.align=true"
            )
    if config.training.patience and not first.shards("valid"):
        raise InputError(f"{first.path}: training.patience needs a validation split")
    if config.model.pretrained and (local := pathlib.Path(config.model.pretrained)).is_dir():
        config = config.updated({"model": {"pretrained": local.absolute()}})
    language = {"front_end": first.front_end, "any_change": False, **first.language}
    if init_from:
        fine_tuning.check_vocabulary(init_from, first.vocabulary)
        config = fine_tuning.with_parts_of(init_from.config, config)
        start = fine_tuning.with_adapters(init_from, config)
        _check_shape(
            dataclasses.replace(start, config=fine_tuning.with_parts_of(config, start.config)),
            config,
            "Leave out --config to use the model's own.",
        )
        base = init_from.config
        if first.front_end == "none":
            language = {"front_end": base.data.front_end, **base.data.language()}
        # A demand for evidence would refuse the new kinds of edit that fine-tuning is to teach.
        if base.decoding.evidence:
            config = config.updated({"decoding": {"evidence": False}})
        if base.decoding.is_calibrated and not config.training.calibration_examples:
            count = base.training.calibration_examples
            config = config.updated({"training": {"calibration_examples": count}})
    # A calibration holds only for the weights that it was fitted to.
    fresh = {"calibration_slope": 1, "calibration_offset": 0}
    return ModelFolder(
        path, config.updated({"data": language, "decoding": fresh}), first.vocabulary
    )


def check_resumable(folder: ModelFolder, has_checkpoint: bool) -> None:
    """Refuses to overwrite a model, or to resume one as something else."""
    if not has_checkpoint:
        if folder.weights.exists():
            raise InputError(
                f"{folder.path}: holds a model but no checkpoint. Name a new folder, and this one "
                "as --init_from to fine-tune it."
            )
        return
    stored = ModelFolder.read(folder.path)
    if stored.vocabulary.fingerprint != folder.vocabulary.fingerprint:
        raise InputError(
            f"{folder.path}: trained with another vocabulary. Name a new folder, or prepare the "
            f"data with --vocabulary={folder.path}."
        )
    if (old := stored.config.model.architecture) != folder.config.model.architecture:
        raise InputError(
            f"{folder.path}: trained with model.architecture={old}. Name a new folder."
        )
    _check_shape(stored, folder.config, "Name a new folder.")


def _check_shape(trained: ModelFolder, config: Config, advice: str) -> None:
    for key, old in trained.config.shape_differences(config).items():
        raise InputError(f"{trained.path}: trained with {key}={old}. {advice}")
