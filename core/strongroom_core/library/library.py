"""The library, as the rest of the program uses it."""

import json
import os
import stat
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.concurrency.timeout import call_unless_stalled
from strongroom_core.base.concurrency.worker import Worker
from strongroom_core.base.config.config import Config
from strongroom_core.base.documents.ids import DocumentIds
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import (
    NotFoundError,
    RefusedError,
    SiteError,
    StorageError,
    StrongroomError,
)
from strongroom_core.base.events import Events
from strongroom_core.base.network import Network
from strongroom_core.base.storage.database import Database
from strongroom_core.base.storage.locks import Locks
from strongroom_core.library.allowed_folders import AllowedFolders
from strongroom_core.library.contents import ContentsNode, contents_of
from strongroom_core.library.indexing import BackgroundIndexer, IndexingJobs
from strongroom_core.library.ingest.batches import holders_of, read_batches
from strongroom_core.library.ingest.embed import EmbedJob
from strongroom_core.library.ingest.ocr import OcrJob
from strongroom_core.library.ingest.read import limits_from
from strongroom_core.library.ingest.sync import SourceSync
from strongroom_core.library.lock import INDEXING, Priority, PriorityLock
from strongroom_core.library.outgoing import Outgoing
from strongroom_core.library.packs.packs import Packs
from strongroom_core.library.passwords import Passwords
from strongroom_core.library.paths import default_name, source_path
from strongroom_core.library.published import UNKNOWN_DIGEST, PublishedSources
from strongroom_core.library.readers import disk
from strongroom_core.library.readers.originals import Original
from strongroom_core.library.readers.read import INSIDE
from strongroom_core.library.relocation import Relocator, relocated
from strongroom_core.library.site_refresh import Sites
from strongroom_core.library.sites.addresses import allowed_start, is_address
from strongroom_core.library.sites.copy import on_disk
from strongroom_core.library.sources import SourceKind, SourceRow, Sources, clean_name
from strongroom_core.library.status import Coverage, Source, Status, StatusQueries
from strongroom_core.library.store.corpus import Corpus
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.library.store.keywords import KeywordIndex
from strongroom_core.library.store.maintenance import collect_garbage, is_erasure_overdue
from strongroom_core.library.store.vectors import VectorIndex
from strongroom_core.models.embedding.embedders import Embedders

if TYPE_CHECKING:
    from strongroom_core.library.display import Display


class _DiskFile(NamedTuple):
    id: int
    path: str
    on_disk: str


