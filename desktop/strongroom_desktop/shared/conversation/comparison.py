"""Two documents side by side, from a step that compared them."""

from PySide6.QtWidgets import QWidget

from strongroom_core.agent.comparison import compared_in
from strongroom_core.library import file_name
from strongroom_core.records import ToolResult
from strongroom_desktop.shared.navigation import CompareTarget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.icons import Icon
from strongroom_desktop.widgets.labels import ElidedLabel
from strongroom_desktop.widgets.layout import panel, row
from strongroom_desktop.widgets.theme import GAP


def comparison_card(shell: Shell, step: ToolResult) -> QWidget | None:
    """What opens the step's comparison, or None for any other step."""
    if not (documents := compared_in(step.subject)):
        return None
    target = CompareTarget(*documents, tuple(item.passage for item in step.passages))
    names = ElidedLabel(" → ".join(file_name(each.path) for each in documents), middle=True)
    button = Button("Show side by side", lambda: shell.compare(target))
    return panel(row(Icon("sidebar"), (names, 1), button, margin=(12, GAP, GAP, GAP)), "card")
