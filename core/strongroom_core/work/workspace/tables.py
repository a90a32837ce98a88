"""Stores tables. What a user typed into a cell is never overwritten by a machine."""

import builtins
import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from strongroom_core.base.documents.claims import DOUBTED
from strongroom_core.base.documents.ids import IDS_AT_PATH
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.work.workspace.names import clean_name, name_key
from strongroom_core.work.workspace.number_columns import restated
from strongroom_core.work.workspace.row_matching import match_rows
from strongroom_core.work.workspace.store import Store
from strongroom_core.work.workspace.table import Cell, Column, Row, Table, TableListing
from strongroom_core.work.workspace.verdicts import claims_from_json

MAX_COLUMNS = 200
REDEFINED = "The column has been defined anew since this value was taken."
_ROWS = """SELECT saved_rows.id, document, path, saved_rows.digest, cells
    FROM saved_rows LEFT JOIN documents ON documents.id = document WHERE owner = ?"""
_ROWS_AT_PATH = f"{_ROWS} AND document IN {IDS_AT_PATH} ORDER BY arrived DESC, position"
_UNREVIEWED = {"reviewed": False, "reviewed_digest": ""}


class Tables(Store):
    topic = "tables"

    def list(self) -> builtins.list[TableListing]:
        """Returns the tables, the latest change first."""
        rows = self._db.rows(
            "SELECT name, (SELECT count(*) FROM saved_rows WHERE owner = t.id), updated "
            "FROM saved_tables t ORDER BY updated DESC"
        )
        return [TableListing(*row) for row in rows]

    def find(self, name: str) -> Table | None:
        try:
            return self.get(name)
        except NotFoundError:
            return None

    def get(self, name: str) -> Table:
        """Returns the table. Rows are in the order of their paths, then those added by hand."""
        with self._db.read():
            table = self.outline(name)
            rows = self._db.rows(
                f"{_ROWS} ORDER BY path COLLATE NOCASE NULLS LAST, position, saved_rows.id",
                (table.id,),
            )
        return replace(table, rows=tuple(_row(*row) for row in rows))

    def outline(self, name: str) -> Table:
        """Returns the table without its rows, which is cheap however many it has."""
        found = self._db.rows(
            "SELECT id, name, columns, revision, row_for FROM saved_tables WHERE key = ?",
            (name_key(name),),
        )
        if not found:
            raise NotFoundError(f"There is no table “{name}”.")
        number, name, stored, revision, row_for = found[0]
        columns = tuple(Column(**column) for column in json.loads(stored))
        return Table(number, name, columns, (), revision, row_for)

    def rows_at(self, name: str, path: str) -> builtins.list[Row]:
        """Returns a path's rows, with those of any document that another was moved over."""
        return [_row(*row) for row in self._db.rows(_ROWS_AT_PATH, (self.outline(name).id, path))]

    def name_of(self, table_id: int) -> str:
        return str(self._db.value("SELECT name FROM saved_tables WHERE id = ?", (table_id,)))

    def create(self, name: str, columns: Sequence[Column], row_for: str = "") -> None:
        with self._db.write():
            self._require_free(name)
            self.ensure(name, columns, row_for)

    def ensure(self, name: str, columns: Iterable[Column], row_for: str | None = None) -> None:
        """Makes the table if there is none, adds the columns it lacks and updates the others."""
        with self._db.write() as connection:
            connection.execute(
                "INSERT OR IGNORE INTO saved_tables(key, name, columns, revision, updated) "
                "VALUES (?, ?, '[]', 0, 0)",
                (name_key(name), clean_name(name, "table")),
            )
            table = self.outline(name)
            merged = {name_key(column.name): column for column in table.columns}
            for column in columns:
                spelling = merged.get(name_key(column.name), column).name
                merged[name_key(spelling)] = replace(column, name=clean_name(spelling, "column"))
            if tuple(merged.values()) != table.columns or not table.revision:
                self._set_columns(name, [*merged.values()])
            pairs = ((old, merged[name_key(old.name)]) for old in table.columns)
            if redefined := [(old, new) for old, new in pairs if old != new]:
                self._redefine(table, redefined)
            if row_for is not None and row_for != table.row_for:
                self.require_rows_for(table, row_for)
                sql = "UPDATE saved_tables SET row_for = ? WHERE id = ?"
                connection.execute(sql, (row_for, table.id))

    def require_rows_for(self, table: Table, row_for: str) -> None:
        """Refuses to put rows for one kind of thing among those for another."""
        has_rows = "SELECT 1 FROM saved_rows WHERE owner = ? AND document IS NOT NULL LIMIT 1"
        kinds = {name_key(each).removesuffix("s") for each in (table.row_for, row_for)}
        if len(kinds) > 1 and self._db.value(has_rows, (table.id,)):
            raise StrongroomError(
                f"The table “{table.name}” has a row for each {table.row_for or 'document'}, not "
                f"for each {row_for or 'document'}. Choose another name for the table."
            )

    def add_column(self, name: str, column: Column) -> None:
        with self._db.write():
            if any(name_key(c.name) == name_key(column.name) for c in self.outline(name).columns):
                raise StrongroomError(f"There is already a column “{column.name}”.")
            self.ensure(name, [column])

    def put_rows(
        self, name: str, path: str, rows: Sequence[Mapping[str, Cell]], digest: str = ""
    ) -> None:
        """Writes these cells of a document's rows, except those that a user has edited.

        An earlier row that is not among them goes, unless it holds other work than these columns'.
        """
        with self._writing(name) as table:
            found = self._db.rows(_ROWS_AT_PATH, (table.id, path))
            document = found[0][1] if found else self._documents.assign(path, digest)
            found = [each for each in found if each[1] == document]
            old, spelt = (
                [_row(*each) for each in found],
                {name_key(c.name): c.name for c in table.columns},
            )
            new = [
                {spelt[name_key(c)]: cell for c, cell in cells.items() if name_key(c) in spelt}
                for cells in rows
            ]
            matched = {0: 0} if old else {}
            if table.row_for:
                matched = match_rows([row.cells for row in old], new)
            for position, cells in enumerate(new):
                row_id, *_, stored = (
                    found[matched[position]] if position in matched else (None, "{}")
                )
                refilled = json.dumps(_refilled(json.loads(stored), cells, digest))
                self._db.rows(
                    "REPLACE INTO saved_rows(id, owner, document, digest, cells, position) "
                    "VALUES (?, ?, ?, ?, ?, ?)",
                    (row_id, table.id, document, digest, refilled, position),
                )
            filled, replaced = {column for cells in new for column in cells}, set(matched.values())
            for row in (row for at, row in enumerate(old) if at not in replaced):
                if not row.holds_work(filled):
                    self._db.rows("DELETE FROM saved_rows WHERE id = ?", (row.id,))

    def add_row(self, name: str) -> None:
        """Adds an empty row that belongs to no document."""
        with self._writing(name) as table:
            self._db.rows(
                "INSERT INTO saved_rows(owner, digest, cells) VALUES (?, '', '{}')", (table.id,)
            )

    def edit_cell(self, name: str, row_id: int, column: str, value: str) -> None:
        """Stores a user's value. The cell keeps its quotation, to check the value against."""
        with self._writing(name) as table:
            cells, column = self._cells_of(table, row_id), _column(table, column).name
            # The user speaks for the document as it is now. A new id has no digest until a refresh.
            digest = self._db.value(
                "SELECT coalesce(nullif(d.digest, ''), r.digest) FROM documents d "
                "JOIN saved_rows r ON d.id = document WHERE r.id = ? AND r.digest != ''",
                (row_id,),
            )
            edit: dict[str, Any] = {
                "value": value,
                "state": "edited",
                "note": "",
                "digest": digest or "",
            }
            edit |= _UNREVIEWED | {"read": None, "unit": ""}
            unjudged: dict[str, Any] = {"verdict": None, "reason": "", "claims": [], "sources": []}
            cells[column] = cells.get(column, {}) | edit | unjudged
            self._store_cells(row_id, cells)

    def review(self, name: str, cells: Iterable[tuple[int, str, str]], is_reviewed: bool) -> None:
        """Sets the cells' ticks. Each is a row's id, a column and its document's digest now."""
        with self._writing(name) as table:
            for row_id, column, digest in cells:
                stored, column = self._cells_of(table, row_id), _column(table, column).name
                if column in stored:
                    tick = {"reviewed": True, "reviewed_digest": digest}
                    stored[column] |= tick if is_reviewed else _UNREVIEWED
                    self._store_cells(row_id, stored)

    def delete_rows(self, name: str, row_ids: Iterable[int]) -> None:
        with self._writing(name) as table:
            for row_id in row_ids:
                self._db.rows(
                    "DELETE FROM saved_rows WHERE owner = ? AND id = ?", (table.id, row_id)
                )

    def delete_column(self, name: str, column: str) -> None:
        with self._db.write():
            table = self.outline(name)
            gone = _column(table, column)
            self._set_columns(name, [kept for kept in table.columns if kept != gone])
            rows = self._db.rows("SELECT id, cells FROM saved_rows WHERE owner = ?", (table.id,))
            for row_id, cells in rows:
                self._store_cells(
                    row_id, {k: cell for k, cell in json.loads(cells).items() if k != gone.name}
                )

    def rename(self, name: str, new_name: str) -> None:
        with self._writing(name) as table:
            if name_key(new_name) != name_key(name):
                self._require_free(new_name)
            self._db.rows(
                "UPDATE saved_tables SET key = ?, name = ? WHERE id = ?",
                (name_key(new_name), clean_name(new_name, "table"), table.id),
            )

    def delete(self, name: str) -> None:
        with self._writing(name) as table:
            self._db.rows("DELETE FROM saved_tables WHERE id = ?", (table.id,))
            self._db.after_commit(self._erase)

    def snapshot(self, name: str) -> dict[str, Any]:
        """Returns all that `restore` needs, as JSON."""
        table = self.outline(name)
        names = ("id", "document", "digest", "cells", "position")
        query = f"SELECT {', '.join(names)} FROM saved_rows WHERE owner = ?"
        return {
            "id": table.id,
            "columns": _columns_json(table.columns),
            "row_for": table.row_for,
            "revision": table.revision,
            "rows": [
                dict(zip(names, row, strict=True)) for row in self._db.rows(query, (table.id,))
            ],
        }

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        with self._changing() as connection:
            connection.execute(
                "UPDATE saved_tables SET columns = :columns, revision = :revision, "
                "row_for = :row_for, updated = :now WHERE id = :id",
                {"row_for": "", **snapshot, "now": time.time()},
            )
            connection.execute("DELETE FROM saved_rows WHERE owner = ?", (snapshot["id"],))
            connection.executemany(
                "INSERT INTO saved_rows(id, owner, document, digest, cells, position) "
                "VALUES (:id, :owner, :document, :digest, :cells, :position)",
                [{"position": 0, **row, "owner": snapshot["id"]} for row in snapshot["rows"]],
            )

    @contextmanager
    def _writing(self, name: str) -> Iterator[Table]:
        with self._changing() as connection:
            table = self.outline(name)
            connection.execute(
                "UPDATE saved_tables SET revision = revision + 1, updated = ? WHERE id = ?",
                (time.time(), table.id),
            )
            yield table

    def _set_columns(self, name: str, columns: Sequence[Column]) -> None:
        if len(columns) > MAX_COLUMNS:
            raise StrongroomError(f"A table can have at most {MAX_COLUMNS} columns.")
        with self._writing(name) as table:
            self._db.rows(
                "UPDATE saved_tables SET columns = ? WHERE id = ?",
                (_columns_json(columns), table.id),
            )

    def _redefine(self, table: Table, columns: Sequence[tuple[Column, Column]]) -> None:
        """Takes back ticks and the support for values, and keeps what each number amounts to.

        A summary's support is for its sentences, so it stays.
        """
        for row_id, stored in self._db.rows(
            "SELECT id, cells FROM saved_rows WHERE owner = ?", (table.id,)
        ):
            cells = json.loads(stored)
            for old, new in (pair for pair in columns if pair[0].name in cells):
                cell = cells[old.name]
                cell.update(_UNREVIEWED)
                if cell.get("verdict") == "supported" and not cell.get("claims"):
                    cell.update(verdict="unchecked", reason=REDEFINED)
                if old.type == "number":
                    cell["value"] = restated(cell["value"], old, new, cell["state"] == "edited")
            self._store_cells(row_id, cells)

    def _cells_of(self, table: Table, row_id: int) -> dict[str, Any]:
        stored = self._db.value(
            "SELECT cells FROM saved_rows WHERE owner = ? AND id = ?", (table.id, row_id)
        )
        if stored is None:
            raise NotFoundError(f"That row of “{table.name}” was deleted.")
        return dict(json.loads(stored))

    def _store_cells(self, row_id: int, cells: dict[str, Any]) -> None:
        self._db.rows("UPDATE saved_rows SET cells = ? WHERE id = ?", (json.dumps(cells), row_id))

    def _require_free(self, name: str) -> None:
        if self._db.value("SELECT 1 FROM saved_tables WHERE key = ?", (name_key(name),)):
            raise StrongroomError(f"There is already a table “{name}”. Choose another name.")


