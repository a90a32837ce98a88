"""Gives a scan that is read again the text that OCR saw before."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

import zstandard

from strongroom_core.library.ingest.batches import (
    DocumentHeader,
    PassageBatch,
    to_batches,
)
from strongroom_core.library.readers.blocks import by_page
from strongroom_core.library.readers.document import Block, Document, Problem
from strongroom_core.library.store.corpus import Corpus
from strongroom_core.library.store.documents import blocks_from

T = TypeVar("T")
_SLIDES = ("pptx", "odp", "odg")


class _EarlierOcr(NamedTuple):
    """An earlier reading of a scan. `scans` is None where its pages were not recorded."""

    blocks: list[Block]
    pages: int | None
    scans: list[int] | None
    problem: Problem | None
    page_labels: dict[int, str]


def with_earlier_ocr(corpus: Corpus, read: Iterable[T]) -> Iterator[T | PassageBatch]:
    """Passes the batches on, adding the earlier OCR text to a scan that is read again."""
    earlier = None
    pending: list[PassageBatch] = []
    for batch in read:
        if not isinstance(batch, PassageBatch):
            yield batch
            continue
        if not batch.offset:
            earlier, pending = _earlier(corpus, batch.header), []
        if earlier is None:
            yield batch
            continue
        pending.append(batch)
        if batch.is_last:
            header, document = batch.header, _merged(pending, earlier)
            yield from to_batches(document, header.digest, header.title, header.inner)


def _earlier(corpus: Corpus, header: DocumentHeader) -> _EarlierOcr | None:
    # A page whose typed text is wrong has no lines to add. It waits for OCR again.
    if not header.needs_ocr or (header.type == "pdf" and not header.scans):
        return None
    with corpus.db.read():
        for content_id, pages, scans, reason, detail in corpus.db.rows(
            """SELECT id, pages, scans, reason, detail FROM contents
            WHERE digest = ? AND fingerprint IS NOT NULL AND NOT packed
            ORDER BY reason IS 'needs-ocr', id DESC LIMIT 1""",
            (header.digest,),
        ):
            problem = Problem(reason, detail) if reason else None
            labels = corpus.db.rows(
                """SELECT DISTINCT page, page_label FROM contents JOIN passages
                    ON passages.id BETWEEN first_passage AND first_passage + passage_count - 1
                WHERE contents.id = ? AND page_label != ''""",
                (content_id,),
            )
            blocks = corpus.documents.blocks(content_id)
            return _EarlierOcr(blocks, pages, json.loads(scans), problem, dict(labels))
    return None


def _merged(read: list[PassageBatch], earlier: _EarlierOcr) -> Document:
    """The new reading, with what OCR saw: the earlier lines of a scan that are not typed there."""
    header = read[0].header
    segments = (zstandard.decompress(text).decode() for part in read for *_, text in part.segments)
    blocks = blocks_from(read[0].layout, "".join(segments))
    typed: defaultdict[int | None, set[str]] = defaultdict(set)
    for block in blocks:
        typed[block.page].update(block.text.split("\n"))
    scans = set(header.scans)
    for block in earlier.blocks:
        if block.page in scans or not scans:
            lines = (line for line in block.text.split("\n") if line not in typed[block.page])
            blocks.append(block._replace(text="\n".join(lines)))
    # A page that is only a picture has no passage in the new reading to carry its label.
    labels = {span.page: span.page_label for part in read for span in part.spans if span.page}
    was_waiting = earlier.problem is not None and earlier.problem.reason == "needs-ocr"
    has_new_scans = earlier.scans is not None and not scans.issubset(earlier.scans)
    # An earlier reader gave the text of scanned slides no page. OCR must look again to place it.
    is_unplaced = header.type in _SLIDES and not any(block.page for block in earlier.blocks)
    return Document(
        header.type,
        header.title if header.titled else "",
        by_page(blocks),
        header.pages or earlier.pages,
        header.problem if was_waiting or has_new_scans or is_unplaced else earlier.problem,
        list(header.scans),
        header.reader,
        header.properties,
        page_labels=earlier.page_labels | labels,
        has_unread_pictures=header.has_unread_pictures,
    )
