"""A training run, from prepared data to a model folder."""

import dataclasses
import math
import pathlib
import sys

import keras
import tensorflow as tf
import tqdm

from tt_keras import files, model_folder
from tt_keras.config import Config
from tt_keras.data.batches import read_batches
from tt_keras.data.folder import DataFolder
from tt_keras.errors import InputError
from tt_keras.model_folder import ModelFolder
from tt_keras.models import weights
from tt_keras.training import devices
from tt_keras.training.trainer import Trainer

CHECKPOINT = "checkpoint.npz"


def train(
    config: Config,
    data: DataFolder,
    model_dir: files.PathLike,
    strategy: tf.distribute.Strategy | None = None,
) -> ModelFolder:
    """Trains up to `config.training.steps`, going on from the folder's checkpoint if it has one.

    This seeds Python, NumPy and Keras. Progress goes to standard error.

    Args:
        config: The settings.
        data: The prepared data.
        model_dir: Where the model and its checkpoint go.
        strategy: By default, `MirroredStrategy` on all GPUs, or on the CPU if there are none.
    """
    settings = config.training
    if settings.edit_weight != 1 and not data.aligned:
        raise InputError(
            f"{data.path}: training.edit_weight needs data prepared with data.align=true"
        )
    shards, valid_shards = data.shards("train"), data.shards("valid")
    config = config.updated({"data": {"front_end": data.front_end}})
    folder = ModelFolder(pathlib.Path(model_dir), config, data.vocabulary)
    checkpoint = folder.path / CHECKPOINT
    _check_folder(folder, checkpoint.exists())

    strategy = strategy or devices.mirrored()
    keras.utils.set_random_seed(settings.seed)
    trainer = Trainer(config, data.vocabulary, strategy)
    if checkpoint.exists():
        trainer.restore(checkpoint)
    folder.write()
    replicas, start = strategy.num_replicas_in_sync, trainer.step
    _note(f"{trainer.model.count_params():,} weights, {replicas} replica(s), from step {start}")

    budget, copy_actions = max(1, settings.batch_tokens // replicas), config.model.copy_actions
    dataset = read_batches(shards, copy_actions, budget, seed=settings.seed + start)
    batches = iter(strategy.distribute_datasets_from_function(lambda _: dataset))
    valid = read_batches(valid_shards, copy_actions, budget) if valid_shards else None
    recent: list[float] = []
    steps = range(start + 1, settings.steps + 1)
    progress = tqdm.tqdm(
        steps, "training", settings.steps, initial=start, unit="step", disable=None
    )
    for step in progress:
        recent.append(trainer.train_step(batches))
        if not math.isfinite(recent[-1]):
            raise InputError(
                f"{folder.path}: the loss at step {step} is {recent[-1]}. The last checkpoint is "
                "kept. Lower training.learning_rate_scale, or set training.clip_norm."
            )
        progress.set_postfix_str(f"loss {recent[-1]:.3f}", refresh=False)
        if step % settings.checkpoint_every == 0 or step == settings.steps:
            # The weights go first: a checkpoint at the last step then implies a finished model.
            weights.save_arrays(folder.weights, weights.named_weights(trainer.model))
            trainer.save(checkpoint)
            scores = trainer.validate(valid) if valid is not None else {}
            figures = "".join(f", valid {name} {value:.4f}" for name, value in scores.items())
            _note(f"step {step}: loss {sum(recent) / len(recent):.4f}{figures}")
            recent.clear()
    return folder


def _note(message: str) -> None:
    tqdm.tqdm.write(message, file=sys.stderr)


def _check_folder(folder: ModelFolder, has_checkpoint: bool) -> None:
    """Refuses to overwrite a model, or to resume one as something else."""
    if not has_checkpoint:
        if folder.weights.exists():
            raise InputError(f"{folder.path}: holds a model but no checkpoint. Name a new folder.")
        return
    stored = ModelFolder.read(folder.path)
    if stored.vocabulary.fingerprint != folder.vocabulary.fingerprint:
        raise InputError(
            f"{folder.path}: trained with another vocabulary. Name a new folder, or prepare the "
            f"data with --vocabulary={folder.path / model_folder.VOCABULARY}."
        )
    for key, old in dataclasses.asdict(stored.config.model).items():
        if (new := getattr(folder.config.model, key)) != old and not key.endswith("dropout"):
            raise InputError(
                f"{folder.path}: trained with model.{key}={old}, not {new}. Name a new folder."
            )
