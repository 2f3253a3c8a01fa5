"""The paper's recipe (section 5) as Keras objects, for `fit` on any backend."""

import time
from collections.abc import Callable
from typing import Any

import keras

from tt_keras.config import Config
from tt_keras.training.losses import ActionLoss
from tt_keras.training.schedule import BETA_1, BETA_2, EPSILON, InverseSquareRoot
from tt_keras.training.sized_batches import SizedBatches

__all__ = ["ActionLoss", "InverseSquareRoot", "SizedBatches", "TimeLimit", "compile_arguments"]


def compile_arguments(config: Config, learning_rate: float | None = None) -> dict[str, Any]:
    """Returns the `optimizer` and the `loss` with which `tt-train` would train a config.

    Args:
        config: The settings.
        learning_rate: A number in the place of the schedule, for a callback to change.
    """
    rate = InverseSquareRoot.from_settings(config) if learning_rate is None else learning_rate
    clipping = config.training.clip_norm or None
    return {
        "optimizer": keras.optimizers.Adam(rate, BETA_1, BETA_2, EPSILON, global_clipnorm=clipping),
        "loss": ActionLoss(config.training.label_smoothing),
    }


class TimeLimit(keras.callbacks.Callback):
    """Follows a schedule, cools it down to 0 by the clock, and then ends the training.

    It acts between epochs, so give it a hundred or more. The clock starts after the first, in which
    the shapes are compiled. The optimiser's learning rate must be a number.

    Args:
        schedule: Gives the rate for a step.
        minutes: The length of the run.
        cooldown: The share of that time in which the rate falls.
    """

    def __init__(
        self, schedule: Callable[[int], Any], minutes: float, cooldown: float = 0.3
    ) -> None:
        super().__init__()
        self._schedule, self._seconds, self._cooldown = schedule, 60 * minutes, cooldown
        self._start: float | None = None

    @property
    def used(self) -> float:
        """The share of the time that has passed."""
        return 0.0 if self._start is None else (time.monotonic() - self._start) / self._seconds

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        optimizer = self.model.optimizer
        middle = int(optimizer.iterations.numpy()) + (self.params["steps"] or 0) // 2
        fall = min(1.0, max(0.0, 1 - self.used) / self._cooldown)
        optimizer.learning_rate = float(self._schedule(middle)) * fall

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._start = self._start or time.monotonic()
        self.model.stop_training |= self.used >= 1
