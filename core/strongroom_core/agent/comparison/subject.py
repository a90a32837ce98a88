"""What a comparison is of, and how a stored step names that, so that it can be made again."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from strongroom_core.base.documents.passage import Passage
    from strongroom_core.search.results import DocumentRow

_PREFIX = "comparison:"
# A whole digest looks like a secret, and would be redacted.
_DIGEST_CHARS = 12


@dataclass(frozen=True)
class Selection:
    """The part of a document to compare. With neither field it is all of it."""

    section: str = ""
    pages: str = ""

    def __bool__(self) -> bool:
        return bool(self.section or self.pages)


WHOLE = Selection()


@dataclass(frozen=True)
class ComparedDocument:
    """A document as it was compared. `digest` is the start of that of its bytes, if known."""

    path: str
    digest: str = ""
    selection: Selection = WHOLE

    def path_now(
        self,
        cited: Iterable[Passage],
        digest_at: Callable[[str], str | None],
        listed: Callable[[], Iterable[DocumentRow]],
    ) -> str:
        """Where it is now: unchanged in place, where its passages lead, or where its bytes are."""
        if not self.digest or (digest_at(self.path) or "").startswith(self.digest):
            return self.path
        for passage in cited:
            if passage.digest.startswith(self.digest) and digest_at(passage.path):
                return passage.path
        if digest_at(self.path):
            return self.path
        return next((row.path for row in listed() if row.digest.startswith(self.digest)), self.path)


def subject_of(*documents: ComparedDocument) -> str:
    sides = [
        [each.path, each.digest[:_DIGEST_CHARS], *astuple(each.selection)] for each in documents
    ]
    return _PREFIX + json.dumps(sides, ensure_ascii=False)


def compared_in(subject: str) -> tuple[ComparedDocument, ComparedDocument] | None:
    """The old and the new document of a step's subject, or None if it is no comparison."""
    if not subject.startswith(_PREFIX):
        return None
    try:
        old, new = (
            ComparedDocument(path, digest, Selection(section, pages))
            for path, digest, section, pages in json.loads(subject.removeprefix(_PREFIX))
        )
    except (ValueError, TypeError):  # Redaction can cut through it.
        return None
    return old, new
