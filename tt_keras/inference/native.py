"""A session on TensorFlow's C API. Loading that library takes a fraction of Python's import."""

import contextlib
import ctypes
import functools
import importlib.util
import pathlib
import sys
import weakref
from collections.abc import Iterator, Mapping, Sequence
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p

import numpy as np

_FLOAT, _STRING, _STRING_BYTES = 1, 7, 24
_SHORT_FLOATS = {"bfloat16": 14, "float16": 19}
# Each function's result, and its arguments.
_FUNCTIONS = {
    "TF_NewStatus": (c_void_p, []),
    "TF_DeleteStatus": (None, [c_void_p]),
    "TF_GetCode": (c_int, [c_void_p]),
    "TF_Message": (c_char_p, [c_void_p]),
    "TF_LoadLibrary": (c_void_p, [c_char_p, c_void_p]),
    "TF_NewSessionOptions": (c_void_p, []),
    "TF_DeleteSessionOptions": (None, [c_void_p]),
    "TF_SetConfig": (None, [c_void_p, c_char_p, c_size_t, c_void_p]),
    "TF_NewDeprecatedSession": (c_void_p, [c_void_p, c_void_p]),
    "TF_DeleteDeprecatedSession": (None, [c_void_p, c_void_p]),
    "TF_ExtendGraph": (None, [c_void_p, c_char_p, c_size_t, c_void_p]),
    "TF_Run": (
        None,
        [*[c_void_p] * 4, c_int, c_void_p, c_void_p, c_int, c_void_p, c_int, *[c_void_p] * 2],
    ),
    "TF_AllocateTensor": (c_void_p, [c_int, c_void_p, c_int, c_size_t]),
    "TF_DeleteTensor": (None, [c_void_p]),
    "TF_TensorData": (c_void_p, [c_void_p]),
    "TF_TensorType": (c_int, [c_void_p]),
    "TF_NumDims": (c_int, [c_void_p]),
    "TF_Dim": (c_int64, [c_void_p, c_int]),
    "TF_StringInit": (None, [c_void_p]),
    "TF_StringCopy": (None, [c_void_p, c_char_p, c_size_t]),
    "TF_StringDealloc": (None, [c_void_p]),
    "TF_StringGetDataPointer": (c_void_p, [c_void_p]),
    "TF_StringGetSize": (c_size_t, [c_void_p]),
}


class NativeError(RuntimeError):
    """TensorFlow's library cannot be loaded, or has refused something."""


class NativeSession:
    """Runs a graph whose inputs are strings or floats, and whose outputs are strings or float32.

    It uses the API's older kind of session, which does not infer the graph's shapes again.

    Args:
        graph_def: A serialised `GraphDef`.
        options: A serialised `ConfigProto`.
        libraries: The op libraries of tensorflow-text to load.
    """

    def __init__(self, graph_def: bytes, options: bytes, libraries: Sequence[str]) -> None:
        api = _api()
        for name in libraries:
            with _status() as status:
                path = _folder("tensorflow_text") / "python/ops" / f"{name}{_extension()}"
                api.TF_LoadLibrary(bytes(path), status)
        settings = api.TF_NewSessionOptions()
        with _status() as status:
            api.TF_SetConfig(settings, options, len(options), status)
        with _status() as status:
            self._session = api.TF_NewDeprecatedSession(settings, status)
        api.TF_DeleteSessionOptions(settings)
        # At the exit, the system frees it sooner, and a daemon thread may still be using it.
        weakref.finalize(self, _delete, self._session).atexit = False
        with _status() as status:
            api.TF_ExtendGraph(self._session, graph_def, len(graph_def), status)

    def run(
        self, fetches: Sequence[str], feeds: Mapping[str, np.ndarray], targets: Sequence[str] = ()
    ) -> list[np.ndarray]:
        """Runs some ops, and returns some tensors. Several threads may call it at once."""
        api, outputs = _api(), (c_void_p * len(fetches))()
        with contextlib.ExitStack() as stack:
            inputs = (c_void_p * len(feeds))(
                *(stack.enter_context(_tensor(x)) for x in feeds.values())
            )
            with _status() as status:
                api.TF_Run(
                    *(self._session, None),
                    *(_names(list(feeds)), inputs, len(feeds)),
                    *(_names(fetches), outputs, len(fetches)),
                    *(_names(targets), len(targets), None, status),
                )
            for tensor in outputs:
                stack.callback(api.TF_DeleteTensor, tensor)
            return list(map(_array, outputs))


