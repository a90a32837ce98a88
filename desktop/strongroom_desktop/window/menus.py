"""The menu bar, which also holds every shortcut that works on all pages."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow

from strongroom_desktop.shared.add_sources import add_file, add_folder, import_pack
from strongroom_desktop.shared.navigation import MANUAL, PAGES, AskTarget, CheckTarget, WorkTarget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.buttons import ClickHandler
from strongroom_desktop.widgets.dialogs import show
from strongroom_desktop.window.about import about
from strongroom_desktop.window.backups import back_up, restore_backup
from strongroom_desktop.window.doctor import DoctorDialog
from strongroom_desktop.window.page_with_reader import PageWithReader
from strongroom_desktop.window.sidebar import page_shortcut

if TYPE_CHECKING:
    from strongroom_desktop.reader.pane import ReaderPane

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
            ("New n&ote", "Ctrl+Shift+N", partial(shell.go, WorkTarget("note", is_new=True))),
            ("Check a &draft…", "", partial(shell.go, CheckTarget())),
            None,
            ("&Add a folder…", keys.Open, lambda: shell.run(add_folder(shell, window))),
            ("Add a single &file…", "", lambda: shell.run(add_file(shell, window))),
            ("&Import a pack…", "", lambda: shell.run(import_pack(shell, window))),
            None,
            ("&Print…", keys.Print, lambda: current().print()),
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
            None,
            ("&Light", "", partial(_set_look, shell, "light")),
            ("&Dark", "", partial(_set_look, shell, "dark")),
            ("Light or dark as the &system is", "", partial(_set_look, shell, "")),
        ],
        "&Reader": _reader_menu(current),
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


def _reader_menu(current: Callable[[], PageWithReader]) -> list[MenuItem]:
    def item(text: str, keys: str, act: "Callable[[ReaderPane], object]") -> MenuItem:
        return text, keys, lambda: current().in_reader(act)

    return [
        item("&Back", "Alt+Left", lambda pane: pane.go(-1)),
        item("&Forward", "Alt+Right", lambda pane: pane.go(1)),
        item("&Contents", "Ctrl+Shift+O", lambda pane: pane.show_list(0)),
        item("All &matches", "Ctrl+Shift+F", lambda pane: pane.show_list(1)),
        item("Hi&ghlights", "Ctrl+Shift+H", lambda pane: pane.show_list(2)),
        None,
        item("Se&lect a sentence", "Ctrl+L", lambda pane: pane.view.select_sentence()),
        item("Co&py with citation", "Ctrl+Shift+C", lambda pane: pane.view.bar.copy()),
        item("&Highlight or comment", "Ctrl+H", lambda pane: pane.view.bar.highlight()),
        item("Add to &note", "Ctrl+E", lambda pane: pane.view.bar.add_to_note()),
        item("&Ask about this", "Ctrl+Shift+A", lambda pane: pane.view.bar.ask()),
        None,
        item("&Keep in a tab", "Ctrl+T", lambda pane: pane.keep()),
        item("Ne&xt tab", "Ctrl+Tab", lambda pane: pane.step_tab(1)),
        item("Close the &tab", "Ctrl+W", lambda pane: pane.close_tab()),
        ("&Side by side", "Ctrl+\\", lambda: current().toggle_split()),
        ("&Widen or narrow", "F11", lambda: current().toggle_width()),
    ]


def _set_look(shell: Shell, look: str) -> None:
    shell.window_state.set("look", look)
    theme.choose(look)


def _edit(command: str) -> None:
    """Calls an edit method of the focused widget. Qt's text widgets share no base class."""
    widget = QApplication.focusWidget()
    # The reader copies for its views, which do not hold all of the text.
    holder = widget and widget.parentWidget()
    if act := getattr(holder, command, None) or getattr(widget, command, None):
        act()
