"""Writes gzipped TFRecord files of `tf.train.Example`s.

TensorFlow's own writer would cost every worker of `tt-prepare` its import and its memory, for two
small and frozen formats.
"""

import functools
import gzip
import pathlib
import struct
from collections.abc import Iterable, Mapping, Sequence

import google_crc32c


def encode_example(integers: Mapping[str, Sequence[int]], floats: Mapping[str, float]) -> bytes:
    """Serialises a `tf.train.Example` of integer lists and single floats."""
    features = {
        **{k: _field(3, _field(1, b"".join(map(_varint, v)))) for k, v in integers.items()},
        **{k: _field(2, _field(1, struct.pack("<f", v))) for k, v in floats.items()},
    }
    entries = (_field(1, _field(1, k.encode()) + _field(2, v)) for k, v in features.items())
    return _field(1, b"".join(entries))


def write_shard(path: pathlib.Path, records: Iterable[bytes]) -> None:
    """Writes records, each between its length and its checksums."""
    with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) as file:
        for record in records:
            length = struct.pack("<Q", len(record))
            file.write(length + _checksum(length) + record + _checksum(record))


def _field(number: int, content: bytes) -> bytes:
    return _varint(number << 3 | 2) + _varint(len(content)) + content


@functools.lru_cache(maxsize=65536)
def _varint(value: int) -> bytes:
    value &= 2**64 - 1
    groups = [value >> shift & 0x7F for shift in range(0, max(value.bit_length(), 1), 7)]
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


def _checksum(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)
