"""Keeps the traced search between runs, which saves a command a third of its start-up.

A graph takes the weights as inputs, so the cache holds none, and further training outdates nothing.
"""

import contextlib
import hashlib
import importlib.resources
import json
import os
import pathlib
from collections.abc import Mapping

import keras
import numpy as np
import tensorflow as tf

from tt_keras import files, models
from tt_keras.config import CLIENT_SETTINGS, Config, DecodingConfig
from tt_keras.data.tables import VocabularyTables
from tt_keras.decoding import in_process, pipeline
from tt_keras.decoding.outputs import Ranked
from tt_keras.errors import InputError
from tt_keras.layers.base import Tensor
from tt_keras.store import weights
from tt_keras.store.model_folder import ModelFolder
from tt_keras.trees import Vocabulary
from tt_keras.trees.results import Search

_MAX_GRAPHS = 32
_DIGEST_BYTES = 32
_WEIGHT, _OUTPUT, _TABLES = "weight/", "output/", "fill_tables"
# Taken beside the imports above, so that an upgrade during a long run cannot misname a graph.
_SOURCES = sorted(pathlib.Path(str(importlib.resources.files("tt_keras"))).rglob("*.py"))
_SOURCE_DIGEST = hashlib.sha256(b"".join(map(pathlib.Path.read_bytes, _SOURCES))).hexdigest()


def load_search(folder: ModelFolder, config: Config) -> Search:
    """Returns a model folder's search with these settings, tracing it only if no run has yet."""
    arrays, path = weights.read_arrays(folder.weights), _path(config, folder.vocabulary)
    graph = _read(path) if path else None
    if graph is None:
        graph = _trace(config, folder.vocabulary)
        if path:
            _write(path, graph)
    wanted = {
        op.name.removeprefix(_WEIGHT): op.outputs[0]
        for op in graph.get_operations()
        if op.name.startswith(_WEIGHT)
    }
    with files.located(folder.weights):
        weights.check_shapes(arrays, wanted)
    feeds = {tensor: arrays[name].astype(np.float32) for name, tensor in wanted.items()}
    session = tf.compat.v1.Session(
        graph=graph, config=tf.compat.v1.ConfigProto(allow_soft_placement=True)
    )
    session.run(_TABLES)

    def run(**inputs: np.ndarray) -> Mapping[str, np.ndarray]:
        fetches = {name: f"{_OUTPUT}{name}:0" for name in Ranked._fields}
        return dict(session.run(fetches, feeds | {f"{k}:0": x for k, x in inputs.items()}))

    return in_process.as_search(run)


def _trace(config: Config, vocabulary: Vocabulary) -> tf.Graph:
    model = models.build(config, vocabulary, dtype="float32")
    search, variables = pipeline.Pipeline(model, config), weights.named_weights(model)

    def run(inputs: list[Tensor], values: list[Tensor]) -> Ranked:
        with keras.StatelessScope(list(zip(variables.values(), values, strict=True))):
            return search.search(*inputs)

    specs = [tf.TensorSpec(w.shape, name=_WEIGHT + name) for name, w in variables.items()]
    traced = tf.function(run, autograph=False).get_concrete_function(
        in_process.SEARCH_INPUTS, specs
    )
    # The traced function borrows this process's lookup table. The stored graph gets its own.
    with tf.Graph().as_default() as graph:
        given = [
            tf.compat.v1.placeholder(spec.dtype, spec.shape, spec.name)
            for spec in (*in_process.SEARCH_INPUTS, *specs)
        ]
        twins = zip(search.tables.handles, VocabularyTables(vocabulary).handles, strict=True)
        table = {borrowed.ref(): own for borrowed, own in twins}
        given += [
            table[tensor.ref()] if tensor.dtype == tf.resource else tf.constant(tensor.numpy())
            for tensor in traced.captured_inputs
        ]
        found = tf.import_graph_def(
            traced.graph.as_graph_def(),
            {inner.name: outer for inner, outer in zip(traced.inputs, given, strict=True)},
            [tensor.name for tensor in traced.outputs],
        )
        for name, tensor in zip(Ranked._fields, found, strict=True):
            tf.identity(tensor, _OUTPUT + name)
        tf.compat.v1.tables_initializer(_TABLES)
    return graph


def _path(config: Config, vocabulary: Vocabulary) -> pathlib.Path | None:
    """Names the file for all that a graph depends on, this package's source included."""
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = os.environ.get("TT_KERAS_CACHE", os.path.join(base, "tt-keras"))
    if not folder:
        return None
    outside = {name: getattr(DecodingConfig(), name) for name in CLIENT_SETTINGS}
    settings = config.updated({"decoding": outside}).to_dict() | {"training": None}
    versions = [_SOURCE_DIGEST, tf.__version__, keras.__version__]
    digest = hashlib.sha256(json.dumps([settings, vocabulary.fingerprint, versions]).encode())
    return pathlib.Path(folder, f"{digest.hexdigest()[:32]}.graph")


def _read(path: pathlib.Path) -> tf.Graph | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    if hashlib.sha256(content).digest() != digest:
        return None
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(content), name="")
    return graph


def _write(path: pathlib.Path, graph: tf.Graph) -> None:
    content = graph.as_graph_def().SerializeToString()
    # A cache that cannot be written costs only time.
    with contextlib.suppress(OSError, InputError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        files.write_bytes(path, hashlib.sha256(content).digest() + content)
        ours = path.parent.glob(f"{'[0-9a-f]' * 32}.graph")
        for old in sorted(ours, key=os.path.getmtime)[:-_MAX_GRAPHS]:
            old.unlink()
