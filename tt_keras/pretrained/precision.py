"""Chooses the type of the matrix products on a processor. No TensorFlow."""

import os

from tt_keras.config import ModelConfig
from tt_keras.errors import InputError
from tt_keras.system import parallel

VARIABLE = "TT_KERAS_PRECISION"
_CHOICES = ("float32", "bfloat16")
_INSTRUCTIONS = frozenset(["amx_bf16", "avx512_bf16"])
# Narrower products do not repay the conversion of their inputs.
_MIN_WIDTH = 256


def for_search(model: ModelConfig) -> str:
    """Returns the type for a model's pretrained encoder."""
    if not model.pretrained:
        return "float32"
    return on_this_processor(is_wide=model.pretrained_width >= _MIN_WIDTH)


def on_this_processor(is_wide: bool) -> str:
    """Returns `bfloat16` for wide products if it has instructions for that, or `VARIABLE`."""
    if chosen := os.environ.get(VARIABLE):
        if chosen not in _CHOICES:
            raise InputError(f"{VARIABLE}={chosen}: expected {' or '.join(_CHOICES)}")
        return chosen
    # Only oneDNN uses those instructions.
    pays = is_wide and os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0"
    return "bfloat16" if pays and _INSTRUCTIONS & parallel.processor_flags() else "float32"
