"""Adam on one vector that holds all of a model's weights."""

import numpy as np
import tensorflow as tf

from tt_keras.layers.base import Tensor
from tt_keras.training.schedule import BETA_1, BETA_2, EPSILON


class Adam:
    """Gives the updates of Keras's `Adam`, in one fused op.

    It lives outside any distribution strategy. Inside one, Keras would clip each replica's gradient
    before the sum, and take a dozen ops for each weight.

    Attributes:
        weights: The vector.
        moments: `momentum` and `velocity`, of the same shape.
    """

    def __init__(self, weights: np.ndarray) -> None:
        self.weights = tf.Variable(weights, name="weights")
        self.moments = {
            name: tf.Variable(tf.zeros_like(weights), name=name)
            for name in ("momentum", "velocity")
        }

    def apply(self, gradient: Tensor, learning_rate: Tensor, step: Tensor) -> None:
        """Takes one step. `step` is a float, and counts from 1."""
        tf.raw_ops.ResourceApplyAdam(
            var=self.weights.handle,
            m=self.moments["momentum"].handle,
            v=self.moments["velocity"].handle,
            beta1_power=BETA_1**step,
            beta2_power=BETA_2**step,
            lr=learning_rate,
            beta1=BETA_1,
            beta2=BETA_2,
            epsilon=EPSILON,
            grad=gradient,
        )
