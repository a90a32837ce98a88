"""What the Search page shows before anything is typed."""

from PySide6.QtWidgets import QGridLayout, QWidget

from strongroom_desktop.kit.buttons import Button
from strongroom_desktop.kit.labels import Label
from strongroom_desktop.kit.layout import STRETCH, centred, column, row
from strongroom_desktop.kit.panels import EmptyState
from strongroom_desktop.library.adding import add_folder
from strongroom_desktop.shell import Shell
from strongroom_desktop.theme import GAP, MARGIN, WIDE

TIPS = {
    '"relief valve"': "These exact words",
    "pump -diesel": "Leave a word out",
    "inspect*": "Words that begin this way",
    "path:2026/reports": "Only in some folders",
    "after:2025-06": "Changed since a date",
    "in:help": "Strongroom's own manual",
}


def first_start(shell: Shell, parent: QWidget) -> QWidget:
    return EmptyState(
        "library",
        "Add your documents",
        "Choose a folder, or drop one on this window. Strongroom reads the files where they are, "
        "and never changes them. You can search as soon as the first are read.",
        Button(
            "Add a folder", lambda: shell.run(add_folder(shell, parent)), "primary", icon="plus"
        ),
        Button("Read the manual", lambda: shell.go("search", "in:help")),
    )


class Tips(QWidget):
    def __init__(self) -> None:
        super().__init__()
        grid = QGridLayout()
        grid.setHorizontalSpacing(MARGIN)
        grid.setVerticalSpacing(10)
        for number, (example, meaning) in enumerate(TIPS.items()):
            grid.addWidget(Label(example, "code"), number, 0)
            grid.addWidget(Label(meaning, "muted"), number, 1)
        self.title = Label("Type to search", "heading")
        self.text = Label("", "muted", wrap=True)
        words = column(self.title, self.text, GAP, row(grid, STRETCH))
        self.setLayout(column(STRETCH, centred(words, 360), STRETCH, STRETCH, margin=WIDE))
