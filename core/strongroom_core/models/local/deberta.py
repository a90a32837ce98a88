"""Builds the ONNX graph of a DeBERTa-v3-xsmall classifier, with 8-bit weights.

The graph takes the word embeddings of one sequence, and gives the probability of each label.
"""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from strongroom_core.models.local.graph import FLOAT, MICROSOFT, Graph
from strongroom_core.models.local.layers import INPUT, WIDTH, Transformer, Weights, integers

MAX_TOKENS = 512
_LAYERS = 12
_HEADS = 6
_BUCKETS = 256
# Weights and activations have one scale for each block of this many. DeBERTa's activations have
# outliers, which ruin a scale that is shared by a whole tensor.
_BLOCK = 32


def classifier_graph(weights: Weights) -> bytes:
    return _Classifier(weights, epsilon=1e-7).build()


class _Linear:
    """A dense layer whose weights are stored in 8 bits."""

    def __init__(self, graph: Graph, weight: NDArray[Any], bias: NDArray[Any]) -> None:
        self._add, self._shape = graph.add, weight.shape
        blocks = weight.reshape(len(weight), -1, _BLOCK)
        scales = (np.abs(blocks).max(axis=2) / np.float32(127)).astype(np.float16)
        levels = np.rint(blocks / scales[..., None]).clip(-127, 127) + 128
        self._levels = graph.constant(levels.astype(np.uint8))
        self._scales = graph.add("Cast", scales, to=FLOAT)
        self._bias = graph.constant(bias)

    def __call__(self, values: str) -> str:
        outputs, inputs = self._shape
        return self._add(
            "MatMulNBits",
            *(values, self._levels, self._scales, None, None, self._bias),
            domain=MICROSOFT,
            K=inputs,
            N=outputs,
            bits=8,
            block_size=_BLOCK,
            accuracy_level=4,  # Multiplies in 8 bits too.
        )

    def of_constant(self, values: str) -> str:
        """Applies the layer with operators that onnxruntime runs once, when it loads the graph."""
        add = self._add
        levels = add("Sub", add("Cast", self._levels, to=FLOAT), np.array(128, np.float32))
        blocks = add("Mul", levels, add("Unsqueeze", self._scales, integers(2)))
        weight = add("Reshape", blocks, integers(*self._shape))
        return add("Gemm", values, weight, self._bias, transB=1)


class _Classifier(Transformer):
    def build(self) -> bytes:
        add = self._add
        hidden = self._normalise("deberta.embeddings.LayerNorm", INPUT)
        relative = self._floats(self._weights["deberta.encoder.rel_embeddings.weight"])
        relative = self._normalise("deberta.encoder.LayerNorm", relative)
        positions = self._relative_positions()
        for number in range(_LAYERS):
            layer = f"deberta.encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", hidden, relative, *positions)
            if number == _LAYERS - 1:
                # Only the first token is classified.
                attended, hidden = (add("Gather", x, integers(0)) for x in (attended, hidden))
            hidden = self._feed_forward(layer, attended, hidden)
        pooled = add("Gelu", self._exact_linear("pooler.dense", hidden))
        probabilities = add("Softmax", self._exact_linear("classifier", pooled))
        return self._graph.serialise(INPUT, ["tokens", WIDTH], probabilities)

    def _relative_positions(self) -> tuple[str, str, str]:
        """Returns where the buckets in use start and end, and the bucket of each two tokens."""
        add, one = self._add, integers(1)
        length = add("Shape", INPUT, end=1)
        places = add("Slice", np.arange(MAX_TOKENS, dtype=np.int64), integers(0), length)
        distances = add("Sub", add("Unsqueeze", places, one), places)
        # A negative distance counts from the table's end.
        table = [_bucket(each) for each in (*range(MAX_TOKENS), *range(1 - MAX_TOKENS, 0))]
        buckets = add("Gather", integers(*table), distances)
        start, last = (
            add("Reshape", add(limit, buckets), one) for limit in ("ReduceMin", "ReduceMax")
        )
        indices = add("Expand", add("Sub", buckets, start), integers(_HEADS, 1, 1))
        return start, add("Add", last, one), indices

    def _attend(
        self, name: str, hidden: str, relative: str, start: str, end: str, indices: str
    ) -> str:
        """Disentangled attention: content to content, to position, and position to content."""
        add = self._add
        rows = partial(self._split_heads, heads=_HEADS, order=[1, 0, 2])
        columns = partial(self._split_heads, heads=_HEADS, order=[1, 2, 0])
        query = self._linear(f"{name}.query_proj", factor=1 / math.sqrt(3 * WIDTH / _HEADS))
        key, value = self._linear(f"{name}.key_proj"), self._linear(f"{name}.value_proj")
        queries, keys = rows(query(hidden)), columns(key(hidden))
        position_queries = add("Slice", rows(query.of_constant(relative)), start, end, integers(1))
        position_keys = add("Slice", columns(key.of_constant(relative)), start, end, integers(2))
        to_position = add("GatherElements", add("MatMul", queries, position_keys), indices, axis=2)
        to_content = add("GatherElements", add("MatMul", position_queries, keys), indices, axis=1)
        scores = add("Add", add("Add", add("MatMul", queries, keys), to_position), to_content)
        return self._join_heads(add("MatMul", add("Softmax", scores), rows(value(hidden))))

    def _linear(self, name: str, factor: float = 1) -> _Linear:
        weight, bias = (each * np.float32(factor) for each in self._parameters(name))
        return _Linear(self._graph, weight, bias)

    def _exact_linear(self, name: str, values: str) -> str:
        weight, bias = self._parameters(name)
        return self._add("Gemm", values, self._floats(weight), bias, transB=1)


def _bucket(distance: int) -> int:
    """The row of the relative embeddings for a distance. Far distances share rows."""
    size, near = abs(distance), _BUCKETS // 2
    if size > near:
        share = math.log(size / near) / math.log((MAX_TOKENS - 1) / near)
        size = near + math.ceil(share * (near - 1))
    return _BUCKETS + (size if distance > 0 else -size)
