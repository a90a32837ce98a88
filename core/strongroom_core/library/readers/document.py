"""What the readers produce: documents and their problems."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal, NamedTuple

from strongroom_core.base.documents.properties import Properties

UnreadReason = Literal[
    "needs-password",
    "needs-ocr",
    "damaged",
    "too-large",
    "timed-out",
    "crashed",
    "unreadable",
    "unsupported",
]

BlockKind = Literal["heading", "paragraph", "table", "code", "furniture"]

# A document's text is its blocks joined by this. Passages count characters in that text.
BLOCK_SEPARATOR = "\n\n"
SOFT_HYPHEN = "\xad"


class Block(NamedTuple):
    """Plain text with no markup. A table has a row on each line and tabs between cells.

    Furniture is a page's number, or a line of its running header or footer.
    """

    kind: BlockKind
    text: str
    level: int = 0
    page: int | None = None


def block_starts(blocks: Iterable[Block]) -> list[int]:
    """Where each block begins in the document's text, and last where another would."""
    return list(accumulate((len(block.text) + len(BLOCK_SEPARATOR) for block in blocks), initial=0))


class Problem(NamedTuple):
    reason: UnreadReason
    detail: str


class Symbol(NamedTuple):
    """A name that a documentation set's index says is defined at this anchor of a page."""

    name: str
    anchor: str


class ReaderVersion(NamedTuple):
    """What made a text. The default stands for text from before this was recorded."""

    name: str = "unknown"
    version: int = 1


@dataclass
class Document:
    """What a reader made of a file. `problem` is a part that was not read.

    `title` is empty where the file states none.
    `scans` are the pages whose words are in a picture, where other pages can be typed.
    It `has_unread_pictures` if some stand beside typed text, and OCR has yet to look at them.
    `page_labels` are the numbers printed on pages, where they differ from the count.
    `reader` is filled in by `read_file`, unless no format fits, and so is `has_members`.
    """

    type: str
    title: str = ""
    blocks: list[Block] = field(default_factory=list)
    pages: int | None = None
    problem: Problem | None = None
    scans: list[int] = field(default_factory=list)
    reader: ReaderVersion | None = None
    properties: Properties = field(default_factory=Properties)
    page_labels: dict[int, str] = field(default_factory=dict)
    has_members: bool = False
    has_unread_pictures: bool = False


CUT_OFF = Problem("damaged", "It is cut off before its end.")
DAMAGED_PICTURE = Problem("damaged", "The picture is cut off or corrupt.")
ENCRYPTED_MAIL = Problem("needs-password", "It is encrypted for its recipients.")
NEEDS_PASSWORD = Problem("needs-password", "It is protected by a password.")
WRONG_PASSWORD = Problem("needs-password", "The password does not open it.")
CANNOT_UNLOCK = Problem(
    "needs-password", "It is encrypted in a way that cannot be opened here. Save a plain copy."
)


class UnreadError(Exception):
    """Raised by a reader that gives up. `read_file` turns it into the document's problem."""

    def __init__(self, reason: UnreadReason, detail: str) -> None:
        super().__init__(reason, detail)
        self.problem = Problem(reason, detail)
