"""The tabs of a reader, each with the documents that it has been through. No Qt in here."""

from dataclasses import dataclass, field

from strongroom_desktop.shared.navigation import ReaderRequest

MOST_VISITS, MOST_TABS = 100, 20


@dataclass
class Visit:
    """An entry in a tab's history. `offset` is where the user was on leaving it."""

    request: ReaderRequest
    offset: int = 0


@dataclass
class ReaderTab:
    """A tab with its history. Unless it is kept, the next document to open takes it over."""

    visits: list[Visit] = field(default_factory=list)
    at: int = -1
    is_kept: bool = False
    title: str = ""

    @property
    def visit(self) -> Visit:
        return self.visits[self.at]

    def push(self, request: ReaderRequest, *, is_passing: bool = False) -> None:
        """Goes on to a request. One that `is_passing` replaces another, as results do."""
        replaces = self.visits and (
            self.visit.request == request or (is_passing and not self.visit.request.takes_focus)
        )
        self.visits = [*self.visits[: self.at + (not replaces)], Visit(request)][-MOST_VISITS:]
        self.at = len(self.visits) - 1

    def can_go(self, step: int) -> bool:
        return 0 <= self.at + step < len(self.visits)


class ReaderTabs:
    def __init__(self) -> None:
        self.all: list[ReaderTab] = []
        self.current: ReaderTab | None = None

    def open(self, request: ReaderRequest) -> None:
        """Uses the tab that shows the document, or else the preview."""
        own = (tab for tab in self.all if tab.visit.request.path == request.path)
        previews = (tab for tab in self.all if not tab.is_kept)
        self.current = next(own, None) or next(previews, None) or self._add()
        self.current.push(request, is_passing=not request.takes_focus)

    def open_in_new(self, request: ReaderRequest) -> None:
        if self.current:
            self.current.is_kept = True
        self.current = self._add()
        self.current.is_kept = True
        self.current.push(request)

    def close(self, tab: ReaderTab) -> None:
        at = self.index(tab)
        del self.all[at]
        if tab is self.current:
            self.current = self.all[min(at, len(self.all) - 1)] if self.all else None

    def index(self, tab: ReaderTab | None) -> int:
        return next((at for at, each in enumerate(self.all) if each is tab), -1)

    def _add(self) -> ReaderTab:
        self.all = [*self.all[-MOST_TABS + 1 :], ReaderTab()]
        return self.all[-1]
