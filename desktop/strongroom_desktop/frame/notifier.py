"""Passes on news from background work: in the window, and on the desktop if the user is away."""

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from strongroom_core.events import Notice
from strongroom_desktop.shell import Shell

SHOWN_MS = 15_000


class Notifier(QObject):
    def __init__(self, shell: Shell, window: QWidget) -> None:
        super().__init__(window)
        self._shell, self._window = shell, window
        self._tray: QSystemTrayIcon | None = None
        self._timer = QTimer(self, singleShot=True, interval=SHOWN_MS)
        shell.notice.connect(self._announce)

    def _announce(self, notice: Notice) -> None:
        self._shell.toast(f"{notice.title.rstrip('.')}. {notice.text}")
        if self._window.isActiveWindow():
            return
        QApplication.alert(self._window)
        if self._tray is None:
            self._tray = QSystemTrayIcon(self._window.windowIcon(), self)
            self._tray.messageClicked.connect(self._window.activateWindow)
            self._timer.timeout.connect(self._tray.hide)
        kinds = QSystemTrayIcon.MessageIcon
        # Linux desktops read markup in a notification, and would load the images that it names.
        title, text = (words.replace("<", "‹") for words in (notice.title, notice.text))
        self._tray.show()
        self._tray.showMessage(title, text, kinds.Warning if notice.failed else kinds.Information)
        self._timer.start()
