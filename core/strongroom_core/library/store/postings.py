"""Reads the keyword index: which passages hold a word, and where."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import apsw
import numpy as np
from numpy.typing import NDArray

from strongroom_core.library.store.arrays import Integers, integers, resized

_MAX_BYTES = 48 * 1024 * 1024
_ENTRY_BYTES = 512


class PostingsCache:
    """An LRU cache for one state of the index. Threads share its arrays, which are read-only."""

    def __init__(self) -> None:
        self._arrays: dict[Hashable, Integers] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable, read: Callable[[], Integers]) -> Integers:
        with self._lock:
            if key in self._arrays:
                array = self._arrays[key] = self._arrays.pop(key)
                return array
        array = read()
        array.flags.writeable = False
        with self._lock:
            if self._arrays.setdefault(key, array) is array:
                self._bytes += array.nbytes + _ENTRY_BYTES
            while self._bytes > _MAX_BYTES:
                self._bytes -= self._arrays.pop(next(iter(self._arrays))).nbytes + _ENTRY_BYTES
        return array


# A position is one number: the passage, then the column, then the word's offset in the column.
POSITION_BITS = 18
PASSAGE_SHIFT = POSITION_BITS + 2
BODY, TITLE, HEADING, PARTS = range(4)

_COLUMN = np.zeros(128, np.int64)
_COLUMN[list(b"bthp")] = np.arange(4) << POSITION_BITS
_LAST_CHARACTER = "\U0010ffff"
_SAMPLES = 24
_SAMPLE_PASSAGES = 128


@dataclass(frozen=True)
class Lengths:
    """How long each passage is, by id. 0 means that it is not in the index."""

    version: int = 0
    units: NDArray[np.uint8] = field(default_factory=lambda: np.empty(0, np.uint8))

    def caught_up(self, connection: apsw.Connection) -> Lengths:
        changes: list[Any] = connection.execute(
            "SELECT block, version, lengths FROM keyword_lengths WHERE version > ?", (self.version,)
        ).fetchall()
        if not changes:
            return self
        per_block = len(changes[0][2])
        size = max(len(self.units), (max(block for block, _, _ in changes) + 1) * per_block)
        units = resized(self.units, size).copy()
        for block, _, lengths in changes:
            units[block * per_block : (block + 1) * per_block] = np.frombuffer(lengths, np.uint8)
        return Lengths(max(version for _, version, _ in changes), units)


def phrase(words: Sequence[str]) -> str:
    """An FTS5 phrase query. Index words hold no quotes, so they need no escaping."""
    return f'"{" ".join(words)}"'


class Postings:
    """Looks up passages with ids below `size`. Every array that it returns is sorted."""

    def __init__(self, connection: apsw.Connection, size: int, cache: PostingsCache) -> None:
        self._connection = connection
        self._size = size
        self._cache = cache

    def matching(self, expression: str) -> Integers:
        passages = self._joined("SELECT group_concat(rowid) FROM keywords(?)", (expression,))
        return passages[: passages.searchsorted(self._size)]

    def positions(self, stem: str) -> Integers:
        return self._cache.get((stem,), lambda: self._positions("term = ?", (stem,)))

    def positions_beyond(self, prefix: str, limit: int) -> Integers:
        """The positions of the longer stems that start with `prefix`, from A on up to `limit`."""
        bounds = (f"{prefix} ", prefix + _LAST_CHARACTER, limit)
        condition = "term >= ? AND term <= ? LIMIT ?"
        return self._cache.get(bounds, lambda: np.sort(self._positions(condition, bounds)))

    def rough_count(self, word: str) -> int:
        """How many passages hold the word, judged from evenly spread samples."""
        step = max(_SAMPLE_PASSAGES, self._size // _SAMPLES)
        sql = (
            "SELECT group_concat(keywords.rowid) FROM json_each(?) CROSS JOIN keywords(?)"
            " WHERE keywords.rowid >= value AND keywords.rowid < value + ?"
        )
        bindings = (json.dumps(list(range(0, self._size, step))), phrase([word]), _SAMPLE_PASSAGES)
        return len(self._joined(sql, bindings)) * step // _SAMPLE_PASSAGES

    def known(self, stems: Iterable[str]) -> list[str]:
        asked = sorted(set(stems))
        sql = (
            "SELECT group_concat(key) FROM json_each(?)"
            " WHERE EXISTS (SELECT 1 FROM keyword_places WHERE term = value)"
        )
        return [asked[at] for at in self._joined(sql, (json.dumps(asked),))]

    def stems_from(self, prefix: str, limit: int) -> list[str]:
        """The first stems that start with `prefix`. Each is one seek, however common it is."""
        rows = self._connection.execute(
            """
            WITH RECURSIVE stems (stem) AS (
                SELECT (SELECT term FROM keyword_places WHERE term >= ?1 AND term <= ?2 LIMIT 1)
                UNION ALL
                SELECT (SELECT term FROM keyword_places
                        WHERE term >= stem || ' ' AND term <= ?2 LIMIT 1)
                FROM stems WHERE stem IS NOT NULL LIMIT ?3)
            SELECT CAST(stem AS BLOB) FROM stems WHERE stem IS NOT NULL
            """,
            (prefix, prefix + _LAST_CHARACTER, limit),
        )
        return [stem.decode(errors="ignore") for (stem,) in rows]

    def first_passages(self, stem: str, limit: int) -> Integers:
        """The passages that hold the stem's first `limit` positions."""
        return np.unique(self._positions("term = ? LIMIT ?", (stem, limit)) >> PASSAGE_SHIFT)

    def _joined(self, sql: str, bindings: tuple[str | int, ...]) -> Integers:
        return self._cache.get(
            (sql, bindings), lambda: integers(self._connection.execute(sql, bindings).get)
        )

    def _positions(self, condition: str, bindings: tuple[str | int, ...]) -> Integers:
        joined, columns = self._connection.execute(
            f"SELECT group_concat(doc << {PASSAGE_SHIFT} | offset), group_concat(col, '')"
            f" FROM (SELECT doc, col, offset FROM keyword_places WHERE {condition})",
            bindings,
        ).get
        positions = integers(joined) | _COLUMN[np.frombuffer((columns or "").encode(), np.uint8)]
        return positions[positions < self._size << PASSAGE_SHIFT]
