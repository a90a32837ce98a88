"""Holds what has been paid for of a document until its rows are written, so none is paid twice."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from strongroom_core.base.storage.database import Database


@dataclass(frozen=True)
class DocumentJournal:
    """The entries for one version of a document. What is put in is already redacted."""

    db: Database
    path: str
    digest: str = ""

    def entries(self) -> dict[str, Any]:
        sql = "SELECT field, cell FROM taken_cells WHERE path = ? AND digest = ?"
        return {key: json.loads(kept) for key, kept in self.db.rows(sql, (self.path, self.digest))}

    def put(self, entries: Mapping[str, Any]) -> None:
        with self.db.write() as connection:
            connection.executemany(
                "REPLACE INTO taken_cells(path, field, digest, cell) VALUES (?, ?, ?, ?)",
                [(self.path, key, self.digest, json.dumps(each)) for key, each in entries.items()],
            )

    def clear(self, prefixes: Iterable[str]) -> None:
        """Deletes the entries, for any version, whose keys begin with one of these."""
        with self.db.write() as connection:
            connection.executemany(
                "DELETE FROM taken_cells WHERE path = ? AND instr(field, ?) = 1",
                [(self.path, prefix) for prefix in prefixes],
            )
