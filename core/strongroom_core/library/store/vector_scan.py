"""The int8 vectors in memory, and the exact scan over them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import apsw
import numkong
import numpy as np
from numpy.typing import NDArray

from strongroom_core.library.store.arrays import Floats, Integers, integers

# Growing by blocks never copies the vectors. A block's unused rows take no memory.
BLOCK_ROWS = 16_384
# The similarity of a passage that has no vector: below any cosine.
ABSENT = -2.0


def quantise(vectors: Floats) -> NDArray[np.void]:
    """One record for each row: its own scale, and its values as multiples of that."""
    vectors = np.nan_to_num(np.asarray(vectors, np.float32), posinf=0, neginf=0)
    records = np.empty(len(vectors), _record(vectors.shape[1]))
    records["scale"] = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
    records["values"] = np.rint(vectors / records["scale"][:, None])
    return records


@dataclass(frozen=True)
class Matrix:
    """A snapshot of the vectors in memory.

    A later one shares its blocks, and only fills rows that this one never reads.
    """

    epoch: int
    removals: int
    arrival: int = 0
    blocks: tuple[NDArray[np.int8], ...] = ()
    scales: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    # The row of each passage id, or -1.
    rows: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    dead: int = 0

    @staticmethod
    def of(stored: Sequence[bytes]) -> Matrix:
        """A few vectors as they are stored, whose ids are their places. An empty one is absent."""
        present = np.array([bool(each) for each in stored])
        records = np.frombuffer(
            b"".join(stored), _record(len(max(stored, key=len)) - _record(0).itemsize)
        )
        values = np.ascontiguousarray(records["values"])
        blocks = tuple(values[at : at + BLOCK_ROWS] for at in range(0, len(values), BLOCK_ROWS))
        rows = np.where(present, present.cumsum() - 1, -1)
        return Matrix(0, 0, blocks=blocks, scales=records["scale"].copy(), rows=rows)

    @property
    def dimensions(self) -> int:
        return self.blocks[0].shape[1] if self.blocks else 0

    @property
    def is_wasteful(self) -> bool:
        return self.dead * 4 > len(self.scales)

    def similarities(self, query: Floats) -> Floats:
        """The cosine of each passage with a unit vector, by passage id."""
        (record,) = quantise(query[None])
        values = np.ascontiguousarray(record["values"])[None]
        count = len(self.scales)
        cosines = np.empty(count + 1, np.float32)
        for start, block in zip(range(0, count, BLOCK_ROWS), self.blocks, strict=True):
            end = min(count, start + BLOCK_ROWS)
            dots = cosines[start:end]
            numkong.cdist(values, block[: end - start], metric="dot", out=dots[None])
            dots *= self.scales[start:end] * record["scale"]
        cosines[-1] = ABSENT
        return cosines.take(self.rows, mode="wrap")

    def vectors(self, passage_ids: Integers) -> Floats:
        """The vectors of passages that have one."""
        rows = self.rows[passage_ids]
        values = [self.blocks[row // BLOCK_ROWS][row % BLOCK_ROWS] for row in rows.tolist()]
        return np.array(values, np.float32) * self.scales[rows, None]

    def caught_up(self, connection: apsw.Connection, table: str, removals: int) -> Matrix:
        matrix = self._with_arrivals(connection, table)
        # A thread with an older view of the database must not judge newer rows.
        if removals <= self.removals:
            return matrix
        kept = integers(connection.execute(f"SELECT group_concat(passage_id) FROM {table}").get)
        rows = np.full_like(matrix.rows, -1)
        rows[kept] = matrix.rows[kept]
        return replace(matrix, removals=removals, rows=rows, dead=len(matrix.scales) - len(kept))

    def _with_arrivals(self, connection: apsw.Connection, table: str) -> Matrix:
        blocks, scales, passages = list(self.blocks), [self.scales], []
        count, arrival = len(self.scales), self.arrival
        while batch := _read(connection, table, arrival, BLOCK_ROWS - count % BLOCK_ROWS):
            arrival, passage_ids, records = batch
            start = count % BLOCK_ROWS
            if start == 0:
                blocks.append(np.empty((BLOCK_ROWS, records["values"].shape[1]), np.int8))
            blocks[-1][start : start + len(records)] = records["values"]
            scales.append(records["scale"].copy())
            passages.append(passage_ids)
            count += len(records)
        if not passages:
            return self
        arrived = np.concatenate(passages)
        rows = np.full(max(len(self.rows), arrived.max() + 1), -1, np.int64)
        rows[: len(self.rows)] = self.rows
        rows[arrived] = np.arange(len(self.scales), count)
        return replace(
            self, arrival=arrival, blocks=tuple(blocks), scales=np.concatenate(scales), rows=rows
        )


def _record(dimensions: int) -> np.dtype[Any]:
    return np.dtype([("scale", "<f4"), ("values", "i1", (dimensions,))])


def _read(
    connection: apsw.Connection, table: str, after: int, limit: int
) -> tuple[int, Integers, NDArray[np.void]] | None:
    last, passage_ids, joined = connection.execute(
        "SELECT max(arrival), group_concat(passage_id), CAST(group_concat(vector, '') AS BLOB)"
        f" FROM (SELECT * FROM {table} WHERE arrival > ? ORDER BY arrival LIMIT ?)",
        (after, limit),
    ).get
    if last is None:
        return None
    passages = integers(passage_ids)
    dimensions = len(joined) // len(passages) - _record(0).itemsize
    return last, passages, np.frombuffer(joined, _record(dimensions))
