"""Words that the user marked in a document, with their comments. No source file is changed."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING

from strongroom_core.base.documents.anchors import TextContext, context_of, locate_selection
from strongroom_core.base.documents.ids import IDS_AT_PATH, DocumentIds
from strongroom_core.base.documents.passage import Passage, Span
from strongroom_core.base.errors import NotFoundError, RefusedError, SiteError
from strongroom_core.base.events import Events
from strongroom_core.base.storage.database import Database
from strongroom_core.library.excerpts import Excerpts
from strongroom_core.work.workspace.names import name_key
from strongroom_core.work.workspace.store import Store
from strongroom_core.work.workspace.tags import clean_tag
from strongroom_core.work.workspace.verdicts import GONE, OUT_OF_REACH

if TYPE_CHECKING:
    from strongroom_core.library.library import Library
    from strongroom_core.library.store.documents import StoredDocument
    from strongroom_core.records.redaction.redactor import Redactor

MAX_QUOTE_CHARS, MAX_COMMENT_CHARS = 20_000, 20_000
LOST = "These words are no longer in the document"


@dataclass(frozen=True)
class Highlight:
    """Marked words with their comment and tags.

    Once it is placed, `passage` is where its words are now, or `caveat` says why not.
    """

    id: int
    passage: Passage
    comment: str
    tags: tuple[str, ...]
    updated: float
    context: TextContext
    caveat: str = ""


def quotation(document: StoredDocument, span: Span, redactor: Redactor) -> Passage:
    """A selection as it may be stored: with its page and headings, and without its secrets."""
    if span[1] - span[0] > MAX_QUOTE_CHARS:
        raise RefusedError(f"Select at most {MAX_QUOTE_CHARS:,} characters.")
    return redactor.passage(Excerpts(document).at(span), document.text)


class Highlights(Store):
    topic = "highlights"

    def __init__(
        self,
        db: Database,
        documents: DocumentIds,
        events: Events,
        erase: Callable[[], object],
        library: Callable[[], Library],
        redactor: Callable[[], Redactor],
    ) -> None:
        super().__init__(db, documents, events, erase)
        self._library, self._redactor = library, redactor

    def add(self, document: StoredDocument, span: Span) -> Highlight:
        """Highlights a stretch of the document's text. One that already is, is returned."""
        for known in self.of(document):
            if not known.caveat and (known.passage.start, known.passage.end) == span:
                return known
        quoted = quotation(document, span, self._redactor())
        with self._changing() as connection:
            passage = self._documents.anchor(quoted)
            context = json.dumps(context_of(document.text, span))
            connection.execute(
                "INSERT INTO highlights(document, passage, context, comment, tags, updated) "
                "VALUES (?, ?, ?, '', '[]', ?)",
                (passage.document, json.dumps(asdict(passage)), context, time.time()),
            )
            return self.get(connection.last_insert_rowid())

    def get(self, number: int) -> Highlight:
        if not (found := self._where("highlights.id = ?", number)):
            raise NotFoundError(f"There is no highlight {number}.")
        return found[0]

    def all(self) -> list[Highlight]:
        """Every highlight as it was made, by document and then in reading order."""
        return self._where("?", True)

    def of(self, document: StoredDocument) -> list[Highlight]:
        """A document's highlights, placed in it."""
        found = self._where(f"document IN {IDS_AT_PATH}", document.path)
        return sorted((self._placed(each, document) for each in found), key=_order)

    def placed(self, highlights: Iterable[Highlight]) -> list[Highlight]:
        """Looks for each one's words in its document as that is now."""
        library, found = self._library(), list[Highlight]()
        for path, group in groupby(highlights, lambda each: each.passage.path):
            own = list(group)
            try:
                document = library.document(path)
            except NotFoundError:
                found += (replace(each, caveat=GONE) for each in own)
            except SiteError:
                found += (replace(each, caveat=OUT_OF_REACH) for each in own)
            else:
                found += (self._placed(each, document) for each in own)
        return found

    def citable(self, limit: int) -> list[Passage]:
        """The latest highlights whose words are still in their documents."""
        latest = sorted(self.all(), key=lambda each: -each.updated)[:limit]
        placed = sorted(self.placed(sorted(latest, key=_order)), key=lambda each: -each.updated)
        return [each.passage for each in placed if not each.caveat]

    def edit(self, number: int, comment: str, tags: Sequence[str]) -> None:
        if len(comment) > MAX_COMMENT_CHARS:
            raise RefusedError(f"A comment can have at most {MAX_COMMENT_CHARS:,} characters.")
        with self._changing() as connection:
            self.get(number)
            spellings = {name_key(tag): tag for each in self.all() for tag in each.tags}
            wanted = (clean_tag(tag) for tag in tags if tag.strip())
            kept = dict.fromkeys(spellings.setdefault(name_key(tag), tag) for tag in wanted)
            connection.execute(
                "UPDATE highlights SET comment = ?, tags = ?, updated = ? WHERE id = ?",
                (comment.strip(), json.dumps(list(kept)), time.time(), number),
            )

    def delete(self, number: int) -> None:
        with self._changing() as connection:
            self.get(number)
            connection.execute("DELETE FROM highlights WHERE id = ?", (number,))
            self._db.after_commit(self._erase)

    def _where(self, condition: str, value: object) -> list[Highlight]:
        rows = self._db.rows(
            "SELECT highlights.id, passage, path, comment, tags, updated, context FROM highlights "
            f"LEFT JOIN documents ON documents.id = document WHERE {condition}",
            (value,),
        )
        found = []
        for number, stored, path, comment, tags, updated, context in rows:
            passage = Passage(**json.loads(stored) | ({"path": path} if path else {}))
            checksums = TextContext(*json.loads(context))
            found.append(
                Highlight(number, passage, comment, (*json.loads(tags),), updated, checksums)
            )
        return sorted(found, key=_order)

    def _placed(self, highlight: Highlight, document: StoredDocument) -> Highlight:
        made = highlight.passage
        span = locate_selection(made, highlight.context, document.text, document.digest)
        if span is None:
            return replace(highlight, caveat=LOST)
        if (span, document.digest) == ((made.start, made.end), made.digest):
            return highlight
        now = quotation(document, span, self._redactor())
        return replace(highlight, passage=replace(now, document=made.document))


def _order(highlight: Highlight) -> tuple[str, int]:
    return highlight.passage.path, highlight.passage.start
