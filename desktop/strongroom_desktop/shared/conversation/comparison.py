"""Two documents side by side, from a step that compared them."""

from PySide6.QtWidgets import QWidget

from strongroom_core.records import ToolResult
from strongroom_desktop.shared.shell import Shell


def comparison_card(shell: Shell, step: ToolResult) -> QWidget | None:
    """What opens the step's comparison, or None for any other step."""
    return None
