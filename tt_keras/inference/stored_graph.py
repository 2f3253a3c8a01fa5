"""A traced and optimised search, as the cache keeps it. It holds no weights. No TensorFlow."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

_DIGEST_BYTES = 32
_NONE: Mapping[str, Any] = {}


class Weight(NamedTuple):
    """A variable of the graph: the tensor to feed its value to, and the op that assigns that."""

    value: str
    assign: str
    shape: list[int]
    dtype: str = "float32"


class StoredGraph(NamedTuple):
    """All that a session needs to run a search. Tensors and ops go by their names.

    Attributes:
        graph_def: The serialised `GraphDef`.
        options: The serialised `ConfigProto` of its session, in hexadecimal.
        inputs: The tensor of each of the search's arguments.
        outputs: The tensor of each of its results.
        start: The ops to run once, in order, before the first search.
        libraries: The op libraries of tensorflow-text that it needs.
        weights: A model folder's variables.
        frozen: Those of a pretrained encoder.
        sources: The size and the time of each file of that encoder, the weights' file last.
        checkpoint: For an export, the tensor that takes the path of its variables.
    """

    graph_def: bytes = b""
    options: str = ""
    inputs: Mapping[str, str] = _NONE
    outputs: Mapping[str, str] = _NONE
    start: Sequence[str] = ()
    libraries: Sequence[str] = ()
    weights: Mapping[str, Weight] = _NONE
    frozen: Mapping[str, Weight] = _NONE
    sources: Mapping[str, list[int]] = _NONE
    checkpoint: str = ""

    def to_bytes(self) -> bytes:
        """Serialises it, behind a digest."""
        content = json.dumps(self[1:]).encode() + b"\n" + self.graph_def
        return hashlib.sha256(content).digest() + content

    @classmethod
    def from_bytes(cls, stored: bytes) -> "StoredGraph | None":
        """Reads what `to_bytes` wrote, or returns None if that is damaged."""
        digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        if hashlib.sha256(content).digest() != digest:
            return None
        header, _, graph_def = content.partition(b"\n")
        graph = cls(graph_def, *json.loads(header))

        def weights(listed: Mapping[str, Any]) -> dict[str, Weight]:
            return {name: Weight(*fields) for name, fields in listed.items()}

        return graph._replace(weights=weights(graph.weights), frozen=weights(graph.frozen))
