"""Builds the ONNX graph of a MiniLM sentence encoder, which is a BERT, with quantised weights.

The graph takes the word embeddings of one sequence, and gives a vector for each token.
"""

import math
from collections.abc import Callable

import numpy as np

from strongroom_core.models.local.graph import MICROSOFT
from strongroom_core.models.local.layers import INPUT, WIDTH, Transformer, Weights, integers

_HEADS = 12
# With all 8 bits, a sum of products overflows on a processor that lacks VNNI.
_LARGEST_LEVEL = 63


def encoder_graph(weights: Weights) -> bytes:
    return _Encoder(weights, epsilon=1e-12).build()


class _Encoder(Transformer):
    def build(self) -> bytes:
        add, weights = self._add, self._weights
        first_segment = weights["embeddings.token_type_embeddings.weight"][0]
        table = self._floats(weights["embeddings.position_embeddings.weight"] + first_segment)
        positions = add("Slice", table, integers(0), add("Shape", INPUT, end=1))
        hidden = self._normalise("embeddings.LayerNorm", add("Add", INPUT, positions))
        for number in range(sum(name.endswith("self.query.weight") for name in weights)):
            layer = f"encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", hidden)
            hidden = self._feed_forward(layer, attended, hidden)
        batch = add("Unsqueeze", hidden, integers(0))
        return self._graph.serialise(INPUT, ["tokens", WIDTH], batch)

    def _attend(self, name: str, hidden: str) -> str:
        def project(part: str, order: list[int], factor: float = 1) -> str:
            return self._split_heads(self._linear(f"{name}.{part}", factor)(hidden), _HEADS, order)

        queries = project("query", [1, 0, 2], factor=1 / math.sqrt(WIDTH / _HEADS))
        attention = self._add("Softmax", self._add("MatMul", queries, project("key", [1, 2, 0])))
        return self._join_heads(self._add("MatMul", attention, project("value", [1, 0, 2])))

    def _linear(self, name: str, factor: float = 1) -> Callable[[str], str]:
        """Has one scale for each output, which is three times as fast as one for each block."""
        weight, bias = (each * np.float32(factor) for each in self._parameters(name))
        scales = np.abs(weight).max(axis=1) / np.float32(_LARGEST_LEVEL)
        levels = np.rint(weight.T / scales).astype(np.int8)
        return lambda values: self._add(
            "DynamicQuantizeMatMul", values, levels, scales, None, bias, domain=MICROSOFT
        )
