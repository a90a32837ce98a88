"""The shell, which every page holds: the runtime, a way to run work, and navigation."""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QSplitter, QWidget
from shiboken6 import isValid

from strongroom_core.base import Changed, Event, Notice, Passage, Progress, StrongroomError
from strongroom_core.runtime import Runtime
from strongroom_desktop.shared.import_lock import import_under_lock
from strongroom_desktop.shared.navigation import CompareTarget, Destination, ReaderRequest
from strongroom_desktop.shared.tasks import Tasks
from strongroom_desktop.shared.window_state import WindowState
from strongroom_desktop.widgets.buttons import ClickHandler

if TYPE_CHECKING:
    from strongroom_core.work import Case, Highlight, ItemKind

T = TypeVar("T")
P = ParamSpec("P")
GRACE_SECONDS = 1.5
# Every page needs these, and at the start they all ask at once.
FOUNDATION = ("strongroom_core.base.config.config", "strongroom_core.library.library")


class Shell(QObject):
    # The core's events, on the window's thread. `changed` gives the topic.
    changed = Signal(str)
    progress = Signal(object)
    notice = Signal(object)
    # What pages ask of the window around them.
    page_wanted = Signal(object)
    reader_wanted = Signal(object)
    reader_focus_wanted = Signal()
    comparison_wanted = Signal(object)
    toast_wanted = Signal(str, object)
    failed = Signal(object)
    case_changed = Signal()
    _published = Signal(object)

    def __init__(self, runtime: Runtime) -> None:
        super().__init__()
        self.runtime = runtime
        self.window_state = WindowState(runtime.paths.home)
        # Set when the window closes. Long jobs on worker threads take it as their `stop`.
        self.closing = threading.Event()
        # The path of the document that a reader showed last.
        self.open_path = ""
        # The case that is being worked in, which new work joins.
        self.case: Case | None = None
        self._tasks = Tasks()
        self._calls = 0
        self._imported: asyncio.Future[None] | None = None
        self._published.connect(self._announce, Qt.ConnectionType.QueuedConnection)
        self._unsubscribe = runtime.events.subscribe(self._published.emit)

    def run(
        self,
        work: Coroutine[Any, Any, T],
        *,
        owner: QObject | None = None,
        key: str = "",
        on_error: Callable[[str], object] | None = None,
    ) -> asyncio.Task[T]:
        """Starts a task, which ends when `owner` is deleted or starts another with this `key`.

        A StrongroomError's message goes to `on_error`, or else to a dialog, as a bug does.
        """

        def report(error: BaseException) -> None:
            # `on_error` usually writes into the owner, which may have gone since the task failed.
            if on_error and isinstance(error, StrongroomError) and isValid(owner):
                on_error(str(error))
            else:
                self.failed.emit(error)

        return self._tasks.start(work, report, owner, key)

    async def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Runs disk work on a worker thread. The first use of a runtime part is disk work too."""
        if self._imported is None:
            self._imported = asyncio.get_running_loop().run_in_executor(
                None, import_under_lock, *FOUNDATION
            )
        self._calls += 1
        try:
            await asyncio.shield(self._imported)
            return await asyncio.to_thread(function, *args, **kwargs)
        finally:
            self._calls -= 1

    @property
    def is_working(self) -> bool:
        """Whether any `call` is under way."""
        return self._calls > 0

    def go(self, destination: Destination) -> None:
        """Shows a page, or something on one."""
        self.page_wanted.emit(destination)

    def open_passage(self, passage: Passage, quote: str = "") -> None:
        """Opens the reader beside the current page."""
        self.reader_wanted.emit(ReaderRequest(passage.path, passage, quote=quote))

    def open_highlight(self, highlight: "Highlight") -> None:
        """Opens a highlight that `placed` returned, or says that its words were not found."""
        if highlight.caveat:
            self.toast(
                f"{highlight.caveat}.",
                ("Open the document", partial(self.open_document, highlight.passage.path)),
            )
        else:
            self.open_passage(highlight.passage)

    def open_document(self, path: str) -> None:
        self.reader_wanted.emit(ReaderRequest(path))

    def compare(self, target: CompareTarget) -> None:
        """Shows two documents side by side, in the place of the current page."""
        self.comparison_wanted.emit(target)

    def work_in(self, case: "Case | None") -> None:
        """Makes this the case that is being worked in, or leaves it for None."""
        self.window_state.set("case", case and case.id)
        if case != self.case:
            self.case = case
            self.case_changed.emit()

    @property
    def case_sources(self) -> tuple[str, ...]:
        return self.case.sources if self.case else ()

    def add_to_case(self, kind: "ItemKind", name: str) -> None:
        """Has new work join the case that is being worked in, if there is one."""
        if case := self.case:
            from strongroom_core.work import CaseItem

            item = CaseItem(kind, name)
            self.run(self.call(lambda: self.runtime.workspace.cases.add(case, [item])))

    def close_reader(self) -> None:
        self.reader_wanted.emit(None)

    def toast(self, text: str, action: tuple[str, ClickHandler] | None = None) -> None:
        """Shows a brief confirmation that needs no answer."""
        self.toast_wanted.emit(text, action)

    def splitter(self, name: str, *panes: tuple[QWidget, int]) -> QSplitter:
        """Panes side by side, each with its first width. The widest takes any new room."""
        splitter = QSplitter()
        splitter.setHandleWidth(1)
        splitter.setChildrenCollapsible(False)
        widths = [width for _, width in panes]
        for number, (pane, width) in enumerate(panes):
            splitter.addWidget(pane)
            splitter.setStretchFactor(number, int(width == max(widths)))
        splitter.setSizes(self.window_state.get(f"splitter.{name}", widths))
        splitter.splitterMoved.connect(
            lambda: self.window_state.set(f"splitter.{name}", splitter.sizes())
        )
        return splitter

    def keep_draft(self, name: str, field: QLineEdit | QPlainTextEdit) -> None:
        """Restores the field's unsent text at the next start, without its secrets."""
        if isinstance(field, QLineEdit):
            field.setText(self.window_state.draft(name))
            field.textChanged.connect(lambda text: self.window_state.set_draft(name, text))
        else:
            field.insertPlainText(self.window_state.draft(name))
            field.textChanged.connect(
                lambda: self.window_state.set_draft(name, field.toPlainText())
            )

    def expire_recent(self) -> None:
        """Applies the conversations' retention settings to the recent lists. It reads the disk."""
        sessions = self.runtime.config.current.sessions
        if not sessions.history:
            self.window_state.expire_recent(math.inf)
        elif days := sessions.retention_days:
            self.window_state.expire_recent(time.time() - timedelta(days).total_seconds())

    async def save_window_state(self) -> None:
        await self.call(self.expire_recent)
        await self.call(self.window_state.save, lambda text: self.runtime.redactor.text(text))

    async def close(self) -> None:
        self.closing.set()
        self._unsubscribe()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._calls_ended(), GRACE_SECONDS)
        await self._tasks.cancel_all(GRACE_SECONDS)

    async def _calls_ended(self) -> None:
        """Waits for pending calls: the user's last edit may still be on its way to the disk."""
        quiet = 0
        while quiet < 2:
            await asyncio.sleep(0.005)
            quiet = 0 if self.is_working else quiet + 1

    def _announce(self, event: Event) -> None:
        if self.closing.is_set():
            return
        match event:
            case Changed():
                self.changed.emit(event.topic)
            case Progress():
                self.progress.emit(event)
            case Notice():
                self.notice.emit(event)
