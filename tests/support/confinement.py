"""Keeps a window that is used at random inside its temporary folder."""

import json
import os
import sys
import tempfile
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cache
from itertools import count
from pathlib import Path

import pytest
from PySide6.QtGui import QDesktopServices
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtWidgets import QApplication, QFileDialog

from strongroom_core.base.config.declarations import declarations
from strongroom_desktop.shared import printing
from strongroom_desktop.widgets import dialogs
from strongroom_desktop.window import notifier

# Every other setting is pinned, so nothing typed can name a server, a program or a folder.
FREE_SETTINGS = (
    *("banner.*", "pricing", "tracing.*", "keys.personal", "allowance.currency", "ocr.languages"),
    *("model.temperature", "agent.instructions", "sessions.retention_days", "work.proposal_days"),
)
_STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.startfile")
_watchers = []


def pin_settings(runtime, values):
    lines = []
    for key in (each.key for each in declarations()):
        if not any(fnmatchcase(key, pattern) for pattern in FREE_SETTINGS):
            value = values.get(key, runtime.config.get(key).value)
            if value is not None:
                lines.append(f"{key} = {json.dumps(value, default=float)}")
    runtime.paths.policy_file.write_text("\n".join(lines), encoding="utf-8")


@contextmanager
def confined(folder, files):
    """Gives a list of what was attempted and refused. `files` maps a dialog's title to its answer.

    The product's own reader processes still start. A file to save is given a new name in `folder`.
    """
    refused = []

    def watch(event, arguments):
        if _trespasses(event, arguments, folder):
            refused.append(f"{event} {arguments!r:.200}")
            raise PermissionError(refused[-1])

    _listen()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.setattr(tempfile, "tempdir", str(folder))
        patch.setattr(QDesktopServices, "openUrl", lambda url: True)
        patch.setattr(QApplication, "alert", lambda window: None)
        patch.setattr(notifier, "_notify_over_dbus", lambda notice: None)
        patch.setattr(notifier.Notifier, "_notify_from_tray", lambda self, notice: None)
        patch.setattr(dialogs, "QFileDialog", _file_dialog(folder, files))
        patch.setattr(printing, "choose_printer", file_printer(folder / "printed.pdf"))
        _watchers.append(watch)
        try:
            yield refused
        finally:
            _watchers.remove(watch)


def file_printer(file):
    """Stands in for the print dialog, and answers "print to this file"."""

    async def choose(parent, title):
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        printer.setOutputFileName(str(file))
        return printer

    return choose


@cache
def _listen():
    """Once, since an audit hook cannot be taken away."""

    def hook(event, arguments):
        for watch in _watchers:
            watch(event, arguments)

    sys.addaudithook(hook)


def _trespasses(event, arguments, folder):
    if event == "open":
        file, _, flags = arguments
        if isinstance(file, int) or not flags & (os.O_WRONLY | os.O_RDWR):
            return False
        file = os.fsdecode(file).removeprefix("\\\\?\\")
        return file != os.devnull and not Path(file).is_relative_to(folder)
    if event == "socket.connect":
        return arguments[1][0] != "127.0.0.1"
    return event in _STARTS


def _file_dialog(folder, files):
    """Even Qt's own file dialog writes to the user's settings, and could be led anywhere."""
    numbers = count(1)

    class FileDialog(dialogs.Dialog):
        FileMode, Option = QFileDialog.FileMode, QFileDialog.Option
        AcceptMode = QFileDialog.AcceptMode
        setFileMode = setOption = setAcceptMode = setNameFilters = lambda *_: None

        def __init__(self, parent, title, _):
            super().__init__(parent, title)
            self.filterSelected = self.windowTitleChanged
            self._title, self._suffix = title, ""

        def setDefaultSuffix(self, suffix):
            self._suffix = suffix

        def defaultSuffix(self):
            return self._suffix

        def selectFile(self, name):
            pass

        def selectedFiles(self):
            if self._suffix:
                return [str(folder / f"saved {next(numbers)}.{self._suffix}")]
            return [str(files[self._title]())]

    return FileDialog
