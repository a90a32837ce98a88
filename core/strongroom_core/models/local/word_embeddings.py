"""A table of word embeddings in 4 bits, with 4 more for the commonest tokens."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from strongroom_core.models.local.layers import WIDTH

# The vocabulary is in order of frequency. The file starts with a row for each of these tokens
# that holds what its main row lost in rounding.
_COMMON_TOKENS = 16_384
_BLOCK = 32
_ROW = np.dtype([("scales", "<f2", WIDTH // _BLOCK), ("levels", "u1", WIDTH // 2)])


class WordEmbeddings:
    def __init__(self, file: Path) -> None:
        # Not mapped, since Windows could then not replace the file.
        self._corrections, self._rows = np.split(np.fromfile(file, _ROW), [_COMMON_TOKENS])

    def look_up(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        ids = np.array(tokens)
        vectors, is_common = _dequantise(self._rows[ids]), ids < _COMMON_TOKENS
        vectors[is_common] += _dequantise(self._corrections[ids[is_common]])
        return vectors


def pack_embeddings(table: NDArray[Any]) -> bytes:
    """Returns the file that `WordEmbeddings` reads."""
    rows = np.concatenate([_quantise(part) for part in np.array_split(table, 32)])
    lost = table[:_COMMON_TOKENS] - _dequantise(rows[:_COMMON_TOKENS])
    return _quantise(lost).tobytes() + rows.tobytes()


def _quantise(vectors: NDArray[Any]) -> NDArray[np.void]:
    blocks = vectors.astype(np.float32).reshape(len(vectors), -1, _BLOCK)
    # The levels run from -8 to 7, and a block's largest value is given -8 whatever its sign.
    largest = np.take_along_axis(blocks, np.abs(blocks).argmax(axis=2, keepdims=True), axis=2)
    scales = (largest / -8).astype(np.float16)
    levels = np.rint(blocks / np.where(scales == 0, 1, scales)).clip(-8, 7) + 8
    low, high = np.split(levels.astype(np.uint8).reshape(len(vectors), WIDTH), 2, axis=1)
    rows = np.empty(len(vectors), _ROW)
    rows["scales"], rows["levels"] = scales[..., 0], low | high << 4
    return rows


def _dequantise(rows: NDArray[np.void]) -> NDArray[np.float32]:
    levels = np.hstack([rows["levels"] & 15, rows["levels"] >> 4]).astype(np.float32) - 8
    vectors: NDArray[np.float32] = levels * rows["scales"].repeat(_BLOCK, axis=1)
    return vectors
