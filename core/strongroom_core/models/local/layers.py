"""What the graphs of the converted models have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from strongroom_core.models.local.graph import FLOAT, Graph

Weights = Mapping[str, NDArray[Any]]

# A graph takes the word embeddings of one sequence.
INPUT = "embeddings"
WIDTH = 384


class Transformer(ABC):
    """Adds a checkpoint's layers to a graph, by the names of their weights."""

    def __init__(self, weights: Weights, epsilon: float) -> None:
        self._weights = weights
        self._epsilon = epsilon
        self._graph = Graph()
        self._add = self._graph.add

    def _feed_forward(self, layer: str, attended: str, hidden: str) -> str:
        """All of a layer that follows its attention."""
        hidden = self._output(f"{layer}.attention.output", attended, hidden)
        inner = self._add("Gelu", self._linear(f"{layer}.intermediate.dense")(hidden))
        return self._output(f"{layer}.output", inner, hidden)

    def _split_heads(self, values: str, heads: int, order: list[int]) -> str:
        split = self._add("Reshape", values, integers(0, heads, WIDTH // heads))
        return self._add("Transpose", split, perm=order)

    def _join_heads(self, values: str) -> str:
        by_token = self._add("Transpose", values, perm=[1, 0, 2])
        return self._add("Reshape", by_token, integers(0, WIDTH))

    def _output(self, name: str, values: str, residual: str) -> str:
        summed = self._add("Add", self._linear(f"{name}.dense")(values), residual)
        return self._normalise(f"{name}.LayerNorm", summed)

    @abstractmethod
    def _linear(self, name: str, factor: float = 1) -> Callable[[str], str]:
        """A dense layer, whose output is multiplied by `factor`."""

    def _normalise(self, name: str, values: str) -> str:
        return self._add(
            "LayerNormalization", values, *self._parameters(name), epsilon=self._epsilon
        )

    def _floats(self, values: NDArray[Any]) -> str:
        """Stores values in 16 bits, for use in 32."""
        return self._add("Cast", values.astype(np.float16), to=FLOAT)

    def _parameters(self, name: str) -> list[NDArray[np.float32]]:
        return [self._weights[f"{name}.{part}"].astype(np.float32) for part in ("weight", "bias")]


def integers(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)
