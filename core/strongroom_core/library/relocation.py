"""Moves sources, and keeps each document's id with it when its file moves."""

import hashlib
import os
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import chain, takewhile
from typing import NamedTuple

import apsw

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.concurrency.timeout import call_unless_stalled
from strongroom_core.base.config.config import Config
from strongroom_core.base.documents.ids import DocumentIds, KnownDocument, Revision
from strongroom_core.base.errors import NotFoundError, RefusedError
from strongroom_core.base.events import Changed, Events
from strongroom_core.library.allowed_folders import AllowedFolders
from strongroom_core.library.ingest.scan import Scan, Scanner, away_note, stamp_across_copies
from strongroom_core.library.lock import INDEXING, Priority, PriorityLock
from strongroom_core.library.paths import is_inside, shown_path
from strongroom_core.library.readers.read import INSIDE
from strongroom_core.library.sources import SourceRow, Sources
from strongroom_core.library.store.corpus import Corpus

# Some editors save by renaming the file to such a name and writing a new one.
_EDITORS_BACKUP = re.compile(rf"(~|\.(bak|bk!|old|orig|wbk|xlk|tmp))($|{INSIDE})", re.IGNORECASE)
# The digests of a file that was not read and of an empty one, which identify nothing.
_NO_BYTES = ("", hashlib.sha256().hexdigest())


class _Location(NamedTuple):
    path: str
    revision: Revision


@dataclass
class Relocator:
    _corpus: Corpus
    _sources: Sources
    _documents: DocumentIds
    _lock: PriorityLock
    _config: Config
    _events: Events
    _compared: tuple[int, int] | None = None

    def move_source(self, source: SourceRow, new: str) -> None:
        """Points a source at its new path, with its text and all that refers to it."""

        def work(cancel: CancelToken) -> None:
            scan = self._scan(replace(source, path=new, mount_points={}), cancel)
            self.follow_moves()
            with self._sources.changing() as connection:
                if not _has_its_files(connection, source, new, scan):
                    raise RefusedError(
                        f'{new} holds none of the files of "{source.name}". Nothing was changed.'
                    )
                _rewrite_paths(connection, source, new, scan)
                paths = {d.id: relocated(d.path, source.path, new) for d in self._documents.all()}
                self._documents.update({id_: to for id_, to in paths.items() if to}, {})
            self._announce()

        self._lock.run(INDEXING, Priority.REMOVAL, work)

    def follow_moves(self) -> None:
        """Gives moved files their documents' ids. Call it round a change, under the indexing lock.

        It compares the ids with the corpus as that now is, so it does not matter in which order
        the sources were refreshed, or how long a file was away.
        """
        state = self._corpus.generation(), self._documents.count()
        if state != self._compared and state[1]:
            self._compare(self._documents.all())
        self._compared = state

    def _scan(self, source: SourceRow, cancel: CancelToken) -> Scan:
        allowed = AllowedFolders(self._config.current.library.allowed_folders)
        scanner = Scanner(source, allowed, self._corpus.db.path.parent, {}, fetch_placeholders=True)
        try:
            scan = call_unless_stalled(scanner.scan, cancel)
        except OSError as error:
            raise NotFoundError(f"{source.path}: {away_note(error)}") from error
        if scan is None:
            raise RefusedError(f"{source.path} cannot be read. {allowed.refusal}")
        return scan

    def _compare(self, known: list[KnownDocument]) -> None:
        locations = self._locations(known)
        at_path = {location.path: location.revision for location in locations}
        by_digest: defaultdict[str, list[_Location]] = defaultdict(list)
        for location in locations:
            if location.revision.digest not in _NO_BYTES:
                by_digest[location.revision.digest].append(location)
        sources = self._sources.all()
        moves, revisions = {}, {}
        for document in known:
            here = at_path.get(document.path)
            if here is not None:
                found = _renamed(document, here, by_digest)
            elif _is_deleted(document.path, sources):
                found = _closest(document, by_digest.get(document.latest.digest, []))
            else:
                continue
            if found:
                moves[document.id] = found.path
            now = found.revision if found else here
            if now and now.digest and now != document.latest:
                revisions[document.id] = now
        if moves or revisions:
            self._documents.update(moves, revisions)
        if moves:
            self._announce()

    def _announce(self) -> None:
        """Tells the views of all that refers to documents to load again."""
        for topic in ("tags", "notes", "tables", "sessions"):
            self._events.publish(Changed(topic))

    def _locations(self, known: list[KnownDocument]) -> list[_Location]:
        """The files and documents that have a known path or digest.

        Of several at one path, the one that the library shows comes last.
        """
        paths = {document.path for document in known}
        digests = {revision.digest for each in known for revision in (each.latest, each.previous)}
        with self._corpus.db.read() as connection:
            files = (
                (shown_path(os.fsdecode(raw)), digest, key)
                for raw, digest, key in connection.execute(
                    "SELECT path, coalesce(digest, ''), file_key FROM files"
                )
            )
            documents = connection.execute(
                """SELECT own.path, contents.digest, coalesce(file_key, '')
                FROM (SELECT path, source_id, file_id, content_id FROM documents UNION ALL
                    SELECT path, source_id, file_id, content_id FROM withheld_documents) AS own
                JOIN contents ON contents.id = content_id JOIN sources ON sources.id = own.source_id
                LEFT JOIN files ON files.id = file_id
                WHERE kind != 'help' ORDER BY kind != 'pack', sources.id DESC"""
            )
            return [
                _Location(path, Revision(digest, key))
                for path, digest, key in chain(files, documents)
                if path in paths or digest in digests
            ]


