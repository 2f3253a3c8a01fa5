"""Keeps each traced search between runs, so that only the first run needs Python's TensorFlow.

The cache holds no weights, so further training outdates nothing.

Each `.graph` file has a few megabytes, and the folder keeps the latest 32. A setting of the search,
such as `--beam_size`, needs a graph of its own. With the file, a run loads only TensorFlow's C
library. If that cannot be loaded, Python's TensorFlow runs the same graph.
"""

import contextlib
import os
import pathlib
from collections.abc import Callable
from types import ModuleType

from tt_keras import files
from tt_keras.config import CLIENT_SETTINGS, Config, DecodingConfig
from tt_keras.errors import InputError
from tt_keras.inference import caches, runtime
from tt_keras.inference.native import NativeError
from tt_keras.inference.runtime import SetUp
from tt_keras.inference.stored_graph import StoredGraph
from tt_keras.pretrained import checkpoint, precision
from tt_keras.store import weights
from tt_keras.store.model_folder import ModelFolder
from tt_keras.system import backend
from tt_keras.trees import Vocabulary
from tt_keras.trees.results import Search

_MAX_GRAPHS = 32


def load_search(folder: ModelFolder, config: Config, set_up: SetUp) -> Search:
    """Returns a model folder's search with these settings, tracing it only if no run has yet."""
    arrays, path = weights.read_arrays(folder.weights), _path(config, folder.vocabulary)

    def trace(tracing: ModuleType) -> StoredGraph:
        backend.require_tensorflow_backend("the first search with a model")
        return tracing.of_model(config, folder.vocabulary)

    graph = _graph(path, set_up, trace)
    with files.located(folder.weights):
        weights.check_shapes(arrays, graph.weights)
    return runtime.start(graph, arrays, b"", set_up)


def load_export(export: pathlib.Path, set_up: SetUp) -> Search:
    """Returns the search of one version of an export."""
    path = _named(files.digest(export / "saved_model.pb"))
    graph = _graph(path, set_up, lambda tracing: tracing.of_export(export))
    try:
        return runtime.start(graph, {}, bytes(export / "variables/variables"), set_up)
    except NativeError as error:
        raise InputError(f"{export}: cannot load this export: {error}".splitlines()[0]) from None


def folder_fingerprint(folder: ModelFolder, config: Config) -> str:
    """Returns a digest of all that a model folder's results depend on."""
    # A local encoder can change under its name.
    encoder = pathlib.Path(checkpoint.place(config.model.pretrained))
    stamps = checkpoint.stamps_of(sorted(encoder.glob("*"))) if encoder.is_absolute() else {}
    return caches.key(_inputs(config, folder.vocabulary), files.digest(folder.weights), stamps)


def export_fingerprint(export: pathlib.Path) -> str:
    """The same for one version of an export. The index has a checksum of each variable."""
    parts = "saved_model.pb", "variables/variables.index"
    return caches.key(*(files.digest(export / part) for part in parts))


def _graph(
    path: pathlib.Path | None, set_up: SetUp, make: Callable[[ModuleType], StoredGraph]
) -> StoredGraph:
    with contextlib.suppress(OSError):
        graph = StoredGraph.from_bytes(path.read_bytes()) if path else None
        if graph and graph.sources == checkpoint.stamps_of(graph.sources):
            return graph
    backend.require_tensorflow("the search")
    set_up.before_import()
    from tt_keras.inference import tracing

    graph = make(tracing)
    if path:
        _write(path, graph)
    return graph


def _path(config: Config, vocabulary: Vocabulary) -> pathlib.Path | None:
    return _named(_inputs(config, vocabulary))


def _inputs(config: Config, vocabulary: Vocabulary) -> list[object]:
    """Lists all that a model's graph depends on."""
    outside = {name: getattr(DecodingConfig(), name) for name in CLIENT_SETTINGS}
    settings = config.updated({"decoding": outside}).to_dict() | {"training": None}
    encoder = checkpoint.place(config.model.pretrained), precision.for_search(config.model)
    return [settings, vocabulary.fingerprint, *encoder]


def _named(inputs: object) -> pathlib.Path | None:
    return (folder := caches.folder()) and folder / f"{caches.key(inputs)}.graph"


def _write(path: pathlib.Path, graph: StoredGraph) -> None:
    # A cache that cannot be written costs only time.
    with contextlib.suppress(OSError, InputError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        files.write_bytes(path, graph.to_bytes())
        ours = path.parent.glob(f"{'[0-9a-f]' * 32}.graph")
        for old in sorted(ours, key=os.path.getmtime)[:-_MAX_GRAPHS]:
            old.unlink()
