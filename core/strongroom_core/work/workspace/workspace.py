"""A user's notes, tables, tags, highlights and cases, and the one way that they leave as files."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from strongroom_core.base.config.config import Config
from strongroom_core.base.documents.anchors import locate
from strongroom_core.base.documents.ids import DocumentIds
from strongroom_core.base.documents.passage import REDACTED, Passage
from strongroom_core.base.errors import RefusedError, StorageError, StrongroomError
from strongroom_core.base.events import Events
from strongroom_core.base.storage.database import Database
from strongroom_core.base.storage.files import replacing
from strongroom_core.work.workspace.cases import Cases
from strongroom_core.work.workspace.exports.report import Report, to_markdown
from strongroom_core.work.workspace.highlights import Highlights
from strongroom_core.work.workspace.notes import Notes
from strongroom_core.work.workspace.number_columns import with_numbers
from strongroom_core.work.workspace.table import Cell, Column, Row, Table
from strongroom_core.work.workspace.tables import Tables
from strongroom_core.work.workspace.tags import Tags
from strongroom_core.work.workspace.verdicts import outdated_reason, version_caveat, with_caveats

if TYPE_CHECKING:
    from strongroom_core.library.library import Library
    from strongroom_core.records.conversations.turns import Turn
    from strongroom_core.records.redaction.redactor import Redactor
    from strongroom_core.search.results import Hit
    from strongroom_core.verification.verifier import Verifier


REREAD = "The document is now read differently"
_NEARBY_CHARS = 100


def _checked(library: Library, row: Row) -> Row:
    current = library.digest_if_known(row.path) if row.path else None

    def check(cell: Cell) -> Cell:
        # A value that the user typed does not rest on how the document was read.
        evidence = None if cell.state == "edited" else cell.evidence
        caveat = _caveat(library, current, cell.digest, evidence)
        if not caveat:
            return cell
        caveats = dict.fromkeys(range(1, len(cell.sources) + 1), caveat)
        # A tick counts only if it was given since the document changed.
        cell = replace(cell, reviewed=cell.reviewed and cell.reviewed_digest == (current or ""))
        cell = replace(cell, caveat=caveat, claims=with_caveats(cell.claims, caveats))
        if cell.verdict == "supported":
            return replace(cell, verdict="unchecked", reason=outdated_reason(caveat))
        return cell

    return replace(row, cells={column: check(cell) for column, cell in row.cells.items()})


def _caveat(library: Library, current: str | None, digest: str, cited: Passage | None) -> str:
    if current != digest or not digest:
        return version_caveat(digest, current)
    return "" if cited is None or _has_words(library, cited) else REREAD


def _is_quoted(passage: Passage) -> bool:
    """Whether its text is the document's own, and not such as a query's result."""
    from strongroom_core.verification.queries import query_in

    if REDACTED in passage.text and not passage.is_from_picture:
        return query_in(passage) is None
    return len(passage.text) == passage.end - passage.start


def _has_words(library: Library, cited: Passage) -> bool:
    """Whether the document has the cited words. It looks nearby first, to spare unpacking it."""
    nearby, start = library.around(cited, _NEARBY_CHARS)
    found = locate(replace(cited, start=start, end=start + cited.end - cited.start), nearby)
    if not (found and found.is_exact):
        found = locate(cited, library.document(cited.path, cited.digest).text)
    return bool(found and found.is_exact)


class Workspace:
    """The user's own work. `erase` is called once a note or a table has been deleted."""

    def __init__(
        self,
        db: Database,
        documents: DocumentIds,
        config: Config,
        events: Events,
        library: Callable[[], Library],
        erase: Callable[[], object],
        redactor: Callable[[], Redactor],
        verifier: Callable[[], Verifier],
    ) -> None:
        self.notes = Notes(db, documents, events, erase, redactor, verifier)
        self.tables = Tables(db, documents, events, erase)
        self.tags = Tags(db, documents, events, erase)
        self.highlights = Highlights(db, documents, events, erase, library, redactor)
        self.cases = Cases(db, documents, events, erase)
        self._db = db
        self._config = config
        self._library = library
        self._redactor = redactor

    def caveat(self, passage: Passage) -> str:
        """Returns why a citation may no longer hold, or "" if its document still has its words."""
        if passage.is_calculation:
            return ""
        library, quoted = self._library(), passage if _is_quoted(passage) else None
        return _caveat(library, library.digest_if_known(passage.path), passage.digest, quoted)

    def checked_table(self, name: str) -> Table:
        """Returns the table with a caveat on each cell that may be out of date, and its units."""
        library, table = self._library(), self.tables.get(name)
        return with_numbers(replace(table, rows=tuple(_checked(library, r) for r in table.rows)))

    def review_cells(self, name: str, cells: Iterable[tuple[Row, Column]], tick: bool) -> None:
        """Ticks cells as reviewed against their documents as they are now, or clears the ticks."""
        digest = self._library().digest
        places = [(row.id, c.name, (row.path and digest(row.path)) or "") for row, c in cells]
        self.tables.review(name, places, tick)

    def checked_report(self, report: Report) -> Report:
        """Returns the report with a caveat on each source that may be out of date.

        No claim is left looking supported by such a source.
        """
        caveats = {number: self.caveat(passage) for number, passage in report.sources.items()}
        return replace(report, caveats=caveats, claims=with_caveats(report.claims, caveats))

    def checked_turn(self, turn: Turn) -> Turn:
        """Returns the turn with no claim left supported by a source that may be out of date."""
        if turn.replaced:
            turn = replace(turn, replaced=self.checked_turn(turn.replaced))
        if not (claims := turn.ending.claims):
            return turn
        numbers = {n for claim in claims if claim.verdict == "supported" for n in claim.numbers}
        caveats = {n: self.caveat(passage) for n in numbers if (passage := turn.source(n))}
        return replace(turn, ending=replace(turn.ending, claims=with_caveats(claims, caveats)))

    def note_report(self, name: str) -> Report:
        return self.notes.get(name).report

    def export_report(self, report: Report, file: Path, force: bool = False) -> None:
        banner, report = self._config.current.banner.text, self.checked_report(report)
        if _suffix(file, ".md", ".docx") == ".md":
            self.write_export(file, to_markdown(report, banner).encode(errors="replace"), force)
        else:
            from strongroom_core.work.workspace.exports.word import to_docx

            self.write_export(file, to_docx(report, banner), force)

    def export_table(
        self, name: str, file: Path, force: bool = False, to_review: bool = False
    ) -> None:
        """Writes the table, or with `to_review` only the rows with a cell that needs a look."""
        from strongroom_core.work.workspace.exports.sheets import to_csv, to_xlsx

        convert = to_xlsx if _suffix(file, ".xlsx", ".csv") == ".xlsx" else to_csv
        table = self.checked_table(name)
        shown = table.only_to_review() if to_review else table
        content = convert(shown, self._config.current.banner.text)
        self.write_export(file, content, force)

    def export_hits(
        self, hits: Iterable[Hit], file: Path, force: bool = False, caveat: str = ""
    ) -> None:
        """Writes a search's hits without their secrets. A `caveat` is the last row."""
        from strongroom_core.work.workspace.exports.results import HEADER, hit_row
        from strongroom_core.work.workspace.exports.sheets import rows_to_csv, rows_to_xlsx

        is_xlsx = _suffix(file, ".xlsx", ".csv") == ".xlsx"
        redactor, around = self._redactor(), self._library().around

        def text_of(passage: Passage) -> str:
            redactor.learn_around(passage, around)
            return redactor.text(passage.text)

        rows = [hit_row(hit, text_of) for hit in hits]
        rows += [[caveat]] if caveat else []
        banner = self._config.current.banner.text
        if is_xlsx:
            self.write_export(file, rows_to_xlsx("Results", HEADER, rows, banner), force)
        else:
            self.write_export(file, rows_to_csv(HEADER, rows, banner), force)

    def write_export(self, file: Path, content: bytes, force: bool = False) -> None:
        """Writes a whole file or nothing, and never over a file that is someone's work.

        An existing file is replaced only if it is an earlier export that nobody has edited, or
        with `force`, which says that the user has agreed. One in a source never is.
        """
        place = _digest(os.fsencode(os.path.normcase(file.resolve())))
        if file.exists() and self.is_in_a_source(file):
            raise RefusedError(
                f"{file} is in one of your sources, whose files Strongroom never changes. "
                "Export under another name, or to another folder."
            )
        if file.is_file() and not force and not self._is_expendable(file, place, content):
            raise RefusedError(
                f"{file} exists, and is not an unchanged export of yours. "
                "Choose another name, or add --force to replace it."
            )
        with replacing(file) as draft:
            draft.write_bytes(content)
        # A full or read-only home must not stop work from being got out of it.
        with suppress(StorageError):
            self._db.rows(
                "REPLACE INTO exports(place, content) VALUES (?, ?)", (place, _digest(content))
            )

    def _is_expendable(self, file: Path, place: str, content: bytes) -> bool:
        try:
            with file.open("rb") as opened:
                present = hashlib.file_digest(opened, "sha256").hexdigest()
        except OSError as error:
            raise StorageError(f"Cannot write {file}: {error.strerror or error}.") from error
        exported = self._db.value("SELECT content FROM exports WHERE place = ?", (place,))
        return present in (exported, _digest(content), _digest(b""))

    def is_in_a_source(self, file: Path) -> bool:
        # Both spellings count: a link inside a source, and a link to something inside one.
        spellings = (file.resolve(), file.parent.resolve() / file.name)
        roots = (Path(source.path).resolve() for source in self._library().own_sources())
        return any(path.is_relative_to(root) for root in roots for path in spellings)


def _suffix(file: Path, *allowed: str) -> str:
    if file.suffix.lower() not in allowed:
        raise StrongroomError(f"Give the file a name that ends in {' or '.join(allowed)}.")
    return file.suffix.lower()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
