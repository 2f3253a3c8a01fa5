"""Gives a `StoredGraph` its weights, and runs it, if possible without Python's TensorFlow."""

import contextlib
import functools
import itertools
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from tt_keras.inference import native
from tt_keras.inference.stored_graph import StoredGraph, Weight
from tt_keras.pretrained import checkpoint
from tt_keras.system import parallel
from tt_keras.system.background import Background
from tt_keras.trees import results

# Each share of a request has its own batches in memory, and its own fixed cost for each step.
_MAX_SHARES, _MIN_SHARE_LENGTH = 8, 2000


class SetUp(NamedTuple):
    """How a program prepares for TensorFlow.

    Attributes:
        before_import: Called just before Python's TensorFlow is first needed.
        around_library: Gives the context in which only TensorFlow's C library is loaded.
    """

    before_import: Callable[[], None] = lambda: None
    around_library: Callable[[], contextlib.AbstractContextManager[Any]] = contextlib.nullcontext


PLAIN = SetUp()


class _Session(Protocol):
    def run(
        self, fetches: Sequence[str], feeds: Mapping[str, np.ndarray], targets: Sequence[str] = ()
    ) -> list[np.ndarray]: ...


def start(
    graph: StoredGraph, arrays: Mapping[str, np.ndarray], variables: bytes, set_up: SetUp
) -> results.Search:
    """Returns the search.

    Args:
        graph: The graph.
        arrays: The values of its `weights`.
        variables: For an export, the path that its variables' files start with.
        set_up: The program's preparations.

    Raises:
        NativeError: A weight does not fit, or an export's variables cannot be read.
    """
    session = _open(graph, set_up)
    _assign(session, graph.weights, arrays)
    if graph.frozen:
        # A few at a time, so that no second copy of them all is ever in memory.
        dtypes = {name: weight.dtype for name, weight in graph.frozen.items()}
        for some in checkpoint.weights_in(list(graph.sources)[-1], dtypes):
            _assign(session, graph.frozen, some)
    for op in graph.start:
        session.run([], {graph.checkpoint: np.array(variables, object)} if variables else {}, [op])

    def run(**inputs: np.ndarray) -> dict[str, np.ndarray]:
        feeds = {graph.inputs[key]: value for key, value in inputs.items()}
        return dict(zip(graph.outputs, session.run([*graph.outputs.values()], feeds), strict=True))

    return functools.partial(_in_shares, results.as_search(run))


def _in_shares(
    search: results.Search, texts: Sequence[str], min_confidence: float, min_listed: float
) -> list[results.Decoded]:
    """Searches parts of a request side by side, since a step's ops are too small to be split."""
    ends = np.cumsum([0, *map(len, texts)])
    count = min(parallel.count_cores(), _MAX_SHARES, len(texts), ends[-1] // _MIN_SHARE_LENGTH)
    if count < 2:
        return search(texts, min_confidence, min_listed)
    cuts = np.unique([*np.searchsorted(ends, np.arange(count) * ends[-1] / count), len(texts)])
    with contextlib.ExitStack() as stack:
        started = [
            stack.enter_context(Background()).start(
                functools.partial(search, texts[start:end], min_confidence, min_listed)
            )
            for start, end in itertools.pairwise(cuts)
        ]
        return [found for share in started for found in share()]


def _assign(
    session: _Session, weights: Mapping[str, Weight], arrays: Mapping[str, np.ndarray]
) -> None:
    if arrays:
        feeds = {weights[k].value: np.asarray(x, weights[k].dtype) for k, x in arrays.items()}
        session.run([], feeds, [weights[name].assign for name in arrays])


def _open(graph: StoredGraph, set_up: SetUp) -> _Session:
    # Once it is imported, Python's TensorFlow costs nothing, and knows the program's devices.
    if "tensorflow" not in sys.modules:
        with contextlib.suppress(native.NativeError), set_up.around_library():
            return native.NativeSession(
                graph.graph_def, bytes.fromhex(graph.options), graph.libraries
            )
    set_up.before_import()
    from tt_keras.inference.session import GraphSession

    return GraphSession(graph.graph_def, bytes.fromhex(graph.options))
