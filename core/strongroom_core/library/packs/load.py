"""Imports packs. A pack's documents appear in one transaction, after all of it has been checked."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import apsw

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.concurrency.pool import Pool
from strongroom_core.base.concurrency.timeout import call_unless_stalled
from strongroom_core.base.concurrency.worker import WorkerFailed
from strongroom_core.base.config.config import Config
from strongroom_core.base.errors import NotFoundError, RefusedError, StrongroomError
from strongroom_core.base.events import Events, Progress
from strongroom_core.library.ingest.batches import Copy
from strongroom_core.library.ingest.embed import has_vectors_of, reset_vectors
from strongroom_core.library.ingest.read import limits_from
from strongroom_core.library.ingest.write import Content, ContentWriter
from strongroom_core.library.packs.format import Manifest, Unpacked, peek, unpack
from strongroom_core.library.paths import shown_path
from strongroom_core.library.readers.disk import real_path
from strongroom_core.library.sources import SourceRow, Sources
from strongroom_core.library.store.corpus import Corpus
from strongroom_core.library.store.maintenance import collect_garbage
from strongroom_core.models.embedding.embedders import Embedders


class OlderPackError(StrongroomError):
    """The library already has a newer build."""


@dataclass
class PackLoader:
    """One import. The caller must hold the indexing lock."""

    _corpus: Corpus
    _sources: Sources
    _embedders: Embedders
    _config: Config
    _events: Events

    def __post_init__(self) -> None:
        self._writer = ContentWriter(self._corpus)
        self._content: Content | None = None
        self._documents: list[tuple[Content, Copy]] = []
        self._unread: list[tuple[str, str, str]] = []
        self._done = 0

    def run(self, path: str, site_packs: Collection[str], cancel: CancelToken) -> str:
        """Imports one pack, and returns the source's name. `site_packs` is library.packs."""
        listed = path in site_packs
        try:
            manifest, checksum = call_unless_stalled(lambda _: peek(path), cancel)
        except TimeoutError as error:
            raise NotFoundError(f"{path} cannot be read: {error.strerror}.") from error
        earlier = self._earlier(manifest, path)
        if earlier and earlier.checksum == checksum:
            if listed or not earlier.listed:
                self._sources.update(earlier, path=path, note="", listed=listed)
            return earlier.name
        if earlier:
            _require_replaceable(earlier, path, manifest, site_packs)
        try:
            self._stage(path, manifest, checksum, cancel)
            name = self._publish(earlier, path, listed, manifest, checksum)
        except StrongroomError as error:
            with suppress(StrongroomError):
                collect_garbage(self._corpus, cancel)
            if isinstance(error, WorkerFailed):
                raise StrongroomError(f"{path} was not imported. {error}") from error
            raise
        finally:
            self._events.publish(
                Progress("pack", manifest.name, self._done, manifest.entries, True)
            )
        collect_garbage(self._corpus, cancel)
        return name

    def _earlier(self, manifest: Manifest, path: str) -> SourceRow | None:
        """The source that it replaces. After a rebuild, only a source's path is known."""
        packs = self._sources.all("pack")
        same_name = (p for p in packs if (p.pack_name or "").casefold() == manifest.name.casefold())
        same_path = (p for p in packs if p.pack_name is None and p.path == path)
        return next(same_name, None) or next(same_path, None)

    def _stage(self, path: str, manifest: Manifest, checksum: str, cancel: CancelToken) -> None:
        _, seconds, memory = limits_from(self._config.current.library)

        def store(results: list[tuple[str, Unpacked | None]]) -> None:
            arrived = [unpacked for _, unpacked in results if unpacked]
            with self._writer.transaction() as connection:
                takes_vectors = bool(arrived) and self._admit_vectors(manifest)
                for unpacked in arrived:
                    self._store(connection, unpacked, takes_vectors)
                    if unpacked.rendition:
                        connection.execute(
                            "REPLACE INTO packed_renditions(pack, digest, data) VALUES(?, ?, ?)",
                            (checksum, unpacked.batch.header.digest, unpacked.rendition),
                        )
            self._events.publish(Progress("pack", manifest.name, self._done, manifest.entries))

        pool: Pool[str, Unpacked | None] = Pool(
            lambda worker, file: worker.stream(
                unpack, file, checksum, seconds=seconds, memory_bytes=memory
            ),
            size=1,
        )
        pool.run([path], store, cancel)

    def _admit_vectors(self, manifest: Manifest) -> bool:
        """Whether its vectors can join the index. A pack never displaces vectors that are there."""
        identity = manifest.embedder
        if not identity or self._embedders.wanted_identity() not in (None, identity):
            return False
        corpus, dimensions = self._corpus, manifest.dimensions
        if not has_vectors_of(corpus, identity, dimensions) and not corpus.vectors.count():
            reset_vectors(corpus, identity, dimensions)
        return has_vectors_of(corpus, identity, dimensions)

    def _store(self, connection: apsw.Connection, unpacked: Unpacked, takes_vectors: bool) -> None:
        batch, copies, vectors, _ = unpacked
        header = batch.header
        self._done += batch.is_last
        if header.is_unread and header.problem:
            self._unread += [(copy.path, *header.problem) for copy in copies]
            return
        if not batch.offset:
            found = self._writer.find(header, packed=True)
            self._content = found or self._writer.begin(connection, batch, True)
        content = self._content
        assert content
        self._writer.fill(connection, content, batch)
        self._documents += [(content, copy) for copy in copies]
        if takes_vectors and vectors:
            self._corpus.vectors.add_quantised(
                connection, enumerate(vectors, content.first_passage)
            )
            connection.execute(
                "UPDATE contents SET embedded = max(embedded, ?) WHERE id = ?",
                (len(vectors), content.id),
            )

    def _publish(
        self, earlier: SourceRow | None, path: str, listed: bool, manifest: Manifest, checksum: str
    ) -> str:
        sources = self._sources
        with self._corpus.change() as connection:
            source = earlier or sources.create(sources.free_name(manifest.name), "pack", path)
            sources.empty(source)
            for content, copy in self._documents:
                self._writer.link(connection, content, source.id, None, copy)
            connection.executemany(
                "REPLACE INTO unread(source_id, path, reason, detail) VALUES(?, ?, ?, ?)",
                [(source.id, *problem) for problem in self._unread],
            )
            sources.update(
                source,
                path=path,
                note="",
                waiting=0,
                listed=listed,
                real_path=shown_path(real_path(path)),
                pack_name=manifest.name,
                built=manifest.built,
                checksum=checksum,
                embedder=manifest.embedder,
            )
        return source.name


def _require_replaceable(
    earlier: SourceRow, path: str, manifest: Manifest, site_packs: Collection[str]
) -> None:
    if earlier.listed and path not in site_packs:
        raise RefusedError(
            f'"{earlier.name}" comes from library.packs, so {path} cannot take its place.'
        )
    # An operator who puts an earlier build in the list means to go back to it.
    is_withdrawn = earlier.listed and (earlier.path == path or earlier.path not in site_packs)
    if (earlier.built or 0) > manifest.built and not is_withdrawn:
        raise OlderPackError(
            f'{path} is older than the build of "{earlier.name}" in the library. '
            "Nothing was changed. To go back to it, remove that source first."
        )
