"""The learning rate, and Adam's other settings."""

from typing import Any, Self

import keras
import numpy as np
from keras import ops

from tt_keras.config import Config
from tt_keras.layers.base import Tensor, serializable

BETA_1, BETA_2, EPSILON = 0.9, 0.98, 1e-9
# Under a time limit: the share of it by which the warm-up ends, and the default cool-down's share.
_WARMUP_SHARE = 0.1
_COOLDOWN_SHARE = 0.3


@serializable
class InverseSquareRoot(keras.optimizers.schedules.LearningRateSchedule):
    """`scale * min(step ** -0.5, step * warmup_steps ** -1.5)`, counting steps from 1.

    Args:
        scale: The paper uses `d_model ** -0.5`.
        warmup_steps: The length of the linear rise.
        total_steps: The length of the run, needed only for a cool-down.
        cooldown_steps: Over this many last steps, the rate is scaled linearly down toward 0.
    """

    def __init__(
        self, scale: float, warmup_steps: int, total_steps: int = 0, cooldown_steps: int = 0
    ) -> None:
        self.scale, self.warmup_steps = scale, warmup_steps
        self.total_steps, self.cooldown_steps = total_steps, cooldown_steps

    @classmethod
    def from_settings(cls, config: Config) -> Self:
        """Returns the schedule that a config describes, without its time limit."""
        settings = config.training
        scale = settings.learning_rate_scale * config.model.d_model**-0.5
        cooldown_steps = min(settings.cooldown_steps, settings.steps)
        return cls(scale, settings.warmup_steps, settings.steps, cooldown_steps)

    def __call__(self, step: Tensor) -> Tensor:
        done = ops.cast(step, "float32")
        fall = (self.total_steps - done) / self.cooldown_steps if self.cooldown_steps else 1.0
        return _rate(ops, self.scale, self.warmup_steps, done, 0.0, fall)

    def get_config(self) -> dict[str, Any]:
        return dict(vars(self))


def learning_rate(config: Config, step: int, seconds: float) -> float:
    """Returns `InverseSquareRoot`'s rate after so many steps, fitted to `training.max_minutes`.

    With a time limit, the warm-up and the cool-down each follow the steps or the clock, whichever
    is further along.
    """
    settings = config.training
    cooldown_steps = min(settings.cooldown_steps, settings.steps)
    rise, fall = 0.0, (settings.steps - step) / cooldown_steps if cooldown_steps else 1.0
    if settings.max_minutes:
        used = seconds / (60 * settings.max_minutes)
        cooldown = cooldown_steps / settings.steps or _COOLDOWN_SHARE
        rise, fall = used / _WARMUP_SHARE, min(fall, (1 - used) / cooldown)
    scale = settings.learning_rate_scale * config.model.d_model**-0.5
    return float(_rate(np, scale, settings.warmup_steps, float(step), rise, fall))


def _rate(
    math: Any, scale: float, warmup_steps: int, done: Tensor, least_rise: float, fall: Tensor
) -> Tensor:
    """Computes the rate after `done` steps, in `math`: Keras's ops, or NumPy.

    The warm-up is at least `least_rise` of the way up, and `fall` of the cool-down is left.
    """
    rise = math.clip((done + 1) / warmup_steps, min(least_rise, 1.0), 1.0)
    fall = math.clip(math.array(fall), 0.0, 1.0)
    return scale * math.maximum(done + 1, warmup_steps) ** -0.5 * rise * fall
