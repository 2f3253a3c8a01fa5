import dataclasses

import keras
import numpy as np
import tensorflow as tf
from helpers import VOCABULARY, batch_of, tiny_config

from tt_keras.config import Config, TrainingConfig
from tt_keras.training.devices import mirrored
from tt_keras.training.trainer import Trainer

PAIRS = [("(S a dog)", "(S dog)"), ("(S (NP a) (VP b c))", "(S (NP a cat) (VP c b dog) a)")]


def first_step(devices):
    """Returns the loss and Adam's first moment, which is a multiple of the clipped gradient."""
    off = {f.name: 0.0 for f in dataclasses.fields(tiny_config()) if f.name.endswith("dropout")}
    config = Config(
        tiny_config(num_layers=1, **off), training=TrainingConfig(edit_weight=3, clip_norm=0.5)
    )
    strategy = mirrored(devices)
    keras.utils.set_random_seed(0)
    trainer = Trainer(config, VOCABULARY, strategy)
    batch = batch_of(PAIRS, False)
    batch["target_edits"][1, 2:5] = 1
    batches = iter(strategy.experimental_distribute_dataset(tf.data.Dataset.from_tensors(batch)))
    loss = trainer.train_step(batches)
    moments = [
        v.numpy().ravel() for v in trainer.optimizer.variables if v.name.endswith("momentum")
    ]
    return loss, np.concatenate(moments)


def test_one_and_two_replicas_take_the_same_step():
    (loss, moment), (other_loss, other_moment) = (
        first_step(["CPU:0"]),
        first_step(["CPU:0", "CPU:1"]),
    )
    np.testing.assert_allclose(loss, other_loss, rtol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(moment), 0.1 * 0.5, rtol=1e-4)
    assert np.linalg.norm(moment - other_moment) < 1e-5 * np.linalg.norm(moment)
