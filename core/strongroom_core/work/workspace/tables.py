"""Stores tables. What a user typed into a cell is never overwritten by a machine."""

import builtins
import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from strongroom_core.base.documents.ids import IDS_AT_PATH
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.work.workspace.names import clean_name, name_key
from strongroom_core.work.workspace.store import Store
from strongroom_core.work.workspace.table import Cell, Column, Row, Table, TableListing
from strongroom_core.work.workspace.verdicts import claims_from_json

MAX_COLUMNS = 200
REDEFINED = "The column has been defined anew since this value was taken."
_ROWS = """SELECT saved_rows.id, document, path, saved_rows.digest, cells
    FROM saved_rows LEFT JOIN documents ON documents.id = document WHERE owner = ?"""
_ROWS_AT_PATH = f"{_ROWS} AND document IN {IDS_AT_PATH} ORDER BY arrived DESC"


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
                f"{_ROWS} ORDER BY path COLLATE NOCASE NULLS LAST, saved_rows.id",
                (table.id,),
            )
        return replace(table, rows=tuple(_row(*row) for row in rows))

    def outline(self, name: str) -> Table:
        """Returns the table without its rows, which is cheap however many it has."""
        found = self._db.rows(
            "SELECT id, name, columns, revision FROM saved_tables WHERE key = ?", (name_key(name),)
        )
        if not found:
            raise NotFoundError(f"There is no table “{name}”.")
        number, name, columns, revision = found[0]
        return Table(number, name, tuple(Column(**c) for c in json.loads(columns)), (), revision)

    def rows_at(self, name: str, path: str) -> builtins.list[Row]:
        """Returns a path's rows: several, if one document was moved over another."""
        return [_row(*row) for row in self._db.rows(_ROWS_AT_PATH, (self.outline(name).id, path))]

    def name_of(self, table_id: int) -> str:
        return str(self._db.value("SELECT name FROM saved_tables WHERE id = ?", (table_id,)))

    def plain(self, name: str) -> builtins.list[builtins.list[str]]:
        """Returns the header and values. A cell with no value is empty, so that sums ignore it."""
        table = self.get(name)
        rows = ([row.document, *(row.cell(c).value for c in table.columns)] for row in table.rows)
        return [table.header, *rows]

    def create(self, name: str, columns: Sequence[Column]) -> None:
        with self._db.write():
            self._require_free(name)
            self.ensure(name, columns)

    def ensure(self, name: str, columns: Iterable[Column]) -> None:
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
            if redefined := [c.name for c in table.columns if merged[name_key(c.name)] != c]:
                self._drop_verdicts(table, redefined)

    def add_column(self, name: str, column: Column) -> None:
        with self._db.write():
            if any(name_key(c.name) == name_key(column.name) for c in self.outline(name).columns):
                raise StrongroomError(f"There is already a column “{column.name}”.")
            self.ensure(name, [column])

    def put_row(self, name: str, path: str, cells: Mapping[str, Cell], digest: str = "") -> None:
        """Writes these cells of a document's row, except those that a user has edited."""
        with self._writing(name) as table:
            found = self._db.rows(_ROWS_AT_PATH, (table.id, path))
            document = found[0][1] if found else self._documents.assign(path, digest)
            merged = json.loads(found[0][-1]) if found else {}
            for column, cell in cells.items():
                key = name_key(column)
                known = next((c.name for c in table.columns if name_key(c.name) == key), None)
                if known and merged.get(known, {}).get("state") != "edited":
                    taken_from = cell.evidence.digest if cell.evidence else digest
                    merged[known] = asdict(cell) | {"digest": taken_from}
                    del merged[known]["caveat"]
            self._db.rows(
                "INSERT INTO saved_rows(owner, document, digest, cells) VALUES (?, ?, ?, ?) "
                "ON CONFLICT DO UPDATE SET digest = excluded.digest, cells = excluded.cells",
                (table.id, document, digest, json.dumps(merged)),
            )

    def add_row(self, name: str) -> None:
        """Adds an empty row that belongs to no document."""
        with self._writing(name) as table:
            self._db.rows(
                "INSERT INTO saved_rows(owner, digest, cells) VALUES (?, '', '{}')", (table.id,)
            )

    def edit_cell(self, name: str, row_id: int, column: str, value: str) -> None:
        """Stores a user's value. The cell keeps its quotation, to check the value against."""
        with self._writing(name) as table:
            stored = self._db.value(
                "SELECT cells FROM saved_rows WHERE owner = ? AND id = ?", (table.id, row_id)
            )
            if stored is None:
                raise NotFoundError(f"That row of “{table.name}” was deleted.")
            cells, column = json.loads(stored), _column(table, column).name
            # The user speaks for the document as it is now. A new id has no digest until a refresh.
            digest = self._db.value(
                "SELECT coalesce(nullif(d.digest, ''), r.digest) FROM documents d "
                "JOIN saved_rows r ON d.id = document WHERE r.id = ? AND r.digest != ''",
                (row_id,),
            )
            edit = {"value": value, "state": "edited", "note": "", "digest": digest or ""}
            unjudged: dict[str, Any] = {"verdict": None, "reason": "", "claims": [], "sources": []}
            cells[column] = cells.get(column, {}) | edit | unjudged
            self._store_cells(row_id, cells)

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
        names = ("id", "document", "digest", "cells")
        query = f"SELECT {', '.join(names)} FROM saved_rows WHERE owner = ?"
        return {
            "id": table.id,
            "columns": json.dumps([asdict(column) for column in table.columns]),
            "revision": table.revision,
            "rows": [
                dict(zip(names, row, strict=True)) for row in self._db.rows(query, (table.id,))
            ],
        }

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        with self._changing() as connection:
            connection.execute(
                "UPDATE saved_tables SET columns = ?, revision = ?, updated = ? WHERE id = ?",
                (snapshot["columns"], snapshot["revision"], time.time(), snapshot["id"]),
            )
            connection.execute("DELETE FROM saved_rows WHERE owner = ?", (snapshot["id"],))
            connection.executemany(
                "INSERT INTO saved_rows(id, owner, document, digest, cells) "
                "VALUES (:id, :owner, :document, :digest, :cells)",
                [row | {"owner": snapshot["id"]} for row in snapshot["rows"]],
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
                (json.dumps([asdict(column) for column in columns]), table.id),
            )

    def _drop_verdicts(self, table: Table, columns: Sequence[str]) -> None:
        """Takes back the support for values. A summary's is for its sentences, so it stays."""
        for row_id, stored in self._db.rows(
            "SELECT id, cells FROM saved_rows WHERE owner = ?", (table.id,)
        ):
            cells = json.loads(stored)
            for cell in (cells.get(column, {}) for column in columns):
                if cell.get("verdict") == "supported" and not cell.get("claims"):
                    cell.update(verdict="unchecked", reason=REDEFINED)
            self._store_cells(row_id, cells)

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


def _row(row_id: int, document: str | None, path: str | None, digest: str, cells: str) -> Row:
    place = path or "", document or ""
    loaded = {column: cell_from_json(cell, *place) for column, cell in json.loads(cells).items()}
    return Row(row_id, path or "", digest, loaded)


def _column(table: Table, name: str) -> Column:
    for column in table.columns:
        if name_key(column.name) == name_key(name):
            return column
    raise NotFoundError(f"“{table.name}” has no column “{name}”.")
