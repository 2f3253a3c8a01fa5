"""Writes a model as a SavedModel for TF Serving."""

import errno
import os
import pathlib
from collections.abc import Iterable, Mapping
from typing import Any

import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from tt_keras import files, models
from tt_keras.config import Config
from tt_keras.decoding import in_process
from tt_keras.decoding.pipeline import Pipeline
from tt_keras.errors import InputError
from tt_keras.layers.base import Tensor
from tt_keras.models import Transducer
from tt_keras.store import description
from tt_keras.system.backend import require_tensorflow_backend
from tt_keras.system.scratch import folder_in
from tt_keras.trees import Tree, Vocabulary

WARM_UP_FILE = pathlib.Path("assets.extra", "tf_serving_warmup_requests")


def export(
    model: Transducer, export_dir: files.PathLike, overrides: Iterable[str] = ()
) -> pathlib.Path:
    """Writes the next numbered version below a folder, all at once, and returns its path.

    Args:
        model: A built model. The export computes in float32, whatever the model's policy is.
        export_dir: The folder that the server polls.
        overrides: Settings such as `beam_size=4` or `max_nodes=500`.
    """
    require_tensorflow_backend("tt_keras.export")
    base, config = pathlib.Path(export_dir), model.settings.for_use(overrides)
    model.require_weights()
    if description.find_export(base) == base:
        raise InputError(f"{base}: this is one version of an export. Name the folder above it.")
    # A copy also leaves behind any distribution strategy, and the optimiser.
    plain = models.build(model.settings, model.vocabulary, dtype="float32")
    plain.set_weights(list(model.plain_weights().values()))
    # The server ignores a folder whose name is not a number.
    with files.located(base), folder_in(base) as scratch:
        try:
            _save(plain, config, scratch)
            return _publish(scratch, base)
        except tf.errors.OpError as error:
            raise InputError(error.message.splitlines()[0]) from None


def _save(model: Transducer, config: Config, path: pathlib.Path) -> None:
    pipeline, text = (
        Pipeline(model, config),
        description.Description(config, model.vocabulary).to_json(),
    )
    # A `Session` restores only the variables that the root tracks, and it cannot see into Keras 3.
    root = tf.Module()
    root.weights, root.tables = [weight.value for weight in model.weights], pipeline.tables
    root.leaves = pipeline.leaves
    tf.saved_model.save(root, os.fspath(path), _signatures(pipeline, text))
    (path / description.FILE).parent.mkdir()
    (path / description.FILE).write_text(text, encoding="utf-8")
    with tf.io.TFRecordWriter(os.fspath(path / WARM_UP_FILE)) as writer:
        for signature, inputs in _warm_up_requests(model.vocabulary).items():
            log = prediction_log_pb2.PredictionLog()
            log.predict_log.request.model_spec.signature_name = signature
            for name, values in inputs.items():
                log.predict_log.request.inputs[name].CopyFrom(tf.make_tensor_proto(values))
            writer.write(log.SerializeToString())


def _signatures(pipeline: Pipeline, text: str) -> dict[str, Any]:
    search, threshold = in_process.search_function(pipeline), pipeline.config.min_confidence

    def ranked(trees: Tensor, min_listed: float) -> Mapping[str, Tensor]:
        return search(
            trees, tf.fill(tf.shape(trees), threshold), tf.fill(tf.shape(trees), min_listed)
        )

    def best(trees: Tensor) -> dict[str, Tensor]:
        return {
            key: x if key == "status" else x[:, 0] for key, x in ranked(trees, threshold).items()
        }

    def n_best(trees: Tensor) -> Mapping[str, Tensor]:
        return ranked(trees, 0.0)

    def encode(trees: Tensor) -> dict[str, Tensor]:
        return dict(zip(["embeddings", "status"], pipeline.embed(trees), strict=True))

    def describe(trees: Tensor) -> dict[str, Tensor]:
        return {"description": tf.fill(tf.shape(trees), text)}

    functions = {"serving_default": best, "n_best": n_best, "encode": encode, "describe": describe}
    spec = in_process.SEARCH_INPUTS[:1]
    return {name: tf.function(f, spec, autograph=False) for name, f in functions.items()} | {
        "search": search
    }


def _warm_up_requests(vocabulary: Vocabulary) -> dict[str, dict[str, list[Any]]]:
    """One request for each signature, since the server prepares each at its first use."""
    small = Tree((*vocabulary.parents, "root")[0], [*vocabulary.leaves[:3], "unknown"])
    trees = {"trees": [str(small).encode(), str(Tree(small.label, [small] * 8)).encode(), b"("]}
    requests: dict[str, dict[str, list[Any]]] = dict.fromkeys(
        ["serving_default", "n_best", "encode", "describe"], trees
    )
    return requests | {"search": trees | {"min_confidence": [0.5] * 3, "min_listed": [0.0] * 3}}


def _publish(scratch: pathlib.Path, base: pathlib.Path) -> pathlib.Path:
    for path in scratch.rglob("*"):
        if path.is_file():
            with open(path, "rb+") as file:
                os.fsync(file.fileno())
    while True:
        version = base / str(max(description.versions(base), default=0) + 1)
        try:
            return scratch.rename(version)
        except OSError as error:
            # Another export took this number meanwhile.
            if error.errno not in (errno.EEXIST, errno.ENOTEMPTY):
                raise
