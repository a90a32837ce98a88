"""A source's documents as a tree, from which one is opened."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import dialogs
from strongroom_desktop.widgets.file_types import type_icon
from strongroom_desktop.widgets.icons import icon

if TYPE_CHECKING:
    from strongroom_core.library import ContentsNode


class _Item(QTreeWidgetItem):
    def __init__(self, node: "ContentsNode") -> None:
        super().__init__([node.title])
        self.node = node
        self.setIcon(0, icon(type_icon(node.type) if node.path else "folder"))
        if node.children:
            self.setChildIndicatorPolicy(self.ChildIndicatorPolicy.ShowIndicator)


async def show_contents(shell: Shell, parent: QWidget, name: str) -> None:
    nodes = await shell.call(shell.runtime.library.contents, name)
    tree = QTreeWidget()
    tree.setHeaderHidden(True)
    tree.setUniformRowHeights(True)
    tree.setAccessibleName("Contents")
    tree.setMinimumHeight(360)
    tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    dialog = dialogs.Dialog(parent, f"Contents of {name}", (tree, 1), accept="Open", width=620)

    def chosen() -> str:
        item = tree.currentItem()
        return item.node.path if isinstance(item, _Item) else ""

    def fill(item: _Item) -> None:
        if not item.childCount():
            item.addChildren(list(map(_Item, item.node.children)))

    tree.itemExpanded.connect(fill)
    tree.currentItemChanged.connect(lambda: dialog.accept_button.setEnabled(bool(chosen())))
    tree.itemDoubleClicked.connect(lambda: dialog.accept_button.click())
    dialog.accept_button.setEnabled(False)
    tree.addTopLevelItems(list(map(_Item, nodes)))
    tree.setFocus()
    if await dialogs.show(dialog):
        shell.open_document(chosen())
