"""Brings the corpus into line with the disk: scan, read what is new, drop what is gone."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING

from strongroom_core import __version__
from strongroom_core.events import Events, Progress
from strongroom_core.index.keywords import KeywordIndex
from strongroom_core.library.allowed import Allowed
from strongroom_core.library.contents import Contents
from strongroom_core.library.corpus import Corpus
from strongroom_core.library.departures import Gone, OnMoved, announce_moves, drop
from strongroom_core.library.limits import Limits, limits_from
from strongroom_core.library.naming import shown_path
from strongroom_core.library.patience import patiently
from strongroom_core.library.reading import Reading, Unseen
from strongroom_core.library.scan import Scan, Scanner, away_note
from strongroom_core.library.sources import SourceRow, Sources
from strongroom_core.library.turns import Check

if TYPE_CHECKING:
    from strongroom_core.config.config import Config

# Merging the keyword index rewrites all of it, so it waits for a run that added a good share.
_OPTIMIZE_PASSAGES = 2000
_OPTIMIZE_SHARE = 0.25


@dataclass
class Refreshing:
    """Its caller holds the reading turn."""

    _corpus: Corpus
    _sources: Sources
    _contents: Contents
    _keywords: KeywordIndex
    _config: Config
    _events: Events
    _on_moved: OnMoved

    def run(self, sources: list[SourceRow], check: Check) -> None:
        limits = limits_from(self._config.current.library)
        self._forgive_failures(limits)
        unseen: list[Unseen] = []
        gone: list[Gone] = []
        for source in sources:
            if scan := self._scan(source, check):
                self._compare(source, scan, unseen, gone)
        # One that may have moved keeps its text and vectors until its new place has been read.
        sizes = {file.disk.size for file in unseen}
        sizes.update(row[0] for row in self._corpus.db.rows("SELECT size FROM files WHERE is_new"))
        drop(self._corpus, [file for file in gone if file.size not in sizes])
        added = self._read(sources, unseen, limits, check) if unseen else 0
        if perhaps_moved := [file for file in gone if file.size in sizes]:
            announce_moves(self._corpus, perhaps_moved, self._on_moved)
            drop(self._corpus, perhaps_moved)
        if sizes:
            ids = ",".join(str(source.id) for source in sources)
            self._corpus.db.rows(
                f"UPDATE files SET is_new = 0 WHERE is_new AND source_id IN ({ids})"
            )
        self._contents.sweep(check)
        self._optimize_after(added)

    def drop_forbidden(self, check: Check) -> None:
        """Drops what was read before the policy forbade it, and reads nothing."""
        allowed = Allowed(self._config.current.library.allowed_folders)
        for source in self._sources.all():
            if scan := source.kind != "pack" and self._scan(source, check):
                gone: list[Gone] = []
                self._compare(source, scan, [], gone)
                drop(self._corpus, [file for file in gone if file.path in scan.refused])
            # A mapped drive that is away cannot be resolved, so its stated path counts too.
            elif not (
                source.listed
                or allowed.names(source.path)
                or allowed.permits(source.real_path or source.path)
            ):
                self._forbid(source, allowed)

    def _forbid(self, source: SourceRow, allowed: Allowed) -> None:
        """A policy that cannot be read stops the reading, but erases nothing."""
        problem = self._config.doubt("library.allowed_folders")
        if not problem:
            self._sources.empty(source)
        note = problem or f"It is not indexed. {allowed.refusal}"
        self._sources.update(source, note=note, waiting=0, checksum=None)

    def _scan(self, source: SourceRow, check: Check) -> Scan | None:
        allowed = Allowed(self._config.current.library.allowed_folders)
        scanner = Scanner(source, allowed, self._corpus.db.path.parent)
        self._events.publish(Progress("scanning", source.name, 0, 0))
        try:
            scan = patiently(scanner.scan, check)
        except OSError as error:
            self._sources.update(source, note=away_note(error), waiting=source.waiting or 0)
            return None
        finally:
            self._events.publish(Progress("scanning", source.name, 0, 0, finished=True))
        if scan is None:
            self._forbid(source, allowed)
        return scan

    def _compare(
        self, source: SourceRow, scan: Scan, unseen: list[Unseen], gone: list[Gone]
    ) -> None:
        held = set(map(PurePath, scan.held))
        stamps = {}
        for file_id, raw, size, digest, stamp in self._corpus.db.rows(
            "SELECT id, path, size, digest, stamp FROM files WHERE source_id = ?", (source.id,)
        ):
            path = os.fsdecode(raw)
            if path in scan.files:
                stamps[path] = stamp
            elif not held or held.isdisjoint([PurePath(path), *PurePath(path).parents]):
                gone.append(Gone(file_id, path, size, digest))
        changed = sorted(
            path for path, disk in scan.files.items() if stamps.get(path) != disk.stamp
        )
        unseen += [Unseen(source, path, scan.files[path]) for path in changed]
        self._note_places(source, scan)
        self._sources.update(
            source,
            note="",
            waiting=len(changed),
            real_path=shown_path(scan.real_path),
            anchors=dict(sorted(scan.anchors.items())),
        )

    def _note_places(self, source: SourceRow, scan: Scan) -> None:
        """Lists the folders and links that the scan could not, or may not, look into."""
        found = {
            (shown_path(path), problem.reason, shown_path(problem.detail))
            for path, problem in (scan.held | scan.refused).items()
        }
        where = f"source_id = {source.id} AND file_id IS NULL"
        listed = self._corpus.db.rows(f"SELECT path, reason, detail FROM unread WHERE {where}")
        if found != set(listed):
            with self._corpus.change() as connection:
                connection.execute(f"DELETE FROM unread WHERE {where}")
                insert = f"INSERT OR REPLACE INTO unread VALUES({source.id}, NULL, ?, ?, ?)"
                connection.executemany(insert, found)

    def _read(
        self, sources: list[SourceRow], unseen: list[Unseen], limits: Limits, check: Check
    ) -> int:
        reading = Reading(self._contents, self._events, limits)
        # A small source that was just added need not wait for a large one.
        counts = Counter(file.source.id for file in unseen)
        reading.run(sorted(unseen, key=lambda file: counts[file.source.id]), check)
        for source in sources:
            if note := reading.lost.get(source.id):
                self._sources.update(source, note=note)
        return reading.passages

    def _forgive_failures(self, limits: Limits) -> None:
        """What failed under other limits, or in another version, gets one more try."""
        conditions = repr((__version__, limits))
        if self._corpus.recall("read under") != conditions:
            with self._corpus.db.write() as connection:
                connection.execute(
                    "UPDATE files SET stamp = NULL WHERE id IN "
                    "(SELECT file_id FROM problems WHERE reason != 'needs-ocr')"
                )
                self._corpus.remember("read under", conditions)

    def _optimize_after(self, added: int) -> None:
        if added >= _OPTIMIZE_PASSAGES:
            total = self._corpus.db.value("SELECT sum(passage_count) FROM contents") or 0
            if added >= total * _OPTIMIZE_SHARE:
                self._keywords.optimize()
                self._corpus.db.erase_deleted()
