"""Writes and reads gzipped TFRecord files of `tf.train.Example`s, without TensorFlow.

TensorFlow's own writer would cost every worker of `tt-prepare` its import and its memory.
"""

import gzip
import pathlib
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence

import google_crc32c
from google.protobuf import descriptor_pb2, message_factory, text_format

# The part of `tf.train.Example` that we write. Its map is spelled as a list, which is the same in
# bytes and keeps its order, so that equal data has equal digests.
_SCHEMA = """
    name: "example.proto" syntax: "proto3"
    message_type { name: "Example" field { name: "features" number: 1 type_name: "Features" } }
    message_type {
        name: "Features"
        field { name: "feature" number: 1 type_name: "Entry" label: LABEL_REPEATED }
    }
    message_type {
        name: "Entry"
        field { name: "key" number: 1 type: TYPE_STRING }
        field { name: "value" number: 2 type_name: "Feature" }
    }
    message_type {
        name: "Feature"
        field { name: "float_list" number: 2 type_name: "FloatList" }
        field { name: "int64_list" number: 3 type_name: "Int64List" }
    }
    message_type {
        name: "FloatList" field { name: "value" number: 1 type: TYPE_FLOAT label: LABEL_REPEATED }
    }
    message_type {
        name: "Int64List" field { name: "value" number: 1 type: TYPE_INT64 label: LABEL_REPEATED }
    }
"""
_FILE = text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto())
_Example = message_factory.GetMessages([_FILE])["Example"]


def encode_example(integers: Mapping[str, Sequence[int]], floats: Mapping[str, float]) -> bytes:
    """Serialises a `tf.train.Example` of integer lists and single floats."""
    example = _Example()
    for key, values in integers.items():
        example.features.feature.add(key=key).value.int64_list.value.extend(map(int, values))
    for key, value in floats.items():
        example.features.feature.add(key=key).value.float_list.value.append(value)
    return bytes(example.SerializeToString())


def write_shard(path: pathlib.Path, records: Iterable[bytes]) -> None:
    """Writes records, each between its length and its checksums."""
    with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) as file:
        for record in records:
            length = struct.pack("<Q", len(record))
            file.write(length + _checksum(length) + record + _checksum(record))


def read_shard(path: str) -> Iterator[dict[str, Sequence[float]]]:
    """Yields each record's features. `DataFolder.shards` has checked that the file is whole."""
    with gzip.open(path) as file:
        while header := file.read(12):
            record = file.read(struct.unpack_from("<Q", header)[0] + 4)[:-4]
            yield {
                entry.key: entry.value.int64_list.value or entry.value.float_list.value
                for entry in _Example.FromString(record).features.feature
            }


def _checksum(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)
