"""Runs every signature of an export in a `Session`, without `tt_keras`, and prints its trees.

Usage: python run_session.py EXPORT NAMES_FILE < trees. It writes the names of the input and the
output tensor to NAMES_FILE, for the C++ program.
"""

import pathlib
import sys

import tensorflow as tf
import tensorflow_text  # noqa: F401  The server has these ops linked in.

trees = sys.stdin.buffer.read().splitlines()
inputs = {"trees": trees, "min_confidence": [0.5] * len(trees), "min_listed": [0.0] * len(trees)}
with tf.compat.v1.Session(graph=tf.Graph()) as session:
    signatures = tf.compat.v1.saved_model.load(session, ["serve"], sys.argv[1]).signature_def
    for name in ("describe", "encode", "n_best", "search", "serving_default"):
        signature = signatures[name]
        feeds = {tensor.name: inputs[key] for key, tensor in signature.inputs.items()}
        outputs = session.run({key: x.name for key, x in signature.outputs.items()}, feeds)
        assert all(len(values) == len(trees) for values in outputs.values())
sys.stdout.buffer.writelines(tree + b"\n" for tree in outputs["trees"])
names = signature.inputs["trees"].name, signature.outputs["trees"].name
pathlib.Path(sys.argv[2]).write_text(" ".join(names) + "\n")
