"""Gives an id to each document that the user's work refers to, and knows where it is now."""

import json
import secrets
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.storage.database import Database

# For `WHERE document IN ...`. A path has several ids once a document has been moved over another.
IDS_AT_PATH = "(SELECT id FROM documents WHERE path = ?)"


class Revision(NamedTuple):
    """A document's bytes, and the file that held them. Each is empty where it is not known.

    `file_key` stays the same when a file is renamed, and is another for a copy of it.
    """

    digest: str
    file_key: str


class KnownDocument(NamedTuple):
    """A document that has an id. `previous` is what its path held before the last change."""

    id: str
    path: str
    latest: Revision
    previous: Revision


class DocumentIds:
    """Stores the ids in app.db, so that they outlive a rebuilt corpus and travel with a backup.

    They are random, so that two copies of app.db can be merged.
    """

    def __init__(self, db: Database) -> None:
        self._db = db

    def assign(self, path: str, digest: str = "") -> str:
        """Returns the id of the document at a path, which gets one if it has none."""
        query = "SELECT id FROM documents WHERE path = ? ORDER BY arrived DESC LIMIT 1"
        if known := self._db.value(query, (path,)):
            return str(known)
        with self._db.write() as connection:
            connection.execute(
                "INSERT INTO documents(id, path, digest, arrived) SELECT ?1, ?2, ?3, ?4 "
                "WHERE NOT EXISTS (SELECT 1 FROM documents WHERE path = ?2)",
                (secrets.token_hex(8), path, digest, time.time()),
            )
            return str(self._db.value(query, (path,)))

    def paths(self, ids: Iterable[str]) -> dict[str, str]:
        """Where each of these documents is now, or was last seen."""
        query = "SELECT id, path FROM documents WHERE id IN (SELECT value FROM json_each(?))"
        return dict(self._db.rows(query, (json.dumps(list(ids)),)))

    def anchor(self, passage: Passage) -> Passage:
        """Returns the passage with its document's id, as it must be when it is stored."""
        if passage.document or passage.is_calculation:
            return passage
        return replace(passage, document=self.assign(passage.path, passage.digest))

    def follow(self, passage: Passage) -> Passage:
        """Returns a stored passage under the path that its document has now."""
        path = self._db.value("SELECT path FROM documents WHERE id = ?", (passage.document,))
        return replace(passage, path=path) if path and path != passage.path else passage

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM documents"))

    def all(self) -> list[KnownDocument]:
        rows = self._db.rows(
            "SELECT id, path, digest, file_key, previous_digest, previous_file_key FROM documents"
        )
        return [KnownDocument(r[0], r[1], Revision(*r[2:4]), Revision(*r[4:])) for r in rows]

    def update(self, paths: Mapping[str, str], revisions: Mapping[str, Revision]) -> None:
        """Records, by id, where documents have moved to and what they hold now."""
        with self._db.write() as connection:
            connection.executemany(
                """UPDATE documents SET digest = ?2, file_key = ?3,
                    previous_digest = iif(digest = ?2, previous_digest, digest),
                    previous_file_key = iif(digest = ?2, previous_file_key, file_key)
                WHERE id = ?1""",
                [(id_, *revision) for id_, revision in revisions.items()],
            )
            # Documents that share a path keep their order, whatever the clock says.
            in_order = self._db.rows("SELECT id FROM documents ORDER BY arrived")
            connection.executemany(
                """UPDATE documents SET path = ?1, previous_digest = '', previous_file_key = '',
                    arrived = (SELECT max(?2, coalesce(max(arrived) + 1, 0))
                        FROM documents WHERE path = ?1)
                WHERE id = ?3""",
                [(paths[id_], time.time(), id_) for (id_,) in in_order if id_ in paths],
            )
