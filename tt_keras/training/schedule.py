"""The learning rate."""

from typing import Any

import keras
from keras import ops

from tt_keras.config import Config
from tt_keras.layers.base import Tensor, serializable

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

    def __call__(self, step: Tensor) -> Tensor:
        done = ops.cast(step, "float32")
        rate = self.scale * ops.minimum(ops.rsqrt(done + 1), (done + 1) * self.warmup_steps**-1.5)
        if self.cooldown_steps:
            rate *= ops.clip((self.total_steps - done) / self.cooldown_steps, 0.0, 1.0)
        return rate

    def get_config(self) -> dict[str, Any]:
        return dict(vars(self))


def learning_rate(config: Config, step: int, seconds: float) -> float:
    """Returns `InverseSquareRoot`'s rate after so many steps, fitted to `training.max_minutes`.

    With a time limit, the warm-up and the cool-down each follow the steps or the clock, whichever
    is further along.
    """
    settings = config.training
    rise = (step + 1) / settings.warmup_steps
    cooldown_steps = min(settings.cooldown_steps, settings.steps)
    fall = (settings.steps - step) / cooldown_steps if cooldown_steps else 1.0
    if settings.max_minutes:
        used = seconds / (60 * settings.max_minutes)
        cooldown = cooldown_steps / settings.steps or _COOLDOWN_SHARE
        rise, fall = max(rise, used / _WARMUP_SHARE), min(fall, (1 - used) / cooldown)
    scale = (
        settings.learning_rate_scale
        * (config.model.d_model * max(step + 1, settings.warmup_steps)) ** -0.5
    )
    return float(scale * min(1.0, rise) * min(1.0, max(0.0, fall)))
