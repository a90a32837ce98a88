"""Fills a table with the same fields from each of a set of documents."""

import asyncio
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, Self

from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import BusyError, RefusedError, StrongroomError
from strongroom_core.base.events import Surface
from strongroom_core.base.text.wording import counted
from strongroom_core.search.query import parse
from strongroom_core.search.service import Search
from strongroom_core.work.extraction.extractor import TOOL_NAME
from strongroom_core.work.extraction.fields import MAX_FIELDS, Field, row_subject
from strongroom_core.work.proposals.action import Action, Preview, Stores
from strongroom_core.work.workspace.names import clean_name, name_key
from strongroom_core.work.workspace.table import Table


class ExtractTable(Action):
    kind = "extract-table"
    tool = TOOL_NAME
    undoable = "always"
    resumable = True

    table: str
    fields: tuple[Field, ...]
    paths: tuple[str, ...]
    copies: int
    unread_elsewhere: int
    surface: Surface
    row_for: str = ""

    @classmethod
    def of_matches(
        cls,
        search: Search,
        max_documents: int,
        table: str,
        fields: Sequence[Field],
        query: str,
        scope: Scope,
        surface: Surface,
        row_for: str = "",
    ) -> Self:
        """Builds it for every document that matches, and every unread file that might have.

        `row_for` is what a document has many of, such as "event". Empty gives a row a document.
        """
        fields = list({name_key(field.name): field for field in fields}.values())
        if not 0 < len(fields) <= MAX_FIELDS:
            raise StrongroomError(f"Name between 1 and {MAX_FIELDS} fields to take.")
        matches = search.documents(query, scope)
        paths = [row.path for row in matches]
        unread = search.unread(query, scope)
        if not paths:
            but = f" {counted(len(unread), 'file')} could not be read." if unread else ""
            raise StrongroomError(f"No document matches {query or 'here'}.{but} Try fewer words.")
        # Words cannot be looked for in an unread file. Its neighbours are the only sign.
        included = _beside(unread, paths) if parse(query).wanted else unread
        paths += included
        if len(paths) > max_documents:
            raise RefusedError(
                f"{len(paths):,} documents match, and one extraction may have {max_documents:,} "
                "(work.max_documents). Narrow the query."
            )
        return cls(
            table=clean_name(table, "table"),
            fields=tuple(fields),
            paths=tuple(paths),
            copies=sum(len(row.copies) for row in matches),
            unread_elsewhere=len(unread) - len(included),
            surface=surface,
            row_for=row_subject(row_for),
        )

    @property
    def subject(self) -> str:
        return f"table:{self.table}"

    def preview(self, stores: Stores) -> Preview:
        if job := stores.extraction.job_of(self.table):
            raise StrongroomError(
                f"The table “{job.table}” is already being filled: {job.done} of {job.total} "
                "documents are done. It can be resumed or cancelled on the Work page."
            )
        table = stores.workspace.tables.find(self.table)
        row_for, paths = self._row_for(table), self._to_do(stores, table)
        if table:
            stores.workspace.tables.require_rows_for(table, row_for)
        if not paths:
            raise StrongroomError(f"The table “{self.table}” already holds all of this.")
        unread = {path for path in paths if stores.library().digest(path) is None}
        lines = [stores.estimator().describe(paths, self.fields, self.surface, row_for)]
        if row_for:
            lines.append(f"All of each document is read, to give a row for each {row_for}.")
        if table:
            lines.append(_effect_on(table, paths, len(self.paths) - len(paths)))
        if unread:
            lines.append(f"{len(unread):,} could not be read, and will be marked unreadable.")
        if self.copies:
            lines.append(f"Left out: {counted(self.copies, 'identical copy', 'identical copies')}.")
        if self.unread_elsewhere:
            others = counted(self.unread_elsewhere, "file")
            lines.append(f"Left out: {others} in other folders that could not be read or searched.")
        lines += ["", "Fields"]
        lines += (str(field.column) for field in self.fields)
        lines += ["", "Documents"]
        lines += (f"{path} (unreadable)" if path in unread else path for path in paths)
        fields, documents = counted(len(self.fields), "field"), counted(len(paths), "document")
        each = f" for each {row_for}" if row_for else ""
        summary = f"Take {fields}{each} from {documents} into the table “{self.table}”"
        return Preview(summary, "\n".join(lines))

    def target(self, stores: Stores) -> Any:
        table = stores.workspace.tables.find(self.table)
        job = stores.extraction.job_of(self.table)
        documents = [stores.library().digest(path) for path in self.paths]
        return [table and [table.id, table.revision], job and job.id, documents]

    def apply(self, stores: Stores) -> Any:
        tables = stores.workspace.tables
        old = tables.find(self.table)
        snapshot = tables.snapshot(self.table) if old else None
        paths = self._to_do(stores, old)
        job = stores.extraction.start(self.table, self.fields, paths, self._row_for(old))
        return {"snapshot": snapshot, "job": job, "revision": tables.outline(self.table).revision}

    def undo(self, stores: Stores, before: Any) -> None:
        tables, job = stores.workspace.tables, stores.extraction.job(before["job"])
        if job is None:
            raise RefusedError(f"The table “{self.table}” has been deleted since.")
        # The job wrote once for each document. Any other write is someone's later work.
        if tables.outline(job.table).revision != before["revision"] + job.done:
            raise RefusedError(
                f"The table “{job.table}” was changed afterwards, and undoing would lose that "
                "change. Nothing was undone. You can delete its rows or columns yourself."
            )
        stores.extraction.cancel(job.id)
        if before["snapshot"]:
            tables.restore(before["snapshot"])
        else:
            tables.delete(job.table)

    async def follow_up(self, stores: Stores, before: Any, surface: Surface, session: str) -> str:
        job = await asyncio.to_thread(stores.extraction.job, before["job"])
        if job is None or job.finished:
            return ""
        try:
            return await stores.extraction.run(job.id, surface, session)
        except BusyError as error:
            return str(error)

    def _row_for(self, table: Table | None) -> str:
        """More columns or documents for a table are for the rows that it has."""
        return self.row_for or (table.row_for if table else "")

    def _to_do(self, stores: Stores, table: Table | None) -> list[str]:
        """Returns the documents whose rows do not yet answer the same questions."""
        if table is None:
            return list(self.paths)
        columns = [field.column for field in self.fields]
        current = table.up_to_date(columns, stores.library().digest)
        return [path for path in self.paths if path not in current]


def _beside(files: Sequence[str], matches: Sequence[str]) -> list[str]:
    """Returns the files that are in a folder with a match, or below one."""
    folders = {PurePath(path).parent for path in matches}
    return [path for path in files if not folders.isdisjoint(PurePath(path).parents)]


def _effect_on(table: Table, paths: Sequence[str], current: int) -> str:
    refilled = len({row.path for row in table.rows}.intersection(paths))
    added = counted(len(paths) - refilled, "document" if table.row_for else "row")
    return (
        f"The table exists. {added} will be added, "
        f"{refilled:,} filled again and {current:,} left as they are. Cells you edited are kept."
    )