def cell_from_json(stored: Mapping[str, Any], path: str, document: str = "") -> Cell:
    """Loads a cell. Its evidence takes `path` and `document`, since the file may have moved."""
    evidence = stored.get("evidence")
    place = {"path": path, "document": document}
    loaded = {
        "evidence": evidence and Passage(**evidence | place),
        "claims": claims_from_json(stored.get("claims", ())),
        "sources": tuple(Passage(**source | place) for source in stored.get("sources", ())),
    }
    return Cell(**{**stored, **loaded})


def _columns_json(columns: Iterable[Column]) -> str:
    return json.dumps([column.as_data() for column in columns])


def _refilled(stored: dict[str, Any], cells: Mapping[str, Cell], digest: str) -> dict[str, Any]:
    """Returns a row's JSON with new cells. An edit stays, and a tick while its value does."""
    for column, cell in cells.items():
        old = stored.get(column, {})
        if old.get("state") == "edited":
            continue
        new = asdict(cell) | {"digest": cell.evidence.digest if cell.evidence else digest}
        del new["caveat"], new["number"]
        is_same = all(old.get(part, "") == new[part] for part in ("value", "state", "unit"))
        is_newly_doubted = cell.is_doubted and old.get("verdict") not in DOUBTED
        # A value that is missing from a new version has not been seen to be missing.
        is_unseen = not cell.value and old.get("digest") != new["digest"]
        if is_same and not is_newly_doubted and not is_unseen:
            new |= {part: old[part] for part in _UNREVIEWED if part in old}
        stored[column] = new
    return stored


def _row(row_id: int, document: str | None, path: str | None, digest: str, cells: str) -> Row:
    place = path or "", document or ""
    loaded = {column: cell_from_json(cell, *place) for column, cell in json.loads(cells).items()}
    return Row(row_id, path or "", digest, loaded)


def _column(table: Table, name: str) -> Column:
    for column in table.columns:
        if name_key(column.name) == name_key(name):
            return column
    raise NotFoundError(f"“{table.name}” has no column “{name}”.")