class Library:
    """Sources, their documents and their status. Every method blocks, and is for any thread."""

    def __init__(
        self,
        corpus_db: Database,
        app_db: Database,
        keywords: KeywordIndex,
        vectors: VectorIndex,
        embedders: Embedders,
        config: Config,
        locks: Locks,
        events: Events,
        documents: DocumentIds,
        network: Network,
        site: Callable[[], PublishedSources | None],
    ) -> None:
        self._site = site
        self._config = config
        self._corpus = corpus = Corpus(corpus_db, keywords, vectors, events)
        self._sources = sources = Sources(corpus, app_db)
        self._status = StatusQueries(corpus, sources, embedders)
        self._lock = lock = PriorityLock(locks, corpus.announce)
        self._relocator = relocator = Relocator(corpus, sources, documents, lock, config, events)
        self._has_manual = False
        self._passwords = passwords = Passwords(app_db, network.keys)
        self._sync = sync = SourceSync(corpus, sources, config, events, passwords)
        embed, ocr = EmbedJob(corpus, embedders, events), OcrJob(corpus, config, events, passwords)
        self.packs = Packs(corpus, sources, lock, config, sync, embedders, events, self.new_display)
        self._sites = sites = Sites(corpus, sources, sync, config, network, events)
        self._jobs = IndexingJobs(
            corpus, sources, lock, sync, embed, ocr, self.packs, relocator, sites
        )
        self.indexer = BackgroundIndexer(corpus, sources, self._jobs, config, events)
        embedders.on_install(self.indexer.wake)
        # A full or read-only disk must not keep the library from being searched.
        with suppress(StorageError):
            if is_erasure_overdue(corpus):
                # Whoever holds the lock collects the garbage before releasing it.
                lock.run_if_free(INDEXING, partial(collect_garbage, corpus))

    def add(
        self, path: str | Path, name: str | None = None, excludes: Iterable[str] = ()
    ) -> Source:
        """Registers a folder, file or site for `refresh` to read. Adding it again is harmless."""
        if not str(path).strip():
            raise StrongroomError("Give the folder or file to add.")
        kind: SourceKind
        if is_address(typed := str(path).strip()):
            path, kind = allowed_start(typed, self._config.current.library.allowed_sites), "site"
        else:
            path = source_path(path)
            kind = self._kind_of(path)
        excludes = tuple(excludes)
        self._sources.reconcile()
        with self._corpus.change():
            source = self._already_added(path, name) or self._sources.create(
                self._sources.free_name(default_name(path)) if name is None else name,
                kind,
                path,
            )
            self._sources.update(source, kind=kind, excludes=excludes or source.excludes)
        return self._changed(source)

    def set_excludes(self, name: str, excludes: Iterable[str]) -> Source:
        """Sets what a source leaves out. The next refresh reads and drops files to match."""
        source = self._sources.named(name)
        self._sources.update(source, excludes=tuple(filter(str.strip, excludes)))
        return self._changed(source)

    def remove(self, name: str) -> None:
        """Erases a source's text from the corpus. Its files are not touched."""
        source = self._editable_source(name)

        def work(cancel: CancelToken) -> None:
            self._relocator.follow_moves()
            self._sources.delete(source)
            self._sites.drop_stale_copies()
            self._relocator.follow_moves()
            self._corpus.announce()
            collect_garbage(self._corpus, cancel)

        self._lock.run(INDEXING, Priority.REMOVAL, work)
        self._passwords.keep_only(lambda path: self._file_holding(path) is not None)

    def move(self, name: str, path: str | Path) -> Source:
        """Points a source at its new place. Its text, and all that refers to it, go along."""
        self._sources.reconcile()
        source, new = self._sources.named(name), source_path(path)
        if source.kind == "pack":
            raise RefusedError(f'"{source.name}" is a pack. Import it from its new place.')
        if source.kind == "site":
            raise RefusedError(f'"{source.name}" is a site. Add its new address, and remove it.')
        if self._kind_of(new) != source.kind:
            raise StrongroomError(f'"{source.name}" is a {source.kind}, and {new} is not.')
        self._relocator.move_source(source, new)
        self._passwords.follow_move(partial(relocated, old=source.path, new=new))
        return self._changed(source)

    def rename(self, name: str, new_name: str, also: Callable[[str, str], object]) -> Source:
        """Renames a source. `also` gets the old name and the new, in app.db's transaction."""
        source = self._editable_source(name)

        def work(_: CancelToken) -> None:
            with self._sources.changing():
                also(source.name, self._sources.rename(source, new_name))

        self._lock.run(INDEXING, Priority.REMOVAL, work)
        return self._changed(self._sources.named(new_name))

    def retry(self, path: str | None = None) -> None:
        """Has the next refresh try one listed problem again, or all of them."""
        rows = self._corpus.db.rows(
            "UPDATE files SET stamp = NULL WHERE id IN"
            " (SELECT file_id FROM problems WHERE path = coalesce(?, path))"
            " RETURNING (SELECT name FROM sources WHERE sources.id = source_id)",
            (path,),
        )
        self.indexer.wake(rows[0][0] if len(rows) == 1 else None)

    def unlock(self, path: str, password: str) -> None:
        """Reads a protected file with a password, and keeps that if it fits. Raises if not."""
        file = self._file_holding(path)
        if file is None:
            raise NotFoundError(f"{path} is not in the library.")
        limits = limits_from(self._config.current.library)
        options = replace(limits.options, password=password)
        with closing(Worker()) as worker:
            arguments = (file.on_disk, options, {path.removeprefix(file.path)})
            read = worker.stream(
                read_batches, *arguments, seconds=limits.seconds, memory_bytes=limits.memory_bytes
            )
            problems = [batch.header.problem for batch in read]
        if locked := [each for each in problems if each and each.reason == "needs-password"]:
            raise RefusedError(locked[0].detail)
        self._passwords.set(file.path, password)
        self.retry(path)

    def original(self, path: str) -> Original:
        """What a child process needs to open a document's own bytes."""
        if (file := self._file_holding(path)) is None:
            return Original(path)
        inner = path.removeprefix(file.path)
        member = INSIDE + inner.removeprefix(INSIDE).partition(INSIDE)[0]
        key = self._corpus.db.value(
            "SELECT key FROM entries WHERE file_id = ? AND member = ?", (file.id, member)
        )
        return Original(file.on_disk + inner, key or "", self._passwords.of(file.path))

    def new_display(self) -> "Display":
        """A new `Display`, which the caller must close."""
        from strongroom_core.library.display import Display

        return Display(self._corpus.db, self.original)

    def look_again(self, name: str) -> None:
        """Has the window's indexer look at a source now, even a site that it crawled today."""
        self._sites.asked.add(self._sources.named(name).id)
        self.indexer.wake(name)

    def contents(self, name: str) -> list[ContentsNode]:
        """A source's documents as a tree."""
        if (site := self._site()) and name not in (own.name for own in self._sources.all()):
            return site.contents(name)
        return contents_of(self._corpus.db, self._sources.named(name))

    def recheck_access(self) -> None:
        """Has the next refresh try every file, to find those that the user may no longer read."""
        self._corpus.db.rows("UPDATE sources SET access_checked = 0")

    def refresh(self, name: str | None = None, stop: CancelToken | None = None) -> None:
        """Returns when one source, or every source, can be searched by keyword as it is now."""
        self._jobs.refresh(self._names(name), stop, Priority.ASKED)

    def embed_and_ocr(self, stop: CancelToken | None = None, name: str | None = None) -> None:
        """Reads again what has a better reader, makes the vectors, then reads the scans."""
        names = self._names(name)
        if self._jobs.read_outdated(names, stop, Priority.ASKED):
            self._jobs.embed_and_ocr(names, stop, Priority.ASKED)

    def apply_policy(self) -> None:
        """Acts on a change of the allowed folders or sites, or the packs. Otherwise it is free."""
        settings = self._config.current.library
        stated = [settings.allowed_folders, settings.packs, settings.allowed_sites]
        policy = json.dumps(stated) if any(stated) else None
        keys = ("library.allowed_folders", "library.packs")
        if policy == self._corpus.get_state("policy") or all(
            map(self._config.load_error_affecting, keys)
        ):
            return

        def work(cancel: CancelToken) -> None:
            if settings.allowed_folders or self._sources.all("site"):
                self._sync.drop_forbidden(cancel)
                self._sites.drop_stale_copies()
            self.packs.keep_current(cancel)
            if not self._config.problem:
                self._corpus.set_state("policy", policy)

        self._lock.run(INDEXING, Priority.REMOVAL, work)

    def ensure_manual(self) -> None:
        if not self._has_manual or not self._sources.all("help"):
            self._sync.index_manual()
            self._has_manual = True

    def own_sources(self) -> list[Source]:
        return self._status.sources()

    def sources(self) -> list[Source]:
        """The user's own, and then the site's."""
        site = self._site()
        return self.own_sources() + (site.sources() if site else [])

    def source(self, name: str) -> Source:
        """The user's own source of that name, or else the site's."""
        for listing in (self.own_sources, self.sources):
            if named := [each for each in listing() if each.name.casefold() == name.casefold()]:
                return named[0]
        if (site := self.site_coverage()) and site.problem:
            raise SiteError(site.problem)
        raise NotFoundError(f"There is no source named {name}. `strongroom status` lists them.")

    def outgoing(self, name: str) -> Outgoing:
        return Outgoing(self._corpus, self._sources.named(name))

    def status(self, look: bool = False) -> Status:
        """Counts and problems. `look` also tries each folder and the endpoint, which is slow."""
        status = self._status.status()
        return self._status.probed(status) if look else status

    def coverage(self) -> Coverage:
        return self._status.coverage()

    def site_coverage(self) -> Coverage | None:
        """The site library's counts, or None where there is no site library."""
        site = self._site()
        return site.coverage() if site else None

    def site_generation(self) -> int:
        """A number that changes with each publish, and when an outage begins or ends."""
        site = self._site()
        return site.generation() if site else 0

    def semantic_note(self) -> str:
        """What keeps search by meaning from covering everything, or ""."""
        return self._status.semantic_note()

    def generation(self) -> int:
        """A number that changes with the corpus, in any process; less often during embedding."""
        return self._corpus.generation()

    def document(self, path: str, digest: str = "") -> StoredDocument:
        """The document at a path. Where a pack and a folder differ, `digest` chooses."""
        site = self._site()
        try:
            own = self._corpus.documents.document(path, digest)
        except NotFoundError:
            if site and site.digest(path):
                return site.document(path, digest)
            raise
        if site and digest not in ("", own.digest):
            with suppress(SiteError, NotFoundError):
                if (published := site.document(path, digest)).digest == digest:
                    return published
        return own

    def around(self, passage: Passage, reach: int) -> tuple[str, int]:
        """The text near a passage's offsets, and where in it the passage would start."""
        if (site := self._site()) and not self.own_digest(passage.path):
            with suppress(NotFoundError):
                text, start = (
                    site.document(passage.path, passage.digest).text,
                    max(0, passage.start - reach),
                )
                return text[start : passage.end + reach], passage.start - start
        return self._corpus.documents.around(passage, reach)

    def text_before(self, passage: Passage, reach: int = 3000) -> str:
        """Whole lines from just before a passage. Empty if its document is not as it was cited."""
        try:
            text, start = self.around(passage, reach) if passage.start else ("", 0)
        except SiteError:
            return ""
        if not text.startswith(passage.text[:200], start):
            return ""
        return text[:start] if start <= reach else text[start - reach : start].partition("\n")[2]

    def own_digest(self, path: str) -> str | None:
        return self._corpus.documents.digest(path)

    def digest(self, path: str) -> str | None:
        site = self._site()
        return self.own_digest(path) or (site.digest(path) if site else None)

    def digest_if_known(self, path: str) -> str | None:
        """As `digest`, but an outage gives `UNKNOWN_DIGEST`."""
        try:
            return self.digest(path)
        except SiteError:
            return UNKNOWN_DIGEST

    def passages(self, ids: Iterable[int]) -> dict[int, Passage]:
        return self._corpus.documents.passages(ids)

    def passages_where(self, has: Callable[[str], bool]) -> list[int]:
        return self._corpus.documents.passages_where(has)

    def close(self) -> None:
        self.indexer.close()
        self._lock.close()

    def _editable_source(self, name: str) -> SourceRow:
        self._sources.reconcile()
        source = self._sources.named(name)
        if source.listed:
            raise RefusedError(f'"{source.name}" is there because library.packs lists it.')
        return source

    def _file_holding(self, path: str) -> _DiskFile | None:
        """The file that a document is, or lies in."""
        db = self._corpus.db
        for source, holder in product(self._sources.all(), holders_of(path)):
            where = "source_id = ? AND path = ?"
            if id_ := db.value(
                f"SELECT id FROM files WHERE {where}", (source.id, os.fsencode(holder))
            ):
                return _DiskFile(id_, holder, on_disk(db.path.parent, source, holder))
        return None

    def _names(self, name: str | None) -> set[str] | None:
        return None if name is None else {self._sources.named(name).name}

    def _kind_of(self, path: str) -> SourceKind:
        try:
            mode, real_path = call_unless_stalled(
                lambda _: (disk.system_path(path).stat().st_mode, disk.real_path(path))
            )
        except OSError as error:
            raise NotFoundError(f"{path} cannot be added: {error.strerror or error}.") from error
        AllowedFolders(self._config.current.library.allowed_folders).require(path)
        if Path(real_path) == self._corpus.db.path.parent.resolve():
            raise RefusedError(f"{path} is where Strongroom keeps its own files.")
        if not stat.S_ISDIR(mode) and not stat.S_ISREG(mode):
            raise StrongroomError(f"{path} is neither a folder nor a file.")
        if stat.S_ISREG(mode) and path.lower().endswith(".pack"):
            from strongroom_core.library.packs.format import is_pack

            if is_pack(path):
                raise StrongroomError(f"{path} is a pack. Use `strongroom pack import` for it.")
        return "folder" if stat.S_ISDIR(mode) else "file"

    def _already_added(self, path: str, name: str | None) -> SourceRow | None:
        for source in self._sources.all("folder", "file", "site"):
            is_named = name is None or clean_name(name).casefold() == source.name.casefold()
            if is_named and Path(source.path) == Path(path):
                return source
        return None

    def _changed(self, source: SourceRow) -> Source:
        self._sources.reconcile()
        self._corpus.announce()
        self.indexer.wake(source.name)
        return next(each for each in self.own_sources() if each.name == source.name)
