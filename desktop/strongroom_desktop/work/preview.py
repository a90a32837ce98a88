"""A proposal's exact change, as plain text, with the lines of a diff in colour."""

from PySide6.QtCore import QEvent
from PySide6.QtGui import QSyntaxHighlighter, QTextCharFormat

from strongroom_desktop import theme
from strongroom_desktop.kit.fields import TextField

MOST_LINES = 10


class _DiffColours(QSyntaxHighlighter):
    is_on = False

    def highlightBlock(self, text: str) -> None:
        tone = {"+": "success", "-": "error"}.get(text[:1])
        if self.is_on and tone:
            style = QTextCharFormat()
            style.setForeground(theme.colour(tone))
            style.setBackground(theme.colour(f"{tone}_soft"))
            self.setFormat(0, self.currentBlock().length(), style)


class PreviewView(TextField):
    """Unless it `fills_page`, it is as tall as its text, up to ten lines."""

    def __init__(self, fills_page: bool) -> None:
        super().__init__("Preview of the change")
        self.setReadOnly(True)
        self.setProperty("look", "quiet")
        self._text = ""
        self._colours = _DiffColours(self.document())
        if fills_page:
            self.setMinimumHeight(self.fontMetrics().lineSpacing() * MOST_LINES)
        else:
            self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def show_change(self, text: str, is_diff: bool) -> None:
        if text != self._text:
            self._text, self._colours.is_on = text, is_diff
            self.setPlainText(text)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self._colours.rehighlight()
        super().changeEvent(event)

    def _fit(self) -> None:
        # A plain-text document measures its height in lines.
        lines = min(int(self.document().size().height()), MOST_LINES)
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + 26)
