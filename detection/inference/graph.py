"""What an ONNX file holds, read from its protobuf encoding so that a device needs no `onnx` package."""

import base64
from collections.abc import Iterator

from detection.inference.manifest import ModelError

# From onnx.proto: for each message on a way to a tensor, its fields that hold further such messages.
NESTED = {
    "model": {7: "graph", 20: "training", 25: "function"},
    "training": {1: "graph", 2: "graph"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
    "tensor": {},
}
EXTERNAL_DATA = 13  # TensorProto.external_data
NODE_DOMAIN = 7  # NodeProto.domain; outside the standard set, an operator such as EPContext can name a file
MAX_DEPTH = 32
METADATA = 14  # ModelProto.metadata_props, each with a key (1) and a value (2)
# A model may carry a second ONNX model under this key, in base64: itself in 8 bits. One file and one checksum then
# serve a processor, which is fastest in 8 bits, and TensorRT, which refuses unsigned ones.
INT8_KEY = "bluecast.int8"


def graph_for(content: bytes, *, processor: bool) -> bytes:
    """The model to load on a processor or a GPU, once it is known to name no other file."""
    try:
        for number, entry in _fields(memoryview(content)) if processor else ():
            if number == METADATA and bytes((pair := dict(_fields(entry))).get(1, b"")) == INT8_KEY.encode():
                content = base64.b64decode(pair[2])
        _walk(memoryview(content), "model", 0)
        return content
    except (IndexError, KeyError, ValueError) as error:
        raise ModelError("This is not an ONNX file.") from error


def _walk(message: memoryview, kind: str, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ModelError("The model's graphs are nested too deeply.")
    for number, value in _fields(message):
        if kind == "tensor" and number == EXTERNAL_DATA:
            raise ModelError("The model keeps weights in other files. Export it as one file.")
        if kind == "node" and number == NODE_DOMAIN and bytes(value) not in (b"", b"ai.onnx"):
            raise ModelError("The model uses operators outside the ONNX standard.")
        if number in NESTED[kind]:
            _walk(value, NESTED[kind][number], depth + 1)


def _fields(message: memoryview) -> Iterator[tuple[int, memoryview]]:
    """The length-delimited fields; numbers are skipped."""
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        if key & 7 == 0:
            _, at = _varint(message, at)
        elif key & 7 == 2:
            length, at = _varint(message, at)
            yield key >> 3 & 0x1FFFFFFF, message[at : at + length]
            at += length
        else:
            at += {1: 8, 5: 4}[key & 7]


def _varint(message: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for count in range(10):
        value |= (message[at + count] & 0x7F) << 7 * count
        if message[at + count] < 0x80:
            return value, at + count + 1
    raise IndexError
