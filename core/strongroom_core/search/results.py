"""What a search returns."""

import datetime
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.properties import Properties
from strongroom_core.base.text.dates import local_day
from strongroom_core.library.paths import file_name
from strongroom_core.library.readers.document import Problem
from strongroom_core.search.query import without_quotes

Mode = Literal["hybrid", "keyword", "semantic"]
Sort = Literal["relevance", "date", "name"]
Kind = Literal["document", "unread", "note", "highlight"]
Mark = tuple[int, int]
NOTE, HIGHLIGHT = "note", "highlight"


@dataclass(frozen=True)
class DocumentRow:
    """A listed document. `copies` are the paths of the byte-identical files that it stands for."""

    path: str
    title: str
    type: str
    source: str
    modified: float
    digest: str
    copies: tuple[str, ...] = ()
    properties: Properties = field(default_factory=Properties)

    @property
    def date(self) -> float:
        """The document's own date, or else its file's."""
        return self.modified if self.properties.date is None else self.properties.date

    @property
    def day(self) -> datetime.date | None:
        """`date` in local time. None for a file that could not even be looked at."""
        return local_day(self.date)

    @property
    def name(self) -> str:
        """The file's name, or the title of a note or highlight."""
        is_own = self.path.startswith((f"{NOTE}:", f"{HIGHLIGHT}:")) and not self.digest
        return self.title if is_own else file_name(self.path)


@dataclass(frozen=True)
class Hit:
    """A document with its best passage. `marks` are the (start, end) of matches in `snippet`.

    `more` counts its other passages that match. Those that were asked for are in `others`.
    A file that was not read has an empty passage, and its `problem` says why.
    A note's path is "note:" and its name, and a highlight's is "highlight:" and its id.
    """

    passage: Passage
    document: DocumentRow
    score: float
    snippet: str
    marks: list[Mark]
    more: int = 0
    others: tuple["Hit", ...] = ()
    kind: Kind = "document"
    problem: Problem | None = None

    @property
    def name(self) -> str:
        return self.document.name

    @property
    def type(self) -> str:
        return self.document.type

    @property
    def source(self) -> str:
        return self.document.source

    @property
    def copies(self) -> tuple[str, ...]:
        return self.document.copies


@dataclass(frozen=True)
class Results:
    """The hits of a search. `mode` is the one that really ran, and `note` is for the user.

    `suggestion` is the whole query with its misspelt words corrected. `missing` are the words,
    or the entries of a list, that no searched document has. `gaps` are the sentences of the note
    that say what could not be searched.
    """

    query: str
    mode: Mode
    took_ms: float
    hits: list[Hit]
    note: str = ""
    suggestion: str = ""
    missing: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()


class PassageResults(NamedTuple):
    """Passages for a model, a `note` on how they were found, and what could not be searched."""

    passages: list[Passage]
    note: str = ""
    gaps: str = ""


class Folder(NamedTuple):
    """A folder facet. `path` ends in its separator, and `name` starts at its source's folder."""

    path: str
    name: str

    @property
    def filter(self) -> str:
        return f'path:"{without_quotes(self.path)}"'


@dataclass(frozen=True)
class Counts:
    """Facet counts: a search's hits in all, and by source, type, year and folder.

    Copies count once in each place that has one. Unless it `is_whole`, only the best were counted.
    """

    total: int = 0
    is_whole: bool = True
    sources: Counter[str] = field(default_factory=Counter)
    types: Counter[str] = field(default_factory=Counter)
    years: Counter[int] = field(default_factory=Counter)
    folders: Counter[Folder] = field(default_factory=Counter)