def _folder(package: str) -> pathlib.Path:
    """Finds a package without importing it."""
    if not ((spec := importlib.util.find_spec(package)) and spec.origin):
        raise NativeError(f"{package} is not installed")
    return pathlib.Path(spec.origin).parent


def _extension() -> str:
    return ".dylib" if sys.platform == "darwin" else ".so"


@functools.cache
def _api() -> ctypes.CDLL:
    name = "libtensorflow_cc.2.dylib" if sys.platform == "darwin" else "libtensorflow_cc.so.2"
    try:
        api = ctypes.CDLL(str(_folder("tensorflow") / name))
        for function, (result, arguments) in _FUNCTIONS.items():
            getattr(api, function).restype, getattr(api, function).argtypes = result, arguments
    except (OSError, AttributeError) as error:
        raise NativeError(str(error)) from None
    return api


@contextlib.contextmanager
def _status() -> Iterator[int]:
    """Yields a status for one call, and raises what that call reports."""
    api = _api()
    status = api.TF_NewStatus()
    try:
        yield status
        if api.TF_GetCode(status):
            raise NativeError(api.TF_Message(status).decode(errors="replace"))
    finally:
        api.TF_DeleteStatus(status)


def _delete(session: int) -> None:
    with _status() as status:
        _api().TF_DeleteDeprecatedSession(session, status)


def _names(names: Sequence[str]) -> ctypes.Array[c_char_p]:
    return (c_char_p * len(names))(*(name.encode() for name in names))


@contextlib.contextmanager
def _tensor(array: np.ndarray) -> Iterator[int]:
    """Yields a copy of an array of `bytes` objects or of numbers."""
    api, is_text = _api(), array.dtype == object
    if not (is_text or array.dtype.name in _SHORT_FLOATS):
        array = array.astype(np.float32, copy=False)
    kind = _STRING if is_text else _SHORT_FLOATS.get(array.dtype.name, _FLOAT)
    width = _STRING_BYTES if is_text else array.itemsize
    shape = (c_int64 * array.ndim)(*array.shape)
    tensor = api.TF_AllocateTensor(kind, shape, array.ndim, array.size * width)
    data = api.TF_TensorData(tensor) or 0
    strings = range(data, data + array.size * width, width) if is_text else range(0)
    if is_text:
        for place, text in zip(strings, array.flat, strict=True):
            api.TF_StringInit(place)
            api.TF_StringCopy(place, text, len(text))
    else:
        flat = array.ravel()
        ctypes.memmove(data, flat.ctypes.data, flat.nbytes)
    try:
        yield tensor
    finally:
        for place in strings:
            api.TF_StringDealloc(place)
        api.TF_DeleteTensor(tensor)


def _array(tensor: int) -> np.ndarray:
    api = _api()
    shape = [api.TF_Dim(tensor, axis) for axis in range(api.TF_NumDims(tensor))]
    data, count = api.TF_TensorData(tensor) or 0, int(np.prod(shape))
    if api.TF_TensorType(tensor) == _FLOAT:
        floats = (ctypes.c_float * count).from_address(data)
        return np.ctypeslib.as_array(floats).reshape(shape).copy()
    strings = [
        ctypes.string_at(api.TF_StringGetDataPointer(place), api.TF_StringGetSize(place))
        for place in range(data, data + count * _STRING_BYTES, _STRING_BYTES)
    ]
    return np.array(strings, object).reshape(shape)
