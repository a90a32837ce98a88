"""One int8 vector for each passage, with the identity of the embedder that made them."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import apsw

from strongroom_core.base.storage.database import Database

if TYPE_CHECKING:
    from strongroom_core.library.store.arrays import Floats
    from strongroom_core.library.store.vector_scan import Matrix

SCALE_BYTES = 4
_FORMER = "former_"


class VectorIndex:
    """Stores each vector as a float32 scale, then int8s. Writes join the caller's transaction.

    While one embedder's vectors are being made, those of the one before can be kept for search.
    """

    def __init__(self, db: Database) -> None:
        self._db = db
        self._matrix: Matrix | None = None
        self._lock = threading.Lock()

    def identity(self) -> str | None:
        identity: str | None = self._db.value("SELECT identity FROM vector_state")
        return identity

    def count(self) -> int:
        return self._db.value("SELECT vectors FROM vector_state") or 0

    def dimensions(self) -> int:
        return self._db.value(f"SELECT length(vector) - {SCALE_BYTES} FROM vectors LIMIT 1") or 0

    def former_identity(self) -> str | None:
        identity: str | None = self._db.value("SELECT identity FROM former_vector_state")
        return identity

    def searchable(self) -> dict[str, int]:
        """How many vectors each embedder has here. The former comes first."""
        return dict(
            self._db.rows(
                """SELECT identity, vectors FROM former_vector_state WHERE vectors UNION ALL
                SELECT identity, vectors FROM vector_state WHERE vectors"""
            )
        )

    def swap_with_former(self, connection: apsw.Connection) -> None:
        # Renaming takes no time, however many there are.
        for table in ("vectors", "vector_state"):
            connection.execute(
                f"""ALTER TABLE {table} RENAME TO swapped;
                ALTER TABLE {_FORMER}{table} RENAME TO {table};
                ALTER TABLE swapped RENAME TO {_FORMER}{table}"""
            )

    def drop_former(self, connection: apsw.Connection) -> None:
        connection.execute("DELETE FROM former_vectors; DELETE FROM former_vector_state")

    def reset(self, connection: apsw.Connection, identity: str | None) -> None:
        """Drops every vector but the former. Comes before the first `add`."""
        connection.execute("DELETE FROM vectors; DELETE FROM vector_state")
        connection.execute(
            "INSERT INTO vector_state(identity, epoch, vectors, removals) "
            "VALUES (?, random(), 0, 0)",
            (identity,),
        )

    def add(self, connection: apsw.Connection, passage_ids: Sequence[int], vectors: Floats) -> None:
        from strongroom_core.library.store.vector_scan import quantise

        stored = (record.tobytes() for record in quantise(vectors))
        self.add_quantised(connection, zip(passage_ids, stored, strict=True))

    def add_quantised(self, connection: apsw.Connection, rows: Iterable[tuple[int, bytes]]) -> None:
        """Stores vectors, except for a passage that has one or was removed meanwhile."""
        before = connection.total_changes()
        connection.executemany(
            "INSERT OR IGNORE INTO vectors (passage_id, vector)"
            " SELECT id, ?2 FROM passages WHERE id = ?1",
            rows,
        )
        added = connection.total_changes() - before
        connection.execute("UPDATE vector_state SET vectors = vectors + ?", (added,))

    def quantised(self, passage_ids: Iterable[int]) -> dict[int, bytes]:
        """The stored vectors of those passages that have one."""
        return dict(
            self._db.rows(
                "SELECT passage_id, vector FROM vectors"
                " WHERE passage_id IN (SELECT value FROM json_each(?))",
                (json.dumps(list(passage_ids)),),
            )
        )

    def remove(self, connection: apsw.Connection, passage_ids: Iterable[int]) -> None:
        listed = json.dumps(list(passage_ids))
        for prefix in ("", _FORMER):
            connection.execute(
                f"DELETE FROM {prefix}vectors WHERE passage_id IN (SELECT value FROM json_each(?))",
                (listed,),
            )
            connection.execute(
                f"UPDATE {prefix}vector_state SET vectors = vectors - ?1, removals = removals + ?1",
                (connection.changes(),),
            )

    def matrix(self, identity: str | None = None) -> Matrix:
        """Every vector, in memory. The first call loads them; later ones read only the changes.

        Given an `identity`, it has only vectors of that embedder, which may be the former one.
        """
        from strongroom_core.library.store.vector_scan import Matrix

        with self._lock, self._db.read() as connection:
            prefix = _FORMER if identity and identity == self.former_identity() else ""
            if identity and not prefix and identity != self.identity():
                return Matrix(0, 0)
            state = connection.execute(f"SELECT epoch, removals FROM {prefix}vector_state").get
            epoch, removals = state or (0, 0)
            if self._matrix is None or self._matrix.epoch != epoch or self._matrix.is_wasteful:
                # Assigned before loading, so that the old copy is freed first.
                self._matrix = Matrix(epoch, removals)
            self._matrix = self._matrix.caught_up(connection, f"{prefix}vectors", removals)
            return self._matrix
