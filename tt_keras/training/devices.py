"""Chooses the devices to train on, and lets several workers act as one."""

import contextlib
import json
import os
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tt_keras.errors import InputError


def mirrored(devices: Sequence[str] | None = None) -> tf.distribute.MirroredStrategy:
    """Returns a `MirroredStrategy` on these devices, or on all GPUs, or else on one CPU."""
    devices = devices or [gpu.name for gpu in tf.config.list_logical_devices("GPU")] or ["CPU:0"]
    if any("GPU" in device for device in devices):
        return tf.distribute.MirroredStrategy(devices)
    # On CPUs the default is collective ops, whose keys clash between two strategies in one process.
    return tf.distribute.MirroredStrategy(devices, tf.distribute.ReductionToOneDevice())


def make_strategy(
    num_gpus: int | None = None, num_cpu_replicas: int | None = None
) -> tf.distribute.Strategy:
    """Sets up the devices. Call it before TensorFlow runs its first op.

    With `TF_CONFIG` set, this is a `MultiWorkerMirroredStrategy`, and waits for the other workers.

    Args:
        num_gpus: Use only so many of this machine's GPUs. By default, all are used.
        num_cpu_replicas: Use no GPU, but so many logical CPU devices.
    """
    several_workers = _has_cluster()
    if num_cpu_replicas and (num_gpus or several_workers):
        raise InputError("--num_cpu_replicas goes with neither --num_gpus nor TF_CONFIG")
    gpus = tf.config.list_physical_devices("GPU")
    wanted = 0 if num_cpu_replicas else len(gpus) if num_gpus is None else num_gpus
    if wanted > len(gpus):
        raise InputError(f"--num_gpus={wanted}, but TensorFlow sees {len(gpus)} GPU(s)")
    if wanted < len(gpus):
        tf.config.set_visible_devices(gpus[:wanted], "GPU")
    for gpu in gpus[:wanted]:
        # Otherwise TensorFlow takes all of its memory at once. A program may have chosen already.
        with contextlib.suppress(RuntimeError, ValueError):
            tf.config.experimental.set_memory_growth(gpu, True)
    if several_workers:
        return tf.distribute.MultiWorkerMirroredStrategy()
    if not num_cpu_replicas:
        return mirrored()
    cpu = tf.config.list_physical_devices("CPU")[0]
    if len(tf.config.get_logical_device_configuration(cpu) or [cpu]) < num_cpu_replicas:
        logical = [tf.config.LogicalDeviceConfiguration()] * num_cpu_replicas
        tf.config.set_logical_device_configuration(cpu, logical)
    return mirrored([f"CPU:{number}" for number in range(num_cpu_replicas)])


def is_on_cpu(strategy: tf.distribute.Strategy) -> bool:
    """Says whether this worker's replicas are without a GPU."""
    return "CPU" in strategy.extended.worker_devices[0]


def _has_cluster() -> bool:
    if not os.environ.get("TF_CONFIG", "").strip():
        return False
    try:
        config = json.loads(os.environ["TF_CONFIG"])
        if config == {}:
            return False
        cluster, task = config["cluster"], config["task"]
        valid = set(cluster) <= {"chief", "worker"} and 0 <= int(task["index"]) < len(
            cluster[task["type"]]
        )
    except (ValueError, KeyError, TypeError):
        valid = False
    if not valid:
        raise InputError(
            'TF_CONFIG: expected JSON such as {"cluster": {"worker": ["a:2222", "b:2222"]}, '
            '"task": {"type": "worker", "index": 0}}'
        )
    return True


class Team:
    """The workers of one strategy. On one machine, that is just this process.

    Attributes:
        is_alone: Whether there is no other worker.
        is_chief: Whether this worker is the one that writes files.
    """

    def __init__(self, strategy: tf.distribute.Strategy) -> None:
        self._strategy = strategy
        self.is_alone: bool = len(strategy.extended.worker_devices) == strategy.num_replicas_in_sync
        self.is_chief: bool = self.is_alone or strategy.extended.should_checkpoint
        spec = [tf.TensorSpec([None], tf.float64)]
        self._gather = tf.function(self._gather_rows, spec, autograph=False)

    def greatest(self, *values: float) -> list[float]:
        """Returns the greatest of each value over all workers, each of which must call this."""
        if self.is_alone:
            return list(values)
        return list(np.max(self._gather(tf.constant(values, tf.float64)), axis=0))

    def _gather_rows(self, values: tf.Tensor) -> tf.Tensor:
        return self._strategy.gather(self._strategy.run(lambda: tf.identity(values[None])), axis=0)
