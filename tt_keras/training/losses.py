"""The label-smoothed, edit-weighted loss (sections 5.1 and 6.2.1)."""

from typing import Any

import keras
from keras import ops

from tt_keras.layers.base import MASKED, Tensor, serializable
from tt_keras.trees.vocabulary import PAD_ID


def step_losses(log_probabilities: Tensor, actions: Tensor, label_smoothing: float = 0.0) -> Tensor:
    """Returns the cross-entropy of each of `[batch, steps]` actions.

    Smoothing is spread over the possible actions only, so padding the source changes nothing.
    """
    # On a CPU, the gradient of `take_along_axis` is many times slower than this.
    starts = ops.arange(ops.size(actions), dtype="int32") * ops.shape(log_probabilities)[-1]
    places = ops.reshape(starts, ops.shape(actions)) + ops.cast(actions, "int32")
    chosen = ops.take(ops.reshape(log_probabilities, (-1,)), places)
    if label_smoothing:
        possible = ops.cast(log_probabilities > MASKED / 2, "float32")
        mean = ops.sum(log_probabilities * possible, axis=-1) / ops.sum(possible, axis=-1)
        chosen = (1 - label_smoothing) * chosen + label_smoothing * mean
    return ops.where(actions == PAD_ID, 0.0, -chosen)


def step_weights(
    actions: Tensor, edits: Tensor, edit_weight: float = 1.0, decision_weight: float = 1.0
) -> Tensor:
    """Returns the weight of each of `[batch, steps]` actions: 0 for padding, and otherwise 1.

    That is multiplied by `edit_weight` for part of an edit, and by `decision_weight` for the first
    step, in which a copying decoder decides whether to edit at all.
    """
    weights = ops.cast(actions != PAD_ID, "float32") * ops.where(edits > 0, edit_weight, 1.0)
    return weights * ops.where(ops.arange(ops.shape(actions)[1]) == 0, decision_weight, 1.0)


@serializable
class ActionLoss(keras.losses.Loss):
    """The mean of `step_losses` over a batch's real steps, each weighted by `sample_weight`.

    Args:
        label_smoothing: The share of the target that is spread over all possible actions.
    """

    def __init__(self, label_smoothing: float = 0.0, name: str = "action_loss") -> None:
        super().__init__(name, "mean_with_sample_weight", "float32")
        self.label_smoothing = label_smoothing

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        return step_losses(y_pred, y_true, self.label_smoothing)

    def get_config(self) -> dict[str, Any]:
        return {"label_smoothing": self.label_smoothing, "name": self.name}
