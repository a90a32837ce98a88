"""Brings the corpus into line with the disk: scans, reads what changed, drops what is deleted."""

import json
import os
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import strongroom_resources
from strongroom_core import __version__
from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.concurrency.timeout import call_unless_stalled
from strongroom_core.base.config.config import Config
from strongroom_core.base.events import Events, Progress
from strongroom_core.base.storage.database import Database
from strongroom_core.library.allowed_folders import AllowedFolders
from strongroom_core.library.ingest.batches import read_batches
from strongroom_core.library.ingest.file_writer import FileWriter
from strongroom_core.library.ingest.moved_passwords import carry_passwords
from strongroom_core.library.ingest.read import ChangedFile, ReadJob, limits_from
from strongroom_core.library.ingest.scan import (
    FileStat,
    KnownFile,
    Scan,
    Scanner,
    away_note,
    file_stat,
)
from strongroom_core.library.ingest.write import ContentWriter
from strongroom_core.library.passwords import Passwords
from strongroom_core.library.paths import shown_path
from strongroom_core.library.readers.disk import is_refusal
from strongroom_core.library.readers.format import ReadOptions, current_version
from strongroom_core.library.sites.addresses import refusal
from strongroom_core.library.sites.copy import SiteCopy
from strongroom_core.library.sources import HELP, SourceRow, Sources
from strongroom_core.library.store.corpus import Corpus
from strongroom_core.library.store.documents import REFUSED
from strongroom_core.library.store.maintenance import (
    collect_garbage,
    optimize_after,
    update_keywords,
)

# On Windows a listing does not show that a file's permissions changed. Opening every file does,
# but is slow on a share.
_ACCESS_CHECK_SECONDS = 24 * 3600
_FILES_PER_DROP = 500
_DOCUMENT_COLUMNS = (
    "source_id, file_id, path, content_id, type, modified, date, author, sender, recipients"
)
_OUTDATED = """FROM files WHERE readers IN (SELECT value FROM json_each(?))
    AND stamp IS NOT NULL AND access = 'open'"""

# A file that is "away" cannot be opened for now, but its text is still shown.
Access = Literal["open", "away", "refused"]


class DeletedFile(NamedTuple):
    """A file that the corpus has and the disk no longer does."""

    id: int
    path: str
    size: int


