"""Trains a prepared folder by the paper's recipe under plain `fit`, and prints the throughput.

Usage: KERAS_BACKEND=jax python examples/fit_any_backend.py CONFIG DATA_DIR MODEL_DIR [key=value...]

It needs no TensorFlow, and every command can open the folder that it writes.
"""

import math
import sys
import time

import keras

import tt_keras
from tt_keras.data.folder import DataFolder
from tt_keras.training import fitting

name, data_dir, model_dir, *overrides = sys.argv[1:]
data = DataFolder(data_dir)
config = tt_keras.load_config(name, overrides)
config = config.updated({"data": {"front_end": data.front_end, **data.language}})
keras.utils.set_random_seed(config.training.seed)

model = tt_keras.models.build(config, data.vocabulary, dtype=config.training.dtype_policy)
model.compile(**fitting.compile_arguments(config))
batches = fitting.SizedBatches.from_folder(data_dir, config)

# The first epoch compiles each shape, so only the others are timed.
epochs = max(2, math.ceil(config.training.steps / len(batches)))
model.fit(batches, verbose=0)
start = time.perf_counter()
loss = model.fit(batches, initial_epoch=1, epochs=epochs, verbose=0).history["loss"][-1]
rate = (epochs - 1) * batches.pairs / (time.perf_counter() - start)

model.save_to_preset(model_dir)
print(f"{keras.backend.backend()}: {rate:,.0f} pairs a second, and a last loss of {loss:.3f}")
