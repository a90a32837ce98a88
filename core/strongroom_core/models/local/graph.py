"""Writes an ONNX graph. The numbers of the fields are those of onnx.proto.

A converted model is known by its SHA-256, so its bytes must not vary with a library's version.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The name of a value in the graph, a constant, or None for an optional input that is left out.
Input = str | NDArray[Any] | None
Attribute = int | float | list[int]

FLOAT = 1
MICROSOFT = "com.microsoft"
_ELEMENT_TYPES = {"float32": FLOAT, "uint8": 2, "int8": 3, "int64": 7, "float16": 10}
_IR_VERSION = 9
_OPERATOR_SETS = {"": 20, MICROSOFT: 1}


class Graph:
    """A graph with one input and one output, both of floats."""

    def __init__(self) -> None:
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []

    def constant(self, values: NDArray[Any]) -> str:
        """Stores the values, and returns their name."""
        name = f"constant{len(self._constants)}"
        self._constants.append(
            _field(1, *values.shape)
            + _field(2, _ELEMENT_TYPES[values.dtype.name])
            + _field(8, name)
            + _field(9, values.tobytes())
        )
        return name

    def add(self, operator: str, *inputs: Input, domain: str = "", **attributes: Attribute) -> str:
        """Adds a node, and returns the name of its output."""
        names = [self.constant(x) if isinstance(x, np.ndarray) else x or "" for x in inputs]
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(
            _field(1, *names)
            + _field(2, output)
            + _field(4, operator)
            + _field(5, *(_attribute(*each) for each in attributes.items()))
            + _field(7, domain)
        )
        return output

    def serialise(self, input_name: str, input_shape: Sequence[int | str], output: str) -> bytes:
        sizes = [_field(1 if isinstance(size, int) else 2, size) for size in input_shape]
        graph = (
            _field(1, *self._nodes)
            + _field(2, "graph")
            + _field(5, *self._constants)
            + _field(11, _float_value(input_name, _field(2, _field(1, *sizes))))
            + _field(12, _float_value(output))
        )
        sets = [_field(1, name) + _field(2, version) for name, version in _OPERATOR_SETS.items()]
        return _field(1, _IR_VERSION) + _field(7, graph) + _field(8, *sets)


def _float_value(name: str, shape: bytes = b"") -> bytes:
    return _field(1, name) + _field(2, _field(1, _field(1, FLOAT) + shape))


def _attribute(name: str, value: Attribute) -> bytes:
    if isinstance(value, float):
        return _field(1, name) + _field(2, value) + _field(20, 1)
    if isinstance(value, int):
        return _field(1, name) + _field(3, value) + _field(20, 2)
    return _field(1, name) + _field(8, *value) + _field(20, 7)


def _field(number: int, *values: int | float | str | bytes) -> bytes:
    """Encodes a field of Protocol Buffers, once for each value."""
    parts = []
    for value in values:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        elif isinstance(value, float):
            parts += [_varint(number << 3 | 5), np.float32(value).tobytes()]
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    number %= 2**64
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    return bytes([*encoded, number])
