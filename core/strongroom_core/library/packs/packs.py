"""Builds and imports packs under the lock, and follows the library.packs setting."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.config.config import Config
from strongroom_core.base.errors import BusyError, NotFoundError, StorageError, StrongroomError
from strongroom_core.base.events import Events
from strongroom_core.base.text.wording import counted
from strongroom_core.library.allowed_folders import AllowedFolders
from strongroom_core.library.ingest.sync import SourceSync
from strongroom_core.library.lock import INDEXING, Priority, PriorityLock
from strongroom_core.library.paths import absolute, source_path
from strongroom_core.library.sources import Sources
from strongroom_core.library.store.corpus import Corpus
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.library.store.maintenance import collect_garbage
from strongroom_core.models.embedding.embedders import Embedders

if TYPE_CHECKING:
    from strongroom_core.library.display import Display


class BuiltPack(NamedTuple):
    """A pack that was written.

    It has only the text of the `protected` PDFs, and of the documents `as_text`, whose pages could
    not be packed for another reason.
    """

    file: Path
    as_text: list[str]
    protected: list[str]

    @property
    def caveat(self) -> str:
        notes = []
        if self.as_text:
            why = "their files are changed, out of reach or too large"
            notes.append(f"{counted(len(self.as_text), 'document')}: {why}")
        if self.protected:
            count = counted(len(self.protected), "password-protected PDF")
            notes.append(f"{count}, and that text is not encrypted")
        return " ".join(f"The pack has only the text of {note}." for note in notes)


@dataclass
class Packs:
    """The library's packs. It imports their code late, since declaring the format is slow."""

    _corpus: Corpus
    _sources: Sources
    _lock: PriorityLock
    _config: Config
    _sync: SourceSync
    _embedders: Embedders
    _events: Events
    _new_display: "Callable[[], Display]"

    def build(self, name: str, file: str | Path, *, text_only: bool = False) -> BuiltPack:
        """Packs the source as it is now, with its vectors, less what the user may not read."""
        from strongroom_core.library.display import ProtectedPdfError
        from strongroom_core.library.packs.build import build_pack

        source = self._sources.named(name)
        if source.waiting != 0:
            raise BusyError(f'"{source.name}" has not been read to the end. Let it finish first.')
        if source.kind != "pack":
            self._lock.run(INDEXING, Priority.ASKED, partial(self._sync.check_access, source))
        file = Path(absolute(file))
        as_text: list[str] = []
        protected: list[str] = []

        def rendition(document: StoredDocument) -> bytes:
            try:
                return b"" if text_only else display.for_pack(document)
            except StrongroomError as error:
                (protected if isinstance(error, ProtectedPdfError) else as_text).append(
                    document.path
                )
                return b""

        # Its own, so that the reader is not kept waiting.
        with closing(self._new_display()) as display:
            build_pack(self._corpus, self._events, self._sources.named(name), file, rendition)
        return BuiltPack(file, as_text, protected)

    def import_(self, file: str | Path) -> str:
        """Imports a pack. Returns the name of the source that it became."""
        path = source_path(file)
        name = ""

        def work(cancel: CancelToken) -> None:
            nonlocal name
            self._sources.reconcile()
            name = self._import(path, cancel)
            self._sources.reconcile()

        self._lock.run(INDEXING, Priority.ASKED, work)
        return name

    def keep_current(self, cancel: CancelToken) -> None:
        """Follows library.packs, and reloads what a rebuild forgot. Needs the indexing lock."""
        listed = self._listed()
        failures = []
        for path in listed:
            if error := self._try(path, cancel):
                reason = "unreadable" if isinstance(error, NotFoundError) else "damaged"
                failures.append((path, reason, str(error)))
        self._drop_unlisted(listed, have_failures=bool(failures))
        for pack in self._sources.all("pack"):
            if pack.checksum is None and not pack.listed:
                self._try(pack.path, cancel)
        self._note_failures(failures)
        collect_garbage(self._corpus, cancel)

    def _listed(self) -> list[str]:
        stated = self._config.current.library.packs
        return list(dict.fromkeys(absolute(os.path.expandvars(path)) for path in stated))

    def _import(self, path: str, cancel: CancelToken) -> str:
        from strongroom_core.library.packs.load import PackLoader

        # The operator's own list needs no permission from the operator.
        if path not in self._listed() or self._config.get("library.packs").origin == "user":
            AllowedFolders(self._config.current.library.allowed_folders).require(path)
        loader = PackLoader(
            self._corpus, self._sources, self._embedders, self._config, self._events
        )
        return loader.run(path, self._listed(), cancel)

    def _try(self, path: str, cancel: CancelToken) -> StrongroomError | None:
        from strongroom_core.library.packs.load import OlderPackError

        try:
            self._import(path, cancel)
        except (StorageError, BusyError):
            raise
        except OlderPackError:
            return None
        except StrongroomError as error:
            for pack in self._sources.all("pack"):
                if pack.path == path:
                    self._sources.update(pack, note=str(error), waiting=0)
            return error
        return None

    def _drop_unlisted(self, listed: list[str], have_failures: bool) -> None:
        # A list that cannot be read is not an empty list, and a new build that failed to load
        # must not take the old one with it.
        if self._config.load_error_affecting("library.packs") or have_failures:
            return
        for pack in self._sources.all("pack"):
            if pack.listed and pack.path not in listed:
                self._sources.delete(pack)

    def _note_failures(self, failures: list[tuple[str, str, str]]) -> None:
        noted = self._corpus.db.rows(
            "SELECT path, reason, detail FROM unread WHERE source_id IS NULL"
        )
        if set(noted) != set(failures):
            with self._corpus.change() as connection:
                connection.execute("DELETE FROM unread WHERE source_id IS NULL")
                connection.executemany(
                    "INSERT INTO unread(path, reason, detail) VALUES(?, ?, ?)", failures
                )
