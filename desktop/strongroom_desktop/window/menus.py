"""The menu bar, which also holds every shortcut that works on all pages."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow

from strongroom_desktop.shared.add_sources import add_file, add_folder, import_pack
from strongroom_desktop.shared.navigation import MANUAL, PAGES, AskTarget, CheckTarget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import ClickHandler
from strongroom_desktop.widgets.dialogs import show
from strongroom_desktop.window.about import about
from strongroom_desktop.window.backups import back_up, restore_backup
from strongroom_desktop.window.doctor import DoctorDialog
from strongroom_desktop.window.page_with_reader import PageWithReader
from strongroom_desktop.window.sidebar import page_shortcut

MenuItem = tuple[str, QKeySequence | QKeySequence.StandardKey | str, ClickHandler] | None


def add_menus(shell: Shell, window: QMainWindow, current: Callable[[], PageWithReader]) -> None:
    """Fills the menu bar. `current` returns the page in view."""
    for title, lines in _menus(shell, window, current).items():
        menu = window.menuBar().addMenu(title)
        for line in lines:
            if line is None:
                menu.addSeparator()
                continue
            text, keys, handler = line
            action = menu.addAction(text)
            if isinstance(keys, str):
                action.setShortcuts(QKeySequence.listFromString(keys))
            else:
                action.setShortcut(QKeySequence(keys))
            action.triggered.connect(lambda _=False, chosen=handler: chosen())


def _menus(
    shell: Shell, window: QMainWindow, current: Callable[[], PageWithReader]
) -> dict[str, list[MenuItem]]:
    keys = QKeySequence.StandardKey
    return {
        "&File": [
            ("&New conversation", keys.New, partial(shell.go, AskTarget())),
            ("Check a &draft…", "", partial(shell.go, CheckTarget())),
            None,
            ("&Add a folder…", keys.Open, lambda: shell.run(add_folder(shell, window))),
            ("Add a single &file…", "", lambda: shell.run(add_file(shell, window))),
            ("&Import a pack…", "", lambda: shell.run(import_pack(shell, window))),
            None,
            ("&Back up your data…", "", lambda: shell.run(back_up(shell, window))),
            ("&Restore a backup…", "", lambda: shell.run(restore_backup(shell, window))),
            None,
            ("&Settings", "Ctrl+,", partial(shell.go, "settings")),
            ("&Quit", "Ctrl+Q", window.close),
        ],
        "&Edit": [
            ("&Undo", keys.Undo, partial(_edit, "undo")),
            None,
            ("Cu&t", keys.Cut, partial(_edit, "cut")),
            ("&Copy", "", partial(_edit, "copy")),
            ("&Paste", keys.Paste, partial(_edit, "paste")),
            None,
            ("&Search the library", "Ctrl+K", partial(shell.go, "search")),
            ("&Find in the document", keys.Find, lambda: current().find_in_document()),
            ("&Next match", "F3", lambda: current().step_match(1)),
            ("P&revious match", "Shift+F3", lambda: current().step_match(-1)),
        ],
        "&View": [
            ("Zoom &in", "Ctrl++; Ctrl+=", lambda: current().zoom(1)),
            ("Zoom &out", "Ctrl+-", lambda: current().zoom(-1)),
            ("&Usual size", "Ctrl+0", lambda: current().zoom(0)),
        ],
        "&Go": [
            *((name.title(), page_shortcut(name), partial(shell.go, name)) for name in PAGES),
            None,
            ("Between the page and the &reader", "F6", lambda: current().switch_pane()),
        ],
        "&Help": [
            ("&Manual", "F1", partial(shell.go, MANUAL)),
            ("&Check the installation…", "", lambda: shell.run(show(DoctorDialog(shell, window)))),
            None,
            ("&About Strongroom", "", lambda: shell.run(about(shell, window))),
        ],
    }


def _edit(command: str) -> None:
    """Calls an edit method of the focused widget. Qt's text widgets share no base class."""
    if act := getattr(QApplication.focusWidget(), command, None):
        act()
