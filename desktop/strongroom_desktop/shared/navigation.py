"""Where a page can send the user: to another page, to something on one, or to the reader."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, get_args

from strongroom_core.base import Passage

if TYPE_CHECKING:
    from strongroom_core.agent.comparison import ComparedDocument
    from strongroom_core.work import Flow

# window.json stores a page by its name, and a kind of work by its position here.
PageName = Literal["search", "ask", "check", "library", "work", "flows", "activity", "settings"]
WorkKind = Literal["proposal", "note", "table", "tag", "highlight", "case"]
PAGES: tuple[PageName, ...] = get_args(PageName)
WORK_KINDS: tuple[WorkKind, ...] = get_args(WorkKind)


class Target:
    """Something to show on `page`. `Shell.go` passes it to that page's `reveal`."""

    page: ClassVar[PageName]


@dataclass(frozen=True)
class SearchTarget(Target):
    page = "search"
    query: str


@dataclass(frozen=True)
class AskTarget(Target):
    """A stored conversation, or else a new one: limited to documents, or with a question sent.

    `draft` is left in the question box, and `reading` is opened beside it.
    """

    page = "ask"
    session: str | None = None
    documents: tuple[str, ...] = ()
    question: str | None = None
    draft: str = ""
    reading: "ReaderRequest | None" = None


@dataclass(frozen=True)
class CheckTarget(Target):
    """Files that were dropped to be checked, or a text, or neither to have a file chosen."""

    page = "check"
    files: tuple[Path, ...] = ()
    text: str = ""


@dataclass(frozen=True)
class LibraryTarget(Target):
    page = "library"
    tab: Literal["sources", "problems"]


@dataclass(frozen=True)
class WorkTarget(Target):
    """A note, table, tag or case by its name, or a proposal by its id. A note may be new."""

    page = "work"
    kind: WorkKind
    name: str = ""
    is_new: bool = False

    @staticmethod
    def from_subject(subject: str) -> "WorkTarget | None":
        """Parses an action's `subject`, such as "note:NAME". None if it has nothing to show."""
        kind, _, name = subject.partition(":")
        return WorkTarget(kind, name) if kind in WORK_KINDS else None


@dataclass(frozen=True)
class FlowTarget(Target):
    """A flow that is not saved yet, to open in the editor."""

    page = "flows"
    flow: "Flow"


@dataclass(frozen=True)
class SettingTarget(Target):
    page = "settings"
    key: str


Destination = PageName | Target
MANUAL = SearchTarget("in:help ")
MODEL_SETTINGS = SettingTarget("model.endpoint")


def page_of(destination: Destination) -> PageName:
    return destination.page if isinstance(destination, Target) else destination


@dataclass(frozen=True)
class ReaderRequest:
    """What the reader is to show. It marks `query` throughout, and `quote` inside the passage.

    It opens at `anchor` or `offset`, or else at the passage or where it was last left.
    With `only_if_open`, a reader that is closed stays so.
    """

    path: str
    passage: Passage | None = None
    query: str = ""
    quote: str = ""
    anchor: str = ""
    offset: int = 0
    takes_focus: bool = field(default=True, compare=False)
    only_if_open: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class CompareTarget:
    """Two documents for `Shell.compare`. `cited` are passages that lead to them if they move."""

    old: "ComparedDocument"
    new: "ComparedDocument"
    cited: tuple[Passage, ...] = ()
