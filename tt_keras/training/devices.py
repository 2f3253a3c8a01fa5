"""Chooses the devices to train on."""

from collections.abc import Sequence

import tensorflow as tf


def mirrored(devices: Sequence[str] | None = None) -> tf.distribute.MirroredStrategy:
    """Returns a `MirroredStrategy` on these devices, or on all GPUs, or else on one CPU."""
    devices = devices or [gpu.name for gpu in tf.config.list_logical_devices("GPU")] or ["CPU:0"]
    if any("GPU" in device for device in devices):
        return tf.distribute.MirroredStrategy(devices)
    # On CPUs the default is collective ops, whose keys clash between two strategies in one process.
    return tf.distribute.MirroredStrategy(devices, tf.distribute.ReductionToOneDevice())