def _renamed(
    document: KnownDocument, here: Revision, by_digest: dict[str, list[_Location]]
) -> _Location | None:
    """Where the document's own file went, if another has taken its path.

    The same bytes in another file are only a copy that was made before an edit.
    """
    for revision in (document.latest, document.previous):
        if revision.file_key and revision.digest != here.digest:
            for location in by_digest.get(revision.digest, []):
                is_elsewhere = location.path != document.path and not _is_backup(location, document)
                if location.revision == revision and is_elsewhere:
                    return location
    return None


def _is_backup(location: _Location, document: KnownDocument) -> bool:
    return bool(_EDITORS_BACKUP.search(location.path)) and not _EDITORS_BACKUP.search(document.path)


def _closest(document: KnownDocument, identical: list[_Location]) -> _Location | None:
    """The document's own file if it is among them, and otherwise the one named most like it."""

    def likeness(location: _Location) -> tuple[bool, int]:
        pairs = zip(reversed(location.path), reversed(document.path), strict=False)
        shared_end = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        return location.revision == document.latest, shared_end

    return max((p for p in identical if not _is_backup(p, document)), key=likeness, default=None)


def _is_deleted(path: str, sources: list[SourceRow]) -> bool:
    """Whether a missing path was deleted. After a rebuild it may only be waiting to be read."""
    behind = (source.path for source in sources if source.waiting or source.note)
    is_waiting = any(is_inside(path, top) or path.startswith(top + INSIDE) for top in behind)
    return not is_waiting and all(source.waiting is not None for source in sources)


def relocated(path: str, old: str, new: str) -> str | None:
    """The path below `new` of one below `old`, which may be another system's. Else None."""
    is_from_windows = not old.startswith("/")
    rest = path[len(old.rstrip("\\/")) :]
    separators = ("\\", "/", INSIDE) if is_from_windows else ("/", INSIDE)
    if not path.startswith(old) or (rest and not rest.startswith(separators)):
        return None
    file, inside, member = rest.partition(INSIDE)
    file = file.replace("\\", "/") if is_from_windows else file
    return os.path.normpath(new + file) + inside + member


def _has_its_files(connection: apsw.Connection, source: SourceRow, new: str, scan: Scan) -> bool:
    """Whether a scan of the new place finds any of the source's files, or it had none."""
    rows = list(connection.execute("SELECT path FROM files WHERE source_id = ?", (source.id,)))
    moved = (relocated(os.fsdecode(raw), source.path, new) for (raw,) in rows)
    return not rows or any(path in scan.files for path in moved)


def _rewrite_paths(connection: apsw.Connection, source: SourceRow, new: str, scan: Scan) -> None:
    """Changes every path that the corpus has for the source. `scan` is of the new place."""
    own = (source.id,)
    files = []
    query = "SELECT id, path, stamp, file_key FROM files WHERE source_id = ?"
    for file_id, raw, stamp, key in connection.execute(query, own):
        path = relocated(os.fsdecode(raw), source.path, new) or os.fsdecode(raw)
        disk = scan.files.get(path)
        # That a file was copied is no reason to read it again.
        if disk and stamp and stamp_across_copies(disk.stamp) == stamp_across_copies(stamp):
            stamp, key = disk.stamp, disk.file_key
        files.append((os.fsencode(path), stamp, key, file_id))
    # In this order no path is still taken, even where one place lies inside the other.
    files.sort(key=lambda row: len(row[0]), reverse=len(new) > len(source.path))
    connection.executemany("UPDATE files SET path = ?, stamp = ?, file_key = ? WHERE id = ?", files)
    order = "DESC" if len(new) > len(source.path) else "ASC"
    for table in ("documents", "withheld_documents", "unread"):
        query = f"SELECT rowid, path FROM {table} WHERE source_id = ? ORDER BY length(path) {order}"
        connection.executemany(
            f"UPDATE {table} SET path = ? WHERE rowid = ?",
            [
                (relocated(path, source.path, new) or path, rowid)
                for rowid, path in connection.execute(query, own)
            ],
        )
    # A title that is the file's name is put right by the next garbage collection.
    connection.execute(
        "INSERT OR IGNORE INTO pending_cleanup(content_id) "
        "SELECT content_id FROM documents WHERE path = ?",
        (new,),
    )
    connection.execute(
        "UPDATE sources SET path = ?, real_path = ?, anchors = '{}', note = '' WHERE id = ?",
        (new, shown_path(scan.real_path), source.id),
    )
