"""A user's notes, tables and tags, and the one way that they leave as files."""

from collections.abc import Callable, Iterable
from pathlib import Path

from strongroom_core.config.config import Config
from strongroom_core.errors import RefusedError, StrongroomError
from strongroom_core.events import Events
from strongroom_core.storage.database import Database
from strongroom_core.storage.files import replacing
from strongroom_core.workspace.exports.report import Report, to_markdown
from strongroom_core.workspace.notes import Notes
from strongroom_core.workspace.tables import Tables
from strongroom_core.workspace.tags import Tags


class Workspace:
    def __init__(
        self,
        db: Database,
        config: Config,
        events: Events,
        source_paths: Callable[[], Iterable[str]],
    ) -> None:
        self.notes = Notes(db, events)
        self.tables = Tables(db, events)
        self.tags = Tags(db, events)
        self._db = db
        self._config = config
        self._source_paths = source_paths

    def document_moved(self, old: str, new: str) -> None:
        with self._db.write():
            for store in (self.notes, self.tables, self.tags):
                store.move(old, new)

    def note_report(self, name: str) -> Report:
        note = self.notes.get(name)
        return Report(note.name, note.text, note.citations)

    def export_report(self, report: Report, file: Path) -> None:
        banner = self._config.current.banner.text
        if _suffix(file, ".md", ".docx") == ".md":
            self.write_export(file, to_markdown(report, banner).encode(errors="replace"))
        else:
            from strongroom_core.workspace.exports.word import to_docx

            self.write_export(file, to_docx(report, banner))

    def export_table(self, name: str, file: Path) -> None:
        from strongroom_core.workspace.exports.sheets import to_csv, to_xlsx

        convert = to_xlsx if _suffix(file, ".xlsx", ".csv") == ".xlsx" else to_csv
        self.write_export(file, convert(self.tables.get(name), self._config.current.banner.text))

    def write_export(self, file: Path, content: bytes) -> None:
        """Writes all of it or nothing, and never over a file in a source."""
        if file.exists() and self._is_in_a_source(file):
            raise RefusedError(
                f"{file} is in one of your sources, whose files Strongroom never changes. "
                "Export under another name, or to another folder."
            )
        with replacing(file) as draft:
            draft.write_bytes(content)

    def _is_in_a_source(self, file: Path) -> bool:
        # Both spellings count: a link inside a source, and a link to something inside one.
        spellings = (file.resolve(), file.parent.resolve() / file.name)
        roots = (Path(source).resolve() for source in self._source_paths())
        return any(path.is_relative_to(root) for root in roots for path in spellings)


def _suffix(file: Path, *allowed: str) -> str:
    if file.suffix.lower() not in allowed:
        raise StrongroomError(f"Give the file a name that ends in {' or '.join(allowed)}.")
    return file.suffix.lower()
