"""Gives a `StoredGraph` its weights, and runs it, if possible without Python's TensorFlow."""

import contextlib
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from tt_keras.inference import native
from tt_keras.inference.stored_graph import StoredGraph, Weight
from tt_keras.pretrained import checkpoint
from tt_keras.trees import results

Around = Callable[[], contextlib.AbstractContextManager[Any]]


def do_nothing() -> None:
    """The default preparation."""


class SetUp(NamedTuple):
    """How a program prepares for TensorFlow.

    Attributes:
        before_import: Called just before Python's TensorFlow is first needed.
        around_library: Gives the context in which only TensorFlow's C library is loaded. Without
            one, Python's TensorFlow is always used.
    """

    before_import: Callable[[], None] = do_nothing
    around_library: Around | None = contextlib.nullcontext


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
        for some in checkpoint.weights_in(list(graph.sources)[-1], graph.frozen):
            _assign(session, graph.frozen, some)
    for op in graph.start:
        session.run([], {graph.checkpoint: np.array(variables, object)} if variables else {}, [op])

    def run(**inputs: np.ndarray) -> dict[str, np.ndarray]:
        feeds = {graph.inputs[key]: value for key, value in inputs.items()}
        return dict(zip(graph.outputs, session.run([*graph.outputs.values()], feeds), strict=True))

    return results.as_search(run)


def _assign(
    session: _Session, weights: Mapping[str, Weight], arrays: Mapping[str, np.ndarray]
) -> None:
    if any(weight.dtype == "bfloat16" for weight in weights.values()):
        import ml_dtypes  # noqa: F401  It gives NumPy that type.
    if arrays:
        feeds = {weights[k].value: np.asarray(x, weights[k].dtype) for k, x in arrays.items()}
        session.run([], feeds, [weights[name].assign for name in arrays])


def _open(graph: StoredGraph, set_up: SetUp) -> _Session:
    # Once it is imported, Python's TensorFlow costs nothing, and knows the program's devices.
    if set_up.around_library and "tensorflow" not in sys.modules:
        with contextlib.suppress(native.NativeError), set_up.around_library():
            return native.NativeSession(
                graph.graph_def, bytes.fromhex(graph.options), graph.libraries
            )
    set_up.before_import()
    from tt_keras.inference.session import GraphSession

    return GraphSession(graph.graph_def, bytes.fromhex(graph.options))
