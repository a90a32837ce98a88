"""What a search backend is asked, and what it answers."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.scope import Scope
from strongroom_core.library.readers.document import Problem
from strongroom_core.library.status import Coverage
from strongroom_core.search.query import Query, QueryText
from strongroom_core.search.results import DocumentRow, Mode, Sort


@dataclass(frozen=True)
class SearchRequest:
    """Asks for the best `limit` passages, with at most `per_document` from any one document.

    While the user is `typing`, a quick answer by keyword is better than a slow one. A document
    that the query names may have up to `per_named` passages. Each passage brings up to so many
    `others` that match in its document. With a `sort`, they are the first of all that match.
    With `only`, just that path is returned, ranked as among the rest. With `manual_if_empty`, a
    library without documents is searched as if it held the manual.
    """

    query: Query
    scope: Scope
    limit: int
    per_document: int = 1
    mode: Mode = "hybrid"
    typing: bool = False
    wants_corrections: bool = False
    per_named: int = 0
    sort: Sort = "relevance"
    others: int = 0
    only: str = ""
    manual_if_empty: bool = True


@dataclass(frozen=True)
class Candidate:
    """A retrieved passage. `entries` are those that it has of a pasted list.

    Its score can be compared only with others from the same backend and request.
    `more` counts the other passages of its document that match.
    """

    passage: Passage
    document: DocumentRow
    score: float
    entries: tuple[QueryText, ...]
    more: int = 0
    others: tuple["Candidate", ...] = ()


class UnreadMatch(NamedTuple):
    """A file that was not read, the path of its source, and how well its name fits a query."""

    document: DocumentRow
    root: str
    problem: Problem
    fit: float


class Match(NamedTuple):
    """What a matching document is counted by. Copies share a `key`. `root` is its source's path."""

    key: object
    path: str
    source: str
    root: str
    type: str
    date: float


class Matches(NamedTuple):
    """The documents that match. Unless it `is_whole`, the best of them."""

    rows: Sequence[Match]
    is_whole: bool


@dataclass(frozen=True)
class Retrieval:
    """The candidates, the best first, and what the user should be told about them."""

    candidates: Sequence[Candidate]
    # The mode that really ran, and what kept semantic search from covering everything.
    mode: Mode
    semantic_notes: Sequence[str] = ()
    # Sentences on the filters that are wrong or match nothing.
    filter_notes: Sequence[str] = ()
    # The words or list entries that no searched document has, and those that none has as typed.
    missing: Sequence[str] = ()
    inexact: Sequence[str] = ()
    # The words that were too common to rank by, and the prefixes that were not fully expanded.
    too_common: Sequence[str] = ()
    partly_searched: Sequence[str] = ()
    # How many documents may match a pasted list.
    list_matches: int = 0
    # For words that no searched document has, the nearest that one has, or "".
    corrections: Mapping[str, str] = field(default_factory=dict)
    # Sentences on what should have been searched and was not, as in an outage.
    gaps: Sequence[str] = ()
    # Sentences on lesser limits, with which a job can go on.
    remarks: Sequence[str] = ()


class DocumentPage(NamedTuple):
    """Some of the documents asked for. `problems` names the filters that are wrong."""

    rows: Sequence[DocumentRow]
    problems: Sequence[str]


class Backend(Protocol):
    """A collection of documents that can be searched. Its methods block and are thread-safe.

    One that can do only part of a request raises SiteError, unless its reply can say so.
    """

    def retrieve(self, request: SearchRequest) -> Retrieval:
        """Ranks the passages of the documents that pass the scope and the query's conditions."""

    def matches(self, request: SearchRequest) -> Matches:
        """What `retrieve` would find with no limit."""

    def unread_matches(self, query: Query, scope: Scope) -> list[UnreadMatch]:
        """The files that could not be read, and whose names fit the query."""

    def documents(self, query: Query, scope: Scope) -> Iterator[DocumentPage]:
        """Yields every document that has all of the query's words, in at least one page."""

    def find_by_name(self, name: str, scope: Scope) -> DocumentPage:
        """The documents with `name` in their title or a path. All are compared as `path_key`."""

    def unread(self, query: Query, scope: Scope) -> list[str]:
        """The paths of the files that pass the scope and filters, but could not be read."""

    def coverage(self) -> Coverage:
        """How much of the collection can be searched."""

    def warm(self) -> None:
        """Loads what the first search would otherwise wait for."""


class RemoteBackend(Backend, Protocol):
    def may_hold(self, query: Query, scope: Scope) -> bool:
        """Whether to ask it at all. This sends nothing."""


def path_key(name: str) -> str:
    """Normalises a path or title: its case, slashes, Unicode form and the quotes around it.

    Accents stay, unlike in a `path:` filter, since this has to tell one file from another.
    """
    return unicodedata.normalize("NFC", name.replace("\\", "/").strip("\"' ").casefold())
