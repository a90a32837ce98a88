"""What a search returns."""

from dataclasses import dataclass, field
from typing import Literal

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.properties import Properties

Mode = Literal["hybrid", "keyword", "semantic"]
Mark = tuple[int, int]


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


@dataclass(frozen=True)
class Hit:
    """A document with its best passage. `marks` are the (start, end) of matches in `snippet`."""

    passage: Passage
    type: str
    source: str
    modified: float
    score: float
    copies: tuple[str, ...]
    snippet: str
    marks: list[Mark]


@dataclass(frozen=True)
class Results:
    """The hits of a search. `mode` is the one that really ran, and `note` is for the user.

    `suggestion` is the whole query with its misspelt words corrected. `missing` are the words,
    or the entries of a list, that no searched document has.
    """

    query: str
    mode: Mode
    took_ms: float
    hits: list[Hit]
    note: str = ""
    suggestion: str = ""
    missing: tuple[str, ...] = ()
