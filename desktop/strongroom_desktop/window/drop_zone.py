"""Takes folders, files and packs that are dropped anywhere on the window."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFrame, QWidget

from strongroom_desktop.shared.add_sources import add_paths
from strongroom_desktop.shared.navigation import CheckTarget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.layout import row
from strongroom_desktop.widgets.panels import EmptyState
from strongroom_desktop.widgets.theme import WIDE


class DropZone(QFrame):
    """Covers `over` while something is held above it.

    What is dropped is added to the library or, while `takes_draft` says so, checked as a draft.
    """

    def __init__(self, shell: Shell, over: QWidget, takes_draft: Callable[[], bool]) -> None:
        super().__init__(over)
        self._shell, self._over, self._takes_draft = shell, over, takes_draft
        self.setProperty("panel", "drop")
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._checking = EmptyState("check", "Drop to check it", "It is not added to your library.")
        self._adding = EmptyState(
            "folder", "Drop to add to your library", "The files stay where they are."
        )
        self.setLayout(row(self._adding, self._checking))
        self.hide()
        over.setAcceptDrops(True)
        over.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DragLeave:
            self.hide()
        if not isinstance(event, QDropEvent):
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if not paths:
            return False
        # Never the action on offer: after a move, a file manager deletes the original.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if event.type() == QEvent.Type.Drop:
            self.hide()
            if self._takes_draft():
                self._shell.go(CheckTarget(tuple(paths)))
            else:
                self._shell.run(add_paths(self._shell, paths))
        else:
            self._adding.setVisible(not self._takes_draft())
            self._checking.setVisible(self._takes_draft())
            self.setGeometry(self._over.rect().adjusted(WIDE, WIDE, -WIDE, -WIDE))
            self.show()
            self.raise_()
        return True
