"""The learning rate."""

from typing import Any

import keras
from keras import ops

from tt_keras.layers.base import Tensor, serializable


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
