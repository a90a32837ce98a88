"""How much of the library can be searched, the open case, and how the model server is doing."""

from functools import partial
from typing import TYPE_CHECKING

from strongroom_core.base import Progress, counted
from strongroom_desktop.shared.navigation import MODEL_SETTINGS, LibraryTarget
from strongroom_desktop.shared.page import LiveWidget
from strongroom_desktop.shared.progress import describe, unread_counts
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, Choice
from strongroom_desktop.widgets.labels import ElidedLabel, tip
from strongroom_desktop.widgets.layout import restyle, row

if TYPE_CHECKING:
    from strongroom_core.models import EndpointStatus
    from strongroom_core.work import Case


class CoverageIndicator(LiveWidget):
    topics = ("library", "settings")

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._unread: list[str] = []
        self._counts = Button("Library", self._open, "status")
        self._doing = ElidedLabel("", "small")
        self.setLayout(row(self._counts, (self._doing, 1)))
        self._counts.hide()
        shell.progress.connect(self._on_progress)

    async def load(self) -> None:
        coverage = await self.shell.call(lambda: self.runtime.library.coverage())
        embedding = await self.shell.call(lambda: self.runtime.config.current.embedding)
        self._unread = unread_counts(coverage)
        site = await self.shell.call(self.runtime.library.site_coverage)
        documents = coverage.documents + (site.documents if site else 0)
        has_gap = bool(site and site.problem)
        nothing = "No documents on this computer" if has_gap else "No documents yet"
        parts = [counted(documents, "document") if documents else nothing]
        parts += ["site library not fully available"] if has_gap else []
        parts += self._unread
        if embedding.provider != "none" and 0 < coverage.embedded < coverage.passages:
            parts.append(f"meaning index {100 * coverage.embedded // coverage.passages}%")
        self._counts.set_text(" · ".join(parts))
        self._counts.show()
        self._counts.setToolTip(tip(f"{coverage.sentence} {site.sentence if site else ''}".strip()))

    def _on_progress(self, progress: Progress) -> None:
        if progress.job != "embedding":
            self._doing.setText("" if progress.finished else describe(progress, named=True))

    def _open(self) -> None:
        self.shell.go(LibraryTarget("problems") if self._unread else "library")


class CaseIndicator(LiveWidget):
    """Names the case that is being worked in, and changes to another."""

    topics = ("cases",)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._cases: list[Case] = []
        self._button = Button("No case", kind="status", icon="case", menu=self._choices)
        self.setLayout(row(self._button))
        self._button.hide()
        shell.case_changed.connect(self._update_button)

    async def load(self) -> None:
        self._cases = await self.shell.call(lambda: self.runtime.workspace.cases.list())
        chosen = self.shell.window_state.get("case")
        self.shell.work_in(next((case for case in self._cases if case.id == chosen), None))
        self._update_button()

    def _update_button(self) -> None:
        case = self.shell.case
        self._button.set_text(f"Case: {case.name[:40]}" if case else "No case")
        self._button.setVisible(bool(self._cases or case))
        restyle(self._button, "active", case is not None)

    def _choices(self) -> list[Choice | None]:
        shell = self.shell
        cases = [Choice(c.name, partial(shell.work_in, c), c == shell.case) for c in self._cases]
        return [Choice("No case", partial(shell.work_in, None), not shell.case), None, *cases]


class EndpointIndicator(LiveWidget):
    topics = ("settings", "activity", "sessions")

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._state = Button("Model", partial(shell.go, MODEL_SETTINGS), "status")
        self.setLayout(row(self._state))
        self._state.hide()

    async def load(self) -> None:
        text, icon, tone = _described(*await self.shell.call(self._read))
        self._state.set_text(text)
        self._state.set_icon(icon, tone or "muted")
        self._state.show()
        restyle(self._state, "tone", tone)

    def _read(self) -> tuple["EndpointStatus", bool]:
        from strongroom_core.base import is_exposed

        settings = self.runtime.config.current.model
        return self.runtime.model.status, is_exposed(settings.endpoint, settings)


def _described(status: "EndpointStatus", exposed: bool) -> tuple[str, str, str]:
    if status.state in ("none", "off"):
        return "No model connected" if status.state == "none" else "AI is off", "", ""
    state = {"connected": "connected", "failed": "last request failed"}.get(status.state)
    text = " · ".join(filter(None, [status.host, state, "unencrypted" if exposed else ""]))
    if status.state == "failed":
        return text, "error", "error"
    if exposed:
        return text, "unlocked", "warning"
    return text, "lock" if status.encrypted else "computer", ""
