"""The passages behind an answer."""

from collections.abc import Container, Mapping
from functools import partial

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from strongroom_core.base import Passage, counted
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.labels import Label, tip
from strongroom_desktop.widgets.layout import WrappingRow, column, row
from strongroom_desktop.widgets.lists import paint_line
from strongroom_desktop.widgets.marks import short_quote
from strongroom_desktop.widgets.panels import Fold
from strongroom_desktop.widgets.words import document_name, source_name

FIRST_SHOWN = 6
MORE_SHOWN = 40


def _describe(button: Button, number: int, passage: Passage) -> None:
    button.setAccessibleName(f"Passage {number}: {source_name(passage)}")
    button.setToolTip(tip(f"{passage.path}\n\n{short_quote(passage.text)}".strip()))


class SourceLine(Button):
    def __init__(self, number: int, passage: Passage, *, excerpt: bool) -> None:
        super().__init__("", kind="line")
        self._number, self._name = number, source_name(passage)
        title = document_name(passage.title, passage.path)
        self._section = passage.section or ("" if self._name.startswith(title) else title)
        self._excerpt = passage.text.removeprefix(self._section)[:400] if excerpt else ""
        _describe(self, number, passage)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        line = self.fontMetrics().height()
        return QSize(0, line * 2 + 16 if self._excerpt else line + 10)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        line, small = self.fontMetrics().height(), theme.font("small")
        chip = QRect(4, 4, max(22, 8 * len(str(self._number)) + 8), line + 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("hover"))
            painter.drawRoundedRect(QRectF(chip), 4, 4)
            painter.setFont(theme.font("small", strong=True))
            painter.setPen(theme.colour("muted"))
            painter.drawText(chip, int(Qt.AlignmentFlag.AlignCenter), str(self._number))
            area = self.rect().adjusted(chip.right() + 10, 5, -8, 0)
            taken = paint_line(painter, area, self._name, theme.font(), "text")
            if area.width() - taken > 100:
                paint_line(
                    painter, area.adjusted(taken + 16, 1, 0, 0), self._section, small, "muted"
                )
            paint_line(painter, area.adjusted(0, line + 3, 0, 0), self._excerpt, small, "muted")


class SourceList(QWidget):
    """Lists passages, one to a line. With `excerpts`, they are the answer."""

    def __init__(self, shell: Shell, passages: Mapping[int, Passage], *, excerpts: bool) -> None:
        super().__init__()
        self._shell, self._excerpts = shell, excerpts
        self._waiting = sorted(passages.items(), key=lambda item: item[0])
        self._lines = column(gap=0)
        self._more = Button("Show more", partial(self._show, MORE_SHOWN), "link")
        title = [row(Label("Best passages", "caption"), margin=(4, 6, 0, 0))] if excerpts else []
        self.setLayout(column(*title, self._lines, self._more, gap=4))
        self._show(FIRST_SHOWN + 2 if len(passages) <= FIRST_SHOWN + 2 else FIRST_SHOWN)

    def _show(self, how_many: int) -> None:
        for number, passage in self._waiting[:how_many]:
            line = SourceLine(number, passage, excerpt=self._excerpts)
            line.clicked.connect(lambda _=False, chosen=passage: self._shell.open_passage(chosen))
            self._lines.addWidget(line)
        del self._waiting[:how_many]
        self._more.set_text(f"Show {len(self._waiting):,} more")
        if not self._waiting:
            self._more.hide()


def sources_line(shell: Shell, passages: Mapping[int, Passage], used: Container[int]) -> QWidget:
    """Links to the passages that an answer used, and a fold with the others that were read."""
    links: list[QWidget] = []
    for number in sorted(number for number in passages if number in used):
        name = f"[{number}] {source_name(passages[number])}"
        links.append(link := Button(name, partial(shell.open_passage, passages[number]), "source"))
        _describe(link, number, passages[number])
    items: list[QWidget] = []
    if links:
        items = [Label(f"{counted(len(links), 'source')}:", "small"), links[0]]
        items[0].setContentsMargins(4, 0, 2, 0)
        items += [each for later in links[1:] for each in (Label("·", "small"), later)]
    others = {number: passage for number, passage in passages.items() if number not in used}
    if not others:
        return WrappingRow(*items)
    count = counted(len(others), "more passage" if links else "passage")
    title = f"{count} {'was' if len(others) == 1 else 'were'} read"
    fold = Fold(title, SourceList(shell, others, excerpts=False), leading=items)
    fold.button.setProperty("look", "small")
    return fold
