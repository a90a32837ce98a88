"""Reads documents and passages back out of the corpus."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import zstandard

from strongroom_core.base.documents.passage import Passage, Span
from strongroom_core.base.documents.properties import Properties
from strongroom_core.base.errors import NotFoundError
from strongroom_core.base.storage.database import DamagedDatabaseError, Database
from strongroom_core.library.paths import file_name, shown_path
from strongroom_core.library.readers.document import BLOCK_SEPARATOR, Block, Problem

# Text is stored in segments: enough to compress well, and little enough to unpack for one passage.
SEGMENT_PASSAGES = 32
REFUSED = Problem("unreadable", "Access was refused. Its text is withheld until it can be read.")
# Of several documents, a user's own file goes before a pack's, and that before the manual.
_OWN_FIRST = "CASE sources.kind WHEN 'help' THEN 2 WHEN 'pack' THEN 1 ELSE 0 END"
_PLACE = "start, end, heading, page, page_label, table_header"


@dataclass(frozen=True)
class StoredDocument:
    """A whole document. If `packed`, it came in a pack, and its path must never be opened.

    That goes for one that `is_published` to the site library too.
    """

    path: str
    title: str
    type: str
    source: str
    digest: str
    modified: float
    pages: int | None
    blocks: list[Block]
    text: str
    passages: list[Passage]
    problem: Problem | None
    packed: bool = False
    properties: Properties = field(default_factory=Properties)
    is_published: bool = False

    def span_of_page(self, page: int) -> Span:
        """The span of a page's text, which is empty for a page without any."""
        start = end = 0
        for block in self.blocks:
            if (block.page or 0) > page:
                break
            end += len(block.text) + len(BLOCK_SEPARATOR)
            start = end if (block.page or 0) < page else start
        return min(start, len(self.text)), max(
            end - len(BLOCK_SEPARATOR), min(start, len(self.text))
        )

    @property
    def page_labels(self) -> dict[int, str]:
        """The numbers printed on its pages, where they differ from the count."""
        return {
            each.page: each.page_label for each in self.passages if each.page and each.page_label
        }


class PassageText(NamedTuple):
    id: int
    heading: str
    text: str
    table_header: str


def passage_at(
    path: str, title: str, digest: str, text: str, place: Sequence[Any], language: str = ""
) -> Passage:
    start, end, heading, page, label, header = place
    about: dict[str, Any] = {"page_label": label, "table_header": header, "language": language}
    return Passage(path, title, heading, page, text, start, end, digest, **about)


def blocks_from(layout: bytes, text: str) -> list[Block]:
    blocks = []
    start = 0
    for kind, length, level, page in json.loads(zstandard.decompress(layout)):
        blocks.append(Block(kind, text[start : start + length], level, page))
        start += length + len(BLOCK_SEPARATOR)
    return blocks


class DocumentStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def document(self, path: str, digest: str = "") -> StoredDocument:
        with self._db.read():
            document_id = self._find(path, digest)
            if document_id is None:
                raise NotFoundError(self._why_missing(shown_path(str(path))))
            return self.document_by_id(document_id)

    def document_by_id(self, document_id: int) -> StoredDocument:
        with self._db.read():
            [row] = self._db.rows(
                """SELECT documents.path, type, modified, sources.name, sources.kind, digest, title,
                    titled, pages, first_passage, first_passage + passage_count - 1,
                    reason, detail, blocks, date, author, sender, recipients
                FROM documents JOIN sources ON sources.id = source_id
                JOIN contents ON contents.id = documents.content_id
                JOIN layouts ON layouts.content_id = contents.id WHERE documents.id = ?""",
                (document_id,),
            )
            path, type_, modified, source, kind, digest, title, titled, pages = row[:9]
            first, last, reason, detail, layout = row[9:14]
            text = self._whole_text(first, last)
            spans = self._db.rows(
                f"SELECT {_PLACE} FROM passages WHERE id BETWEEN ? AND ?",
                (first, last),
            )
        title = title if titled else file_name(path)
        return StoredDocument(
            path=path,
            title=title,
            type=type_,
            source=source,
            digest=digest,
            modified=modified,
            pages=pages,
            blocks=blocks_from(layout, text),
            text=text,
            passages=[passage_at(path, title, digest, text[at[0] : at[1]], at) for at in spans],
            problem=Problem(reason, detail) if reason else None,
            packed=kind == "pack",
            properties=Properties(*row[14:]),
        )

    def blocks(self, content_id: int) -> list[Block]:
        with self._db.read():
            [(first, count, layout)] = self._db.rows(
                "SELECT first_passage, passage_count, blocks FROM contents "
                "JOIN layouts ON content_id = id WHERE id = ?",
                (content_id,),
            )
            return blocks_from(layout, self._whole_text(first, first + count - 1))

    def around(self, passage: Passage, reach: int) -> tuple[str, int]:
        """At least `reach` characters on either side of a passage, and its start in that text."""
        with self._db.read():
            segments = self._db.rows(
                """WITH own AS NOT MATERIALIZED (
                    SELECT start, text FROM documents JOIN contents ON contents.id = content_id
                    JOIN pieces ON pieces.first_passage BETWEEN contents.first_passage
                        AND contents.first_passage + passage_count - 1
                    WHERE documents.id = ?1 AND start < ?3)
                SELECT * FROM own
                WHERE start >= (SELECT coalesce(max(start), 0) FROM own WHERE start <= ?2)
                ORDER BY start""",
                (
                    self._find(passage.path, passage.digest),
                    passage.start - reach,
                    passage.end + reach,
                ),
            )
        text = "".join(self._unpack(packed) for _, packed in segments)
        return text, passage.start - segments[0][0] if segments else 0

    def digest(self, path: str) -> str | None:
        digest: str | None = self._db.value(
            "SELECT digest FROM documents JOIN contents ON contents.id = content_id "
            "WHERE documents.id = ?",
            (self._find(path, ""),),
        )
        return digest

    def passages(self, ids: Iterable[int]) -> dict[int, Passage]:
        """The passages by id, each under its first path. One with no document is left out."""
        with self._db.read():
            rows = self._db.rows(
                f"""SELECT passages.id, {_PLACE}, title, titled, digest, language,
                    (SELECT documents.path FROM documents JOIN sources ON sources.id = source_id
                     WHERE content_id = contents.id ORDER BY {_OWN_FIRST}, documents.path LIMIT 1)
                FROM passages JOIN contents ON contents.id = passages.content_id
                WHERE passages.id IN (SELECT value FROM json_each(?)) ORDER BY passages.id""",
                (json.dumps([int(passage_id) for passage_id in ids]),),
            )
            rows = [row for row in rows if row[-1] is not None]
            texts = list(self._slices(row[:3] for row in rows))
        found = {}
        for row, text in zip(rows, texts, strict=True):
            passage_id, *place, title, titled, digest, language, path = row
            title = title if titled else file_name(path)
            found[passage_id] = passage_at(path, title, digest, text, place, language or "")
        return found

    def passage_range(self, first: int, count: int) -> list[PassageText]:
        """Those of `count` consecutive passages that exist."""
        with self._db.read():
            rows = self._db.rows(
                "SELECT id, start, end, heading, table_header FROM passages "
                "WHERE id >= ? AND id < ?",
                (first, first + count),
            )
            texts = self._slices(row[:3] for row in rows)
            return [
                PassageText(r[0], r[3], text, r[4]) for r, text in zip(rows, texts, strict=True)
            ]

    def passages_where(self, has: Callable[[str], bool]) -> list[int]:
        """The ids of the passages whose text `has` something, as the text round them then does."""
        found = []
        with self._db.read() as connection:
            for first, offset, packed, after in connection.execute(
                """SELECT first_passage, start, text, (SELECT min(first_passage) FROM pieces
                    WHERE first_passage > own.first_passage) FROM pieces AS own"""
            ):
                if has(text := self._unpack(packed)):
                    spans = self._db.rows(
                        "SELECT id, start, end FROM passages WHERE id >= ? AND id < ?",
                        (first, after or sys.maxsize),
                    )
                    found += [
                        id_ for id_, start, end in spans if has(text[start - offset : end - offset])
                    ]
        return found

    def _find(self, path: str, digest: str) -> int | None:
        document_id: int | None = self._db.value(
            f"""SELECT documents.id FROM documents JOIN sources ON sources.id = source_id
            JOIN contents ON contents.id = content_id WHERE documents.path = ?
            ORDER BY digest = ? DESC, {_OWN_FIRST}, sources.id LIMIT 1""",
            (shown_path(str(path)), digest),
        )
        return document_id

    def _why_missing(self, path: str) -> str:
        if self._db.value("SELECT 1 FROM withheld_documents WHERE path = ?", (path,)):
            return f"{path} cannot be shown. {REFUSED.detail}"
        unread = self._db.rows("SELECT reason, detail FROM unread WHERE path = ?", (path,))
        if not unread:
            return f"{path} is not in the library."
        reason, detail = unread[0]
        return f"{path} could not be read ({reason}): {detail}"

    def _slices(self, spans: Iterable[tuple[int, int, int]]) -> Iterator[str]:
        """The text of each (id, start, end). Neighbours share the work of unpacking."""
        current, text = None, ""
        for passage_id, start, end in spans:
            [(segment, offset, packed)] = self._db.rows(
                "SELECT first_passage, start, text FROM pieces WHERE first_passage <= ? "
                "ORDER BY first_passage DESC LIMIT 1",
                (passage_id,),
            )
            if segment != current:
                current, text = segment, self._unpack(packed)
            yield text[start - offset : end - offset]

    def _whole_text(self, first: int, last: int) -> str:
        segments = self._db.rows(
            "SELECT text FROM pieces WHERE first_passage BETWEEN ? AND ?", (first, last)
        )
        return "".join(self._unpack(packed) for (packed,) in segments)

    def _unpack(self, packed: bytes) -> str:
        try:
            return zstandard.decompress(packed).decode()
        except (zstandard.ZstdError, UnicodeDecodeError) as error:
            raise DamagedDatabaseError(self._db.path) from error
