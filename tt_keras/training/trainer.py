"""One model and its optimiser under a distribution strategy."""

import pathlib
from collections.abc import Iterator

import keras
import tensorflow as tf

from tt_keras.config import Config
from tt_keras.data.batches import Batch
from tt_keras.data.features import EDITS_KEY
from tt_keras.layers.base import Tensor
from tt_keras.models import TreeTransformer, weights
from tt_keras.training import losses
from tt_keras.training.schedule import InverseSquareRoot
from tt_keras.trees import Vocabulary
from tt_keras.trees.vocabulary import PAD_ID


class Trainer:
    """Takes training steps, validates, and saves and restores its state.

    Attributes:
        model: The model.
        optimizer: Adam, with the Transformer's settings.
    """

    def __init__(
        self, config: Config, vocabulary: Vocabulary, strategy: tf.distribute.Strategy
    ) -> None:
        self._config, self._strategy = config.training, strategy
        schedule = InverseSquareRoot(
            config.training.learning_rate_scale * config.model.d_model**-0.5,
            config.training.warmup_steps,
            config.training.steps,
            config.training.cooldown_steps,
        )
        with strategy.scope():
            self.model = TreeTransformer.from_settings(config, vocabulary)
            self.optimizer = keras.optimizers.Adam(schedule, beta_2=0.98, epsilon=1e-9)
            self.optimizer.build(self.model.trainable_variables)
        self._distributed_step = tf.function(self._train_step)
        self._count = tf.function(self._count_batch, reduce_retracing=True)

    @property
    def step(self) -> int:
        """The number of updates so far."""
        return int(self.optimizer.iterations.numpy())

    def train_step(self, batches: Iterator[Batch]) -> float:
        """Updates the weights from a distributed iterator's next batches, and returns the loss."""
        return float(self._distributed_step(batches))

    def validate(self, dataset: tf.data.Dataset) -> dict[str, float]:
        """Returns the plain loss a step, and the shares of steps and of whole trees predicted."""
        totals = tf.zeros(5, tf.float64)
        for batch in dataset:
            totals += self._count(batch)
        loss, right_steps, steps, right_trees, trees = totals.numpy().tolist()
        return {
            "loss": loss / steps,
            "steps_right": right_steps / steps,
            "trees_right": right_trees / trees,
        }

    def save(self, path: pathlib.Path) -> None:
        """Writes the weights and the optimiser's state."""
        weights.save_arrays(path, self._state())

    def restore(self, path: pathlib.Path) -> None:
        """Reads what `save` wrote."""
        weights.load_arrays(path, self._state())

    def _state(self) -> dict[str, keras.Variable]:
        slots = {f"optimizer/{i}": variable for i, variable in enumerate(self.optimizer.variables)}
        return weights.named_weights(self.model) | slots

    def _train_step(self, batches: Iterator[Batch]) -> Tensor:
        loss = self._strategy.run(self._replica_step, args=(next(batches),))
        return self._strategy.reduce("SUM", loss, axis=None)

    def _replica_step(self, batch: Batch) -> Tensor:
        config, replicas = self._config, tf.distribute.get_replica_context()
        actions, variables = batch["target_actions"], self.model.trainable_variables
        step_weights = losses.step_weights(
            actions, batch[EDITS_KEY], config.edit_weight, config.decision_weight
        )
        # A mean on each replica would favour the replicas that hold fewer steps.
        total_weight = replicas.all_reduce("SUM", tf.reduce_sum(step_weights))
        with tf.GradientTape() as tape:
            scores = self.model(batch, training=True)
            step_losses = losses.step_losses(scores, actions, config.label_smoothing)
            loss = tf.math.divide_no_nan(tf.reduce_sum(step_losses * step_weights), total_weight)
        gradients = [tf.convert_to_tensor(g) for g in tape.gradient(loss, variables)]
        if config.clip_norm:
            # Keras would clip before it sums over the replicas.
            gradients = replicas.all_reduce("SUM", gradients)
            gradients, _ = tf.clip_by_global_norm(gradients, config.clip_norm)
            gradients = [gradient / replicas.num_replicas_in_sync for gradient in gradients]
        self.optimizer.apply(gradients, variables)
        return loss

    def _count_batch(self, batch: Batch) -> Tensor:
        actions = batch["target_actions"]
        scores = self.model(batch, training=False)
        real = actions != PAD_ID
        right = tf.argmax(scores, -1, tf.int32) == actions
        parts = [
            losses.step_losses(scores, actions),
            right & real,
            real,
            tf.reduce_all(right | ~real, 1),
            real[:, 0],
        ]
        return tf.stack([tf.reduce_sum(tf.cast(part, tf.float64)) for part in parts])
