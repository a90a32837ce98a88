"""Cases: each gathers the sources, notes, tables, conversations and highlights of one job."""

import builtins
import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.work.workspace.names import clean_name, name_key
from strongroom_core.work.workspace.store import Store

ItemKind = Literal["note", "table", "conversation", "highlight"]


class _Link(NamedTuple):
    """A column of case_items, what it refers to, and the columns that name and find an item."""

    column: str
    table: str
    target: str
    name: str
    key: str


_LINKS: dict[ItemKind, _Link] = {
    "note": _Link("note", "notes", "key", "name", "key"),
    "table": _Link("saved_table", "saved_tables", "id", "name", "key"),
    "conversation": _Link("session", "sessions", "id", "id", "id"),
    "highlight": _Link("highlight", "highlights", "id", "id", "id"),
}


class CaseItem(NamedTuple):
    """A note or table by its name, or a conversation or highlight by its id."""

    kind: ItemKind
    name: str


@dataclass(frozen=True)
class Case:
    """A named collection of work. With no `sources`, it covers the whole library."""

    id: int
    name: str
    sources: tuple[str, ...]
    updated: float


class Cases(Store):
    topic = "cases"

    def list(self) -> builtins.list[Case]:
        """Returns the cases, the latest change first."""
        rows = self._db.rows("SELECT id, name, sources, updated FROM cases ORDER BY updated DESC")
        return [Case(id_, name, (*json.loads(each),), updated) for id_, name, each, updated in rows]

    def get(self, name: str) -> Case:
        for case in self.list():
            if name_key(case.name) == name_key(name):
                return case
        raise NotFoundError(f"There is no case “{name}”.")

    def create(self, name: str, sources: Sequence[str] = ()) -> Case:
        with self._changing() as connection:
            self._require_free(name)
            connection.execute(
                "INSERT INTO cases(key, name, sources, updated) VALUES (?, ?, ?, ?)",
                (name_key(name), clean_name(name, "case"), json.dumps(sources), time.time()),
            )
            return self.get(name)

    def update(self, case: Case, name: str, sources: Sequence[str]) -> None:
        with self._changing() as connection:
            self._require_free(name, but=case.id)
            connection.execute(
                "UPDATE cases SET key = ?, name = ?, sources = ? WHERE id = ?",
                (name_key(name), clean_name(name, "case"), json.dumps(sources), case.id),
            )

    def delete(self, case: Case) -> None:
        """Deletes the case. What it gathered is kept."""
        with self._changing() as connection:
            connection.execute("DELETE FROM cases WHERE id = ?", (case.id,))
            self._db.after_commit(self._erase)

    def items(self, case: Case) -> builtins.list[CaseItem]:
        """What it holds, by kind, and then in the order in which it was added."""
        return [
            CaseItem(kind, str(name))
            for kind, link in _LINKS.items()
            for (name,) in self._db.rows(
                f"SELECT own.{link.name} FROM case_items JOIN {link.table} AS own "
                f"ON own.{link.target} = {link.column} WHERE owner = ? ORDER BY case_items.rowid",
                (case.id,),
            )
        ]

    def add(self, case: Case, items: Iterable[CaseItem]) -> None:
        """Adds items. Leaves out whatever has been deleted meanwhile, even the case."""
        with self._changing() as connection:
            for kind, name in items:
                link = _LINKS[kind]
                connection.execute(
                    f"INSERT OR IGNORE INTO case_items(owner, {link.column}) "
                    f"SELECT cases.id, own.{link.target} FROM cases, {link.table} AS own "
                    f"WHERE cases.id = ? AND own.{link.key} = ?",
                    (case.id, name_key(name)),
                )
            connection.execute("UPDATE cases SET updated = ? WHERE id = ?", (time.time(), case.id))

    def remove(self, case: Case, item: CaseItem) -> None:
        link = _LINKS[item.kind]
        with self._changing() as connection:
            connection.execute(
                f"DELETE FROM case_items WHERE owner = ? AND {link.column} IN "
                f"(SELECT {link.target} FROM {link.table} WHERE {link.key} = ?)",
                (case.id, name_key(item.name)),
            )

    def rename_source(self, old: str, new: str) -> None:
        for case in self.list():
            sources = [new if s.casefold() == old.casefold() else s for s in case.sources]
            self.update(case, case.name, sources)

    def _require_free(self, name: str, but: int = 0) -> None:
        if self._db.value("SELECT 1 FROM cases WHERE key = ? AND id != ?", (name_key(name), but)):
            raise StrongroomError(f"There is already a case “{name}”. Choose another name.")
