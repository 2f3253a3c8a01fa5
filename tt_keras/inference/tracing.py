"""Makes the `StoredGraph` of a model folder or an export. Only this needs Python's TensorFlow."""

import pathlib
from collections.abc import Mapping
from typing import Any

import keras
import tensorflow as tf
import tensorflow_text  # noqa: F401  An export's graph has its ops.
from google.protobuf.message import DecodeError
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.grappler import tf_optimizer

from tt_keras import files, models
from tt_keras.config import Config
from tt_keras.data.tables import VocabularyTables
from tt_keras.decoding import in_process, pipeline
from tt_keras.decoding.outputs import Ranked
from tt_keras.errors import InputError
from tt_keras.inference.stored_graph import StoredGraph, Weight
from tt_keras.layers.base import Tensor
from tt_keras.pretrained import checkpoint, precision
from tt_keras.store import weights
from tt_keras.trees import Vocabulary

# The library of tensorflow-text that holds the ops whose names start like this.
_LIBRARIES = {
    "TFText>ByteSplit": "_byte_splitter",
    "Sentencepiece": "_sentencepiece_tokenizer",
    "Wordpiece": "_wordpiece_tokenizer",
    "RegexSplit": "_regex_split_ops",
    "CaseFoldUTF8": "_normalize_ops",
    "NormalizeUTF8": "_normalize_ops",
}


def of_model(config: Config, vocabulary: Vocabulary) -> StoredGraph:
    """Traces the search of any model with these settings."""
    model = models.build(config, vocabulary, dtype="float32")
    model.load_pretrained(dtype=precision.for_search(config.model))
    search, variables = pipeline.Pipeline(model, config), weights.named_weights(model)

    # Weights that come as arguments are read once a call, and not once a step.
    def run(inputs: list[Tensor], values: list[Tensor]) -> Ranked:
        with keras.StatelessScope(list(zip(variables.values(), values, strict=True))):
            return search.search(*inputs)

    specs = in_process.SEARCH_INPUTS, [tf.TensorSpec(w.shape) for w in variables.values()]
    traced = tf.function(run, autograph=False).get_concrete_function(*specs)
    frozen = search.leaves.encoder.named_variables if search.leaves else {}
    # The traced function borrows this process's tables and variables. The graph gets its own.
    with tf.Graph().as_default() as graph:
        inputs = {x.name: tf.compat.v1.placeholder(x.dtype, x.shape, x.name) for x in specs[0]}
        own, own_frozen = _twins(variables), _twins(frozen)
        borrowed = [*search.tables.handles, *(x.handle for x in frozen.values())]
        handles = [*VocabularyTables(vocabulary).handles, *(x.handle for x in own_frozen.values())]
        if search.leaves:
            borrowed += search.leaves.splitter.handles
            handles += search.leaves.make_splitter().handles
        twin = {old.ref(): new for old, new in zip(borrowed, handles, strict=True)}
        given = [*inputs.values(), *(variable.read_value() for variable in own.values())]
        given += [
            twin[tensor.ref()] if tensor.dtype == tf.resource else tf.constant(tensor.numpy())
            for tensor in traced.captured_inputs
        ]
        found = tf.import_graph_def(
            traced.graph.as_graph_def(),
            {inner.name: outer for inner, outer in zip(traced.inputs, given, strict=True)},
            [tensor.name for tensor in traced.outputs],
        )
        outputs = {key: tf.identity(x).name for key, x in zip(Ranked._fields, found, strict=True)}
        start = [tf.compat.v1.tables_initializer().name]
    described = StoredGraph(
        inputs={key: tensor.name for key, tensor in inputs.items()},
        outputs=outputs,
        start=start,
        weights=_described(own),
        frozen=_described(own_frozen),
        sources=checkpoint.stamps_of(search.leaves.files if search.leaves else ()),
    )
    return _optimised(graph.as_graph_def(), described)


def of_export(path: pathlib.Path) -> StoredGraph:
    """Takes the search out of one version of an export."""
    try:
        stored = saved_model_pb2.SavedModel.FromString(files.read_bytes(path / "saved_model.pb"))
        (found,) = stored.meta_graphs
    except (DecodeError, ValueError):
        raise InputError(f"{path}: cannot load this export: saved_model.pb is damaged") from None
    search, fill_tables = (found.signature_def[x] for x in ("search", "__saved_model_init_op"))
    described = StoredGraph(
        inputs={key: tensor.name for key, tensor in search.inputs.items()},
        outputs={key: tensor.name for key, tensor in search.outputs.items()},
        start=[found.saver_def.restore_op_name, *(x.name for x in fill_tables.outputs.values())],
        checkpoint=found.saver_def.filename_tensor_name,
    )
    if set(described.outputs) != set(Ranked._fields):
        raise InputError(f"{path}: cannot load this export: it has no signature 'search'")
    try:
        return _optimised(found.graph_def, described)
    except (ValueError, tf.errors.OpError) as error:
        reason = getattr(error, "message", str(error)).splitlines()[0]
        raise InputError(f"{path}: cannot load this export: {reason}") from None


def _twins(variables: Mapping[str, Any]) -> dict[str, tf.Variable]:
    """Makes variables in the current graph that are fed once, and so stay on their device."""
    return {
        name: tf.Variable(tf.compat.v1.placeholder(x.dtype, x.shape), trainable=False)
        for name, x in variables.items()
    }


def _described(variables: Mapping[str, tf.Variable]) -> dict[str, Weight]:
    return {
        name: Weight(x.initializer.inputs[1].name, x.initializer.name, list(x.shape), x.dtype.name)
        for name, x in variables.items()
    }


def _optimised(graph_def: Any, graph: StoredGraph) -> StoredGraph:
    """Does now what each session would do at its first search, and adds the result to `graph`."""
    assigned = (name for x in (*graph.weights.values(), *graph.frozen.values()) for name in x[:2])
    kept = [*graph.inputs.values(), *graph.outputs.values(), *graph.start, *assigned]
    meta = tf.compat.v1.MetaGraphDef(graph_def=graph_def)
    meta.collection_def["train_op"].node_list.value.extend(filter(None, [*kept, graph.checkpoint]))
    options = tf.compat.v1.ConfigProto()
    # These need to know each op's device, and warn of the ops that they cannot price.
    passes = options.graph_options.rewrite_options
    passes.remapping, passes.memory_optimization = passes.OFF, passes.NO_MEM_OPT
    found = tf_optimizer.OptimizeGraph(options, meta)
    nodes = [*found.node, *(node for body in found.library.function for node in body.node_def)]
    for node in nodes:
        _spare_compiling(node)
    ops = {node.op for node in nodes}
    libraries = {
        name for start, name in _LIBRARIES.items() if any(x.startswith(start) for x in ops)
    }
    session = tf.compat.v1.ConfigProto(allow_soft_placement=True)
    session.gpu_options.allow_growth = True
    session.graph_options.rewrite_options.disable_meta_optimizer = True
    session.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    return graph._replace(
        graph_def=found.SerializeToString(),
        options=session.SerializeToString().hex(),
        libraries=sorted(libraries),
    )


def _spare_compiling(node: Any) -> None:
    """Gives a batched product the equal op that oneDNN does not take over.

    oneDNN compiles a kernel for each new shape, and nearly every step of a search has new ones.
    """
    if node.op == "BatchMatMulV2":
        node.op = "BatchMatMulV3"
        for name in ("Ta", "Tb", "Tout"):
            node.attr[name].type = node.attr["T"].type
        del node.attr["T"]
