"""Settles `training.precision: auto` for a run. No TensorFlow."""

import pathlib

from tt_keras.config import Config
from tt_keras.pretrained import precision
from tt_keras.store.model_folder import ModelFolder
from tt_keras.training.checkpoints import Checkpoints

BFLOAT16 = "mixed_bfloat16"
# Narrower products do not repay the conversion of their inputs.
_MIN_WIDTH = 128


def settled(config: Config, model_dir: pathlib.Path | None, on_cpu: bool = True) -> Config:
    """Replaces `auto` with the precision of the folder's own run, or else with the fastest.

    Args:
        config: The settings.
        model_dir: Where the run is kept, if anywhere.
        on_cpu: Whether all replicas are on this machine's processor.
    """
    if config.training.precision != "auto":
        return config
    if model_dir and Checkpoints(model_dir).steps():
        chosen = ModelFolder.read(model_dir).config.training.precision
    else:
        pays = precision.on_this_processor(is_wide=config.model.d_model >= _MIN_WIDTH)
        chosen = BFLOAT16 if on_cpu and pays == "bfloat16" else "float32"
    return config.updated({"training": {"precision": chosen}})
