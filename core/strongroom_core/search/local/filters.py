"""Decides which documents a filter or a scope lets through."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache, reduce
from typing import Any

import apsw
import numpy as np

from strongroom_core.base.documents.scope import Scope
from strongroom_core.library.store.arrays import Integers, Mask, integers
from strongroom_core.search.filter_values import (
    NO_DATE,
    NO_SOURCE,
    NO_TAG,
    PEOPLE,
    Tagged,
    asks_for_manual,
    plain_path,
    start_of,
    types_named,
)
from strongroom_core.search.name_pattern import NamePattern
from strongroom_core.search.query import (
    All,
    Either,
    Filter,
    Node,
    Not,
    Query,
)

_MAY_HOLD_MAIL = ("eml", "msg", "mbox", "pst", "ost", "zip", "tar", "gz", "tgz", "7z", "rar")
_LIKE_CHARS = 100


class Filters:
    """Evaluates filters on the rows of `table` with these `ids`, as masks in the same order.

    `problems` names the filters that are wrong, and `notes` those that only match nothing.
    A file that was not read passes a filter, and its opposite, if only reading it could tell.
    """

    def __init__(
        self, connection: apsw.Connection, table: str, ids: Integers, tagged: Tagged
    ) -> None:
        self._connection = connection
        self._table = table
        self._is_read = table == "documents"
        self._ids = ids
        self._tagged = tagged
        self._sources: list[Any] = list(connection.execute("SELECT id, name, kind FROM sources"))
        self.problems: list[str] = []
        self.notes: list[str] = []

    def searchable(self, query: Query, scope: Scope, *, manual_if_empty: bool = False) -> Mask:
        """What passes the scope and the query's filters, of the user's documents or the manual."""
        rows = self._among("source_id", [id_ for id_, _, kind in self._sources if kind == "help"])
        if not (asks_for_manual(query, scope) or (manual_if_empty and rows.all())):
            rows = ~rows
        if scope.sources:
            rows &= self._named(scope.sources)
        if scope.tags:
            rows &= self._among("path", [path for tag in scope.tags for path in self._tagged(tag)])
        if scope.paths:
            rows &= self._among("path", scope.paths)
        for node in query.filters:
            rows &= self.passing(node)
        return rows

    def passing(self, node: Node, if_unknown: bool = True) -> Mask:
        match node:
            case Not(part):
                return ~self.passing(part, not if_unknown)
            case All(parts):
                return reduce(np.logical_and, (self.passing(each, if_unknown) for each in parts))
            case Either(parts):
                return reduce(np.logical_or, (self.passing(each, if_unknown) for each in parts))
            case Filter():
                rows = self._matching(node)
                return rows if self._is_read else np.where(self._unknown(node), if_unknown, rows)
            case _:
                return np.ones(len(self._ids), np.bool_)

    def _matching(self, wanted: Filter) -> Mask:
        match wanted:
            case Filter("type", names):
                return self._among("type", types_named(names))
            case Filter("in", name):
                return self._named([name])
            case Filter("path", text):
                part = plain_path(text)
                return self._with_text("path", [part], lambda path: part in plain_path(path))
            case Filter("name", text):
                file = NamePattern(text)
                return self._with_text("path", file.parts, file.is_file)
            case Filter("from" | "to" | "author" as field, text):
                person = NamePattern(text)
                return self._with_text(PEOPLE[field], person.parts, person.is_among)
            case Filter("tag", tag):
                return self._with_tag(tag)
            case _:
                return self._dated(wanted)

    def _unknown(self, wanted: Filter) -> Mask:
        """The unread files that the filter cannot judge."""
        match wanted.field:
            case "from" | "to":
                return self._among("type", _MAY_HOLD_MAIL) & self._where("sender = ?", "")
            case "author":
                return self._where("author = ?", "")
            case "after" | "before":
                # A document is no newer than its file, but it can be any older.
                older = self._where("modified < ?", start_of(wanted.value))
                return self._where("date IS NULL") & ~older
            case "changed-after" | "changed-before":
                return self._where("modified IS NULL")
            case _:
                return np.zeros(len(self._ids), np.bool_)

    def _named(self, names: Sequence[str]) -> Mask:
        known = {name.casefold() for _, name, _ in self._sources}
        self.problems += [NO_SOURCE.format(n) for n in names if n.casefold() not in known]
        wanted = {name.casefold() for name in names}
        ids = [id_ for id_, name, _ in self._sources if name.casefold() in wanted]
        return self._among("source_id", ids)

    def _with_tag(self, tag: str) -> Mask:
        paths = self._tagged(tag)
        if not paths:
            self.notes.append(NO_TAG.format(tag))
        return self._among("path", paths)

    def _with_text(self, column: str, parts: Iterable[str], fits: Callable[[str], bool]) -> Mask:
        """The rows whose text `fits`, which it can only if it has all the folded `parts`."""
        pieces = (piece for part in parts for piece in part.replace("/", " ").split())
        longest = max(pieces, key=len, default="")[:_LIKE_CHARS]
        # LIKE knows the case of ASCII alone, so it rules out no other text.
        rows = self._connection.execute(
            f"""SELECT id, {column} FROM {self._table}
            WHERE {column} LIKE ? OR length({column}) < length(CAST({column} AS BLOB))""",
            (f"%{longest}%",),
        )
        fits = cache(fits)
        return np.isin(self._ids, [row for row, text in rows if fits(text)])

    def _dated(self, wanted: Filter) -> Mask:
        moment = start_of(wanted.value)
        if moment is None:
            self.problems.append(NO_DATE.format(wanted))
        date = "modified" if wanted.field.startswith("changed-") else "coalesce(date, modified)"
        return self._where(f"{date} {'>=' if wanted.field.endswith('after') else '<'} ?", moment)

    def _among(self, column: str, values: Iterable[object]) -> Mask:
        listed = json.dumps(list(values))
        return self._where(f"{column} IN (SELECT value FROM json_each(?))", listed)

    def _where(self, condition: str, *values: str | float | None) -> Mask:
        sql = f"SELECT group_concat(id) FROM {self._table} WHERE {condition}"
        return np.isin(self._ids, integers(self._connection.execute(sql, values).get))