@dataclass
class SourceSync:
    """Runs scan, read and write. The caller must hold the indexing lock, except for the manual."""

    _corpus: Corpus
    _sources: Sources
    _config: Config
    _events: Events
    _passwords: Passwords

    def run(self, sources: list[SourceRow], cancel: CancelToken) -> None:
        update_keywords(self._corpus, cancel)
        self._retry_failures()
        changed: list[ChangedFile] = []
        deleted: list[DeletedFile] = []
        for source in sources:
            if scan := self._scan(source, cancel):
                self._compare(source, scan, changed, deleted)
        limits, gone = limits_from(self._config.current.library), [file.path for file in deleted]
        changed += carry_passwords(self._corpus.db, self._passwords, limits, sources, changed, gone)
        # One that may have moved keeps its text and vectors until its new path has been read.
        sizes = {file.disk.size for file in changed}
        sizes.update(row[0] for row in self._corpus.db.rows("SELECT size FROM files WHERE is_new"))
        self._drop([file for file in deleted if file.size not in sizes])
        # A small source that was just added need not wait for a large one.
        counts = Counter(file.source.id for file in changed)
        changed.sort(key=lambda file: counts[file.source.id])
        added = self._read(changed, cancel) if changed else 0
        self._drop([file for file in deleted if file.size in sizes])
        if sizes:
            ids = ",".join(str(source.id) for source in sources)
            self._corpus.db.rows(
                f"UPDATE files SET is_new = 0 WHERE is_new AND source_id IN ({ids})"
            )
        collect_garbage(self._corpus, cancel)
        optimize_after(self._corpus, added)

    def has_outdated(self, sources: list[SourceRow]) -> bool:
        outdated = count_outdated(self._corpus.db)
        return any(outdated[source.id] for source in sources)

    def read_outdated(
        self, sources: list[SourceRow], cancel: CancelToken, may_continue: Callable[[], bool]
    ) -> None:
        """Reads the files that now have a better reader, for as long as `may_continue` says."""
        if files := _outdated_files(self._corpus.db, sources):
            added = self._read(files, cancel, again=True, may_continue=may_continue)
            collect_garbage(self._corpus, cancel)
            optimize_after(self._corpus, added)

    def index_manual(self) -> None:
        """Indexes the manual as the source "help", in this process: its pages are ours and few."""
        folder = strongroom_resources.manual_folder()
        pages = {str(page): file_stat(page.stat()) for page in strongroom_resources.manual_pages()}
        stamps = {os.fsencode(path): disk.stamp for path, disk in pages.items()}
        stored = self._corpus.db.rows(
            "SELECT files.path, stamp FROM sources CROSS JOIN files ON source_id = sources.id "
            "WHERE kind = 'help'"
        )
        if dict(stored) == stamps and not self.has_outdated(self._sources.all("help")):
            return
        read = {path: list(read_batches(path, ReadOptions())) for path in pages}
        contents = ContentWriter(self._corpus)
        with contents.transaction() as connection:
            connection.execute("DELETE FROM sources WHERE kind = 'help'")
            self._sources.insert(HELP, "help", str(folder))
            [source] = self._sources.all("help")
            for path, disk in pages.items():
                file_writer = FileWriter(contents, source, path, disk)
                for batch in read[path]:
                    file_writer.store(connection, batch)
                file_writer.finish(connection, "")
        self._corpus.announce()

    def check_access(self, source: SourceRow, cancel: CancelToken) -> None:
        """Tries each of its files, withholds those that are refused, and reads nothing."""
        self._scan(source, cancel, try_all=True)

    def drop_forbidden(self, cancel: CancelToken) -> None:
        """Drops what was read before the policy forbade it, and reads nothing."""
        allowed = AllowedFolders(self._config.current.library.allowed_folders)
        for source in self._sources.all():
            if source.kind == "site":
                self._scan(source, cancel)
            elif scan := source.kind != "pack" and self._scan(source, cancel):
                deleted: list[DeletedFile] = []
                self._compare(source, scan, [], deleted)
                self._drop([file for file in deleted if file.path in scan.unfollowed])
            # A mapped drive that is away cannot be resolved, so its stated path counts too.
            elif not (
                source.listed
                or allowed.names(source.path)
                or allowed.permits(source.real_path or source.path)
            ):
                self._forbid(source, "library.allowed_folders", allowed.refusal)

    def _drop(self, files: list[DeletedFile]) -> None:
        for start in range(0, len(files), _FILES_PER_DROP):
            with self._corpus.change() as connection:
                ids = [(file.id,) for file in files[start : start + _FILES_PER_DROP]]
                connection.executemany("DELETE FROM files WHERE id = ?", ids)
                self._corpus.set_state("unerased", 1)

    def _forbid(self, source: SourceRow, setting: str, why: str) -> None:
        """Empties a forbidden source. A policy that cannot be read erases nothing."""
        problem = self._config.load_error_affecting(setting)
        if not problem:
            self._sources.empty(source)
        note = problem or f"It is not indexed. {why}"
        self._sources.update(source, note=note, waiting=0, checksum=None)

    def _scan(self, source: SourceRow, cancel: CancelToken, try_all: bool = False) -> Scan | None:
        """Lists a source, and withholds or gives back its documents to match."""
        if source.kind == "site":
            return self._scan_copy(source)
        db, settings = self._corpus.db, self._config.current.library
        allowed = AllowedFolders(settings.allowed_folders)
        began = time.time()
        checked = db.value("SELECT access_checked FROM sources WHERE id = ?", (source.id,))
        try_all = try_all or abs(began - (checked or 0)) > _ACCESS_CHECK_SECONDS
        known = {
            os.fsdecode(raw): KnownFile(stamp, try_all or needs_access_check, has_key)
            for raw, stamp, has_key, needs_access_check in db.rows(
                """SELECT path, stamp, file_key != '', access = 'refused' OR EXISTS(
                    SELECT 1 FROM unread WHERE file_id = files.id AND reason = 'unreadable')
                FROM files WHERE source_id = ?""",
                (source.id,),
            )
        }
        scanner = Scanner(source, allowed, db.path.parent, known, settings.fetch_placeholders)
        self._events.publish(Progress("scanning", source.name, 0, 0))
        try:
            scan = call_unless_stalled(scanner.scan, cancel)
        except OSError as error:
            if is_refusal(error):
                self._update_access(source, Scan(source.path, inaccessible={source.path: REFUSED}))
            self._sources.update(source, note=away_note(error), waiting=source.waiting or 0)
            return None
        finally:
            self._events.publish(Progress("scanning", source.name, 0, 0, finished=True))
        if scan is None:
            self._forbid(source, "library.allowed_folders", allowed.refusal)
            return None
        self._update_access(source, scan)
        if try_all:
            db.rows("UPDATE sources SET access_checked = ? WHERE id = ?", (began, source.id))
        return scan

    def _scan_copy(self, source: SourceRow) -> Scan | None:
        """Lists a site as its copy has it. A page that could not be fetched keeps its text."""
        if why := refusal(source.path, self._config.current.library.allowed_sites):
            self._forbid(source, "library.allowed_sites", why)
            return None
        copy, scan = SiteCopy(self._corpus.db.path.parent, source), Scan(source.path)
        for path, page in copy.pages.items():
            if copy.file(path).exists():
                scan.files[path] = file_stat(copy.file(path).stat())
            if page.problem:
                scan.unfollowed[path] = page.problem
        self._record_scan_problems(source, scan)
        return scan

    def _update_access(self, source: SourceRow, scan: Scan) -> None:
        changes: dict[int, Access] = {}
        for file_id, raw, before in self._corpus.db.rows(
            "SELECT id, path, access FROM files WHERE source_id = ?", (source.id,)
        ):
            path = os.fsdecode(raw)
            access: Access
            if path in scan.files and path not in scan.placeholders:
                access = "open"
            elif before == "refused" or scan.problem_at(path) == REFUSED:
                access = "refused"
            else:
                access = "away"
            if access != before:
                changes[file_id] = access
        if changes:
            self._set_access(changes)
        self._record_scan_problems(source, scan)

    def _set_access(self, changes: dict[int, Access]) -> None:
        """Moves refused files' documents to a table that nothing shows, and others' back.

        Their text and vectors stay, since a refusal may be no more than a login that has expired.
        """
        with self._corpus.change() as connection:
            for file_id, access in changes.items():
                origin, target = "withheld_documents", "documents"
                if access == "refused":
                    origin, target = target, origin
                connection.execute(
                    f"""UPDATE files SET access = :access WHERE id = :id;
                    INSERT OR IGNORE INTO {target}({_DOCUMENT_COLUMNS})
                        SELECT {_DOCUMENT_COLUMNS} FROM {origin} WHERE file_id = :id;
                    DELETE FROM {origin} WHERE file_id = :id""",
                    {"access": access, "id": file_id},
                )

    def _compare(
        self, source: SourceRow, scan: Scan, changed: list[ChangedFile], deleted: list[DeletedFile]
    ) -> None:
        stamps, digests, keys = {}, {}, []
        for file_id, raw, size, digest, stamp in self._corpus.db.rows(
            "SELECT id, path, size, digest, stamp FROM files WHERE source_id = ?", (source.id,)
        ):
            path = os.fsdecode(raw)
            if path in scan.files:
                stamps[path] = stamp
                digests[path] = digest if size == scan.files[path].size else None
                if stamp == scan.files[path].stamp and scan.files[path].file_key:
                    keys.append((scan.files[path].file_key, file_id))
            elif not scan.problem_at(path):
                deleted.append(DeletedFile(file_id, path, size))
        if keys:
            with self._corpus.change() as connection:
                connection.executemany("UPDATE files SET file_key = ? WHERE id = ?", keys)
        paths = sorted(path for path, disk in scan.files.items() if stamps.get(path) != disk.stamp)
        changed += [ChangedFile(source, p, scan.files[p], digests.get(p)) for p in paths]
        self._sources.update(
            source,
            note="",
            waiting=len(paths),
            real_path=shown_path(scan.real_path),
            anchors=dict(sorted(scan.mount_points.items())),
        )

    def _record_scan_problems(self, source: SourceRow, scan: Scan) -> None:
        """Lists the folders, links and files that the scan could not, or may not, look into."""
        found = {
            (shown_path(path), problem.reason, shown_path(problem.detail))
            for path, problem in (scan.inaccessible | scan.unfollowed).items()
        }
        where = f"source_id = {source.id} AND file_id IS NULL"
        listed = self._corpus.db.rows(f"SELECT path, reason, detail FROM unread WHERE {where}")
        if found != set(listed):
            with self._corpus.change() as connection:
                connection.execute(f"DELETE FROM unread WHERE {where}")
                # A file's own problem gives way, so it must be found again by reading the file.
                connection.executemany(
                    "UPDATE files SET stamp = NULL WHERE id IN"
                    " (SELECT file_id FROM unread WHERE source_id = ? AND path = ?)",
                    [(source.id, path) for path, _, _ in found],
                )
                connection.executemany(
                    "REPLACE INTO unread(source_id, path, reason, detail) VALUES(?, ?, ?, ?)",
                    [(source.id, *problem) for problem in found],
                )

    def _read(
        self,
        files: list[ChangedFile],
        cancel: CancelToken,
        again: bool = False,
        may_continue: Callable[[], bool] = lambda: True,
    ) -> int:
        """Reads and stores the files. Returns how many passages they have."""
        limits = limits_from(self._config.current.library)
        job = ReadJob(self._corpus, self._events, limits, self._passwords, again)
        job.run(files, cancel, may_continue)
        for source in self._sources.all():
            if note := job.lost.get(source.id):
                self._sources.update(source, note=note)
        return job.passages

    def _retry_failures(self) -> None:
        """Has what failed under other limits, or in another version, read once more."""
        settings = self._config.current.library
        limits = {
            "max_file_mb": settings.max_file_mb,
            "max_seconds": float(settings.max_seconds),
            "max_memory_mb": settings.max_memory_mb,
            "max_archive_depth": settings.max_archive_depth,
            "max_unpacked_mb": settings.max_unpacked_mb,
        }
        conditions = json.dumps({"version": __version__} | limits)
        if self._corpus.get_state("read under") != conditions:
            with self._corpus.db.write() as connection:
                connection.execute(
                    "UPDATE files SET stamp = NULL WHERE id IN "
                    "(SELECT file_id FROM problems WHERE reason != 'needs-ocr')"
                )
                self._corpus.set_state("read under", conditions)


def count_outdated(db: Database) -> Counter[int]:
    """Counts the files whose reader has been improved since they were read, by source id."""
    query = f"SELECT source_id, count(*) {_OUTDATED} GROUP BY 1"
    return Counter(dict(db.rows(query, (_outdated_readers(db),))))


def _outdated_files(db: Database, sources: list[SourceRow]) -> list[ChangedFile]:
    """The outdated files that can be reached, as they were last scanned, the smallest first."""
    reachable = {source.id: source for source in sources if source.can_be_read}
    query = f"SELECT source_id, path, stamp, digest {_OUTDATED} ORDER BY size"
    return [
        ChangedFile(reachable[source_id], os.fsdecode(raw), FileStat.from_stamp(stamp), digest)
        for source_id, raw, stamp, digest in db.rows(query, (_outdated_readers(db),))
        if source_id in reachable
    ]


def _outdated_readers(db: Database) -> str:
    """The values of files.readers that name an earlier version, as a JSON list."""
    return json.dumps(
        [
            readers
            for (readers,) in db.rows("SELECT DISTINCT readers FROM files")
            if any(version < current_version(name) for name, version in json.loads(readers).items())
        ]
    )
