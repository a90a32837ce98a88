"""Writes a source, with its text, vectors and renditions, into one file."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.events import Events, Progress
from strongroom_core.base.storage.files import refuse_to_overwrite
from strongroom_core.library.packs.format import (
    PACK_MAGIC,
    Manifest,
    PackEntry,
    cuts_of,
    write_pack,
)
from strongroom_core.library.sources import SourceRow
from strongroom_core.library.store.corpus import Corpus
from strongroom_core.library.store.documents import StoredDocument


def build_pack(
    corpus: Corpus,
    events: Events,
    source: SourceRow,
    file: Path,
    rendition: Callable[[StoredDocument], bytes],
) -> None:
    refuse_to_overwrite(file, PACK_MAGIC, "a pack")
    is_new = not file.exists()
    with corpus.db.read():
        contents = corpus.db.rows(
            """SELECT id, titled, first_passage, reader, reader_version, embedded FROM contents
            WHERE id IN (SELECT content_id FROM documents WHERE source_id = ?)""",
            (source.id,),
        )
        if not contents:
            message = f'"{source.name}" has no documents, so no pack was built. {source.note}'
            raise StrongroomError(message.strip())
        unread = corpus.db.rows(
            "SELECT path, reason, detail FROM shown_unread WHERE source_id = ?", (source.id,)
        )
        has_vectors = any(embedded for *_, embedded in contents)
        manifest = Manifest(
            name=source.name,
            built=time.time(),
            embedder=corpus.vectors.identity() if has_vectors else None,
            dimensions=corpus.get_state("dimensions") if has_vectors else 0,
            entries=len(contents) + len(unread),
        )
        try:
            write_pack(
                file, manifest, _entries(corpus, events, source, contents, unread, rendition)
            )
        finally:
            total = len(contents)
            events.publish(Progress("pack", source.name, total, total, finished=True))
    if is_new:
        _share(file)


def _entries(
    corpus: Corpus,
    events: Events,
    source: SourceRow,
    contents: list[tuple[int, int, int, str, int, int]],
    unread: list[tuple[str, str, str]],
    rendition: Callable[[StoredDocument], bytes],
) -> Iterator[tuple[PackEntry, bytes, bytes]]:
    for done, (content_id, titled, first, reader, version, embedded) in enumerate(contents):
        if done % 100 == 0:
            events.publish(Progress("pack", source.name, done, len(contents)))
        copies = corpus.db.rows(
            "SELECT id, path, type, modified, date, author, sender, recipients FROM documents "
            "WHERE content_id = ? AND +source_id = ?",
            (content_id, source.id),
        )
        document = corpus.documents.document_by_id(copies[0][0])
        entry = PackEntry(
            paths=[copy[1:4] for copy in copies],
            digest=document.digest,
            title=document.title if titled else "",
            pages=document.pages,
            problem=document.problem,
            blocks=list(document.blocks),
            cuts=cuts_of([passage.end for passage in document.passages]),
            reader=(reader, version),
            properties={copy[1]: copy[4:] for copy in copies if any(copy[4:])},
            page_labels=document.page_labels,
        )
        ids = range(first, first + embedded)
        yield (
            entry,
            b"".join(map(corpus.vectors.quantised(ids).__getitem__, ids)),
            rendition(document),
        )
    for path, *problem in unread:
        yield PackEntry.model_validate({"paths": [(path, "", 0)], "problem": problem}), b"", b""


def _share(file: Path) -> None:
    """Lets whoever may read its folder read the pack, which is meant for other desks."""
    if os.name == "posix":
        with suppress(OSError):  # Some shares have no permissions to set.
            file.chmod(0o600 | file.parent.stat().st_mode & 0o044)
