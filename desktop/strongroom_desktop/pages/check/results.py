"""A checked draft: its tally, its marked text, and the reason and evidence for one claim."""

from bisect import bisect_left
from dataclasses import replace
from functools import partial
from time import monotonic

from PySide6.QtCore import QUrl
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from strongroom_core.base import MARKER, VERDICT_WORDS, Claim, Passage
from strongroom_core.verification import DraftCheck
from strongroom_desktop.shared.navigation import ReaderRequest
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, IconButton
from strongroom_desktop.widgets.labels import Badge, ElidedLabel, Label
from strongroom_desktop.widgets.layout import (
    STRETCH,
    centred,
    clear,
    column,
    panel,
    row,
    rule,
    scrolling,
)
from strongroom_desktop.widgets.markdown import MarkdownView
from strongroom_desktop.widgets.marks import STYLES, VERDICT_TONES, short_quote
from strongroom_desktop.widgets.panels import InlineNotice, ProgressBar
from strongroom_desktop.widgets.theme import GAP, TIGHT, WIDE
from strongroom_desktop.widgets.words import source_name

READING_WIDTH = 820
# Laying out a long draft is slow, so while verdicts arrive it gets a tenth of the time at most.
REDRAW_SECONDS, REDRAW_FACTOR = 0.25, 10
DETAIL_LINES = 11


class CheckResultView(QWidget):
    """Shows the marked draft, with the chosen claim's reason and evidence below it."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.check: DraftCheck | None = None
        self._index: int | None = None
        # The claims as the view has them, and when it may next be drawn.
        self._shown: list[Claim] = []
        self._next_redraw = 0.0
        self._summary = ElidedLabel()
        self._position = Label(look="small")
        self._step_buttons = (
            IconButton("up", "Previous doubted claim (Shift+F8)", partial(self.step, -1)),
            IconButton("down", "Next doubted claim (F8)", partial(self.step, 1)),
        )
        self._progress_bar = ProgressBar("Progress of the check")
        self._notes = InlineNotice()
        self._view = MarkdownView("Checked draft")
        self._view.opened.connect(shell.open_passage)
        self._view.anchorClicked.connect(self._on_mark)
        self.setFocusProxy(self._view)
        self._detail = column(gap=TIGHT, margin=(WIDE, 12))
        self._detail_area = scrolling(centred(self._detail, READING_WIDTH))
        self._detail_panel = panel(column(rule(), self._detail_area, gap=0), "chrome")
        tally = row((self._summary, 1), self._position, *self._step_buttons, gap=TIGHT)
        text = column(tally, self._progress_bar, self._notes, (self._view, 1), margin=(WIDE, 0))
        self.setLayout(column((centred(text, READING_WIDTH), 1), self._detail_panel, gap=0))

    @property
    def current(self) -> Claim | None:
        return self.check.claims[self._index] if self.check and self._index is not None else None

    def show_reading(self) -> None:
        self.check, self._index = None, None
        self._summary.setText("Reading the draft…")
        self._progress_bar.set(0, 0)
        self._progress_bar.show()
        self._notes.clear()
        self._view.set_markdown("")
        self._show_position()
        self._show_detail()

    def show_check(self, check: DraftCheck, *, is_running: bool) -> None:
        is_new, self.check = check is not self.check, check
        self._summary.setText(check.progress if is_running else check.summary)
        self._progress_bar.set(check.done, len(check.claims))
        self._progress_bar.setVisible(is_running)
        self._notes.say("\n".join(check.notes))
        if is_new or not is_running or monotonic() > self._next_redraw:
            self._redraw(check)
        if not is_running and self._index is None and (doubted := self._doubted()):
            # Unless the user has begun to read on.
            self._select(doubted[0], centres=not self._view.verticalScrollBar().value())

    def step(self, direction: int) -> None:
        """Goes to the next or previous doubted claim. An open reader follows."""
        if not (self.check and self.isVisible() and (doubted := self._doubted())):
            return
        at = -1 if self._index is None else self._index
        ahead = [index for index in doubted[::direction] if (index - at) * direction > 0]
        self._select((ahead or doubted[::direction])[0], centres=True)
        passages = [passage for _, passage in self._evidence()]
        if not passages:
            self._shell.close_reader()
            return
        request = ReaderRequest(passages[0].path, passages[0], takes_focus=False, only_if_open=True)
        self._shell.reader_wanted.emit(request)

    def resizeEvent(self, event: QResizeEvent) -> None:
        # Of one height for every claim, so that the text above keeps still.
        lines = self.fontMetrics().height() * DETAIL_LINES
        self._detail_panel.setFixedHeight(min(lines, self.height() // 3))

    def _redraw(self, check: DraftCheck) -> None:
        began = monotonic()
        text, self._shown = _without_markers(check.draft.text, check.claims)
        self._view.set_claims(text, self._shown, check.sources)
        self._next_redraw = monotonic() + max(REDRAW_SECONDS, REDRAW_FACTOR * (monotonic() - began))
        self._show_position()
        if self._index is not None:
            self._select(self._index, centres=False)

    def _doubted(self) -> list[int]:
        return [n for n, claim in enumerate(self._shown if self.check else ()) if claim.is_doubted]

    def _on_mark(self, link: QUrl) -> None:
        # A draft has one mark for each claim, and no others.
        self._select(int(link.path().partition("/")[0]), centres=False)

    def _select(self, index: int, *, centres: bool) -> None:
        self._index = index
        self._show_position()
        self._show_detail()
        bar = self._view.verticalScrollBar()
        scrolled = bar.value()
        self._view.show_claim(self._shown[index])
        middle = bar.value() + self._view.cursorRect().top() - self._view.height() // 2
        bar.setValue(middle if centres else scrolled)

    def _show_position(self) -> None:
        doubted = self._doubted()
        at = f"{doubted.index(self._index) + 1} of " if self._index in doubted else ""
        self._position.say(f"{at}{len(doubted):,} doubted" if doubted else "")
        for button in self._step_buttons:
            button.setEnabled(bool(doubted))

    def _evidence(self) -> list[tuple[str, Passage]]:
        """The chosen claim's quotations and their places, or else no words and the best passage."""
        if not (self.check and (claim := self.current)):
            return []
        found = [(quote, passage.narrowed(quote)) for passage, quote in self.check.evidence(claim)]
        nearest = self.check.nearest.get(claim.start)
        return [("", nearest)] if nearest else found

    def _show_detail(self) -> None:
        clear(self._detail)
        claim = self.current
        self._detail_panel.setVisible(claim is not None)
        if claim is None or self.check is None:
            return
        words = f"{STYLES[claim.verdict].glyph} {VERDICT_WORDS[claim.verdict].capitalize()}"
        badge = Badge(words, VERDICT_TONES[claim.verdict])
        said = self.check.words(claim).removeprefix("- ")
        self._detail.addLayout(row(badge, (ElidedLabel(said, "strong"), 1)))
        self._detail.addWidget(Label(claim.reason, wrap=True, selectable=True))
        for quote, passage in self._evidence():
            if quote:
                self._detail.addWidget(
                    Label(f"“{short_quote(quote)}”", "muted", wrap=True, selectable=True)
                )
            name = source_name(passage) if quote else f"Nearest passage: {source_name(passage)}"
            opener = Button(
                name, partial(self._shell.open_passage, passage), "link", icon="document"
            )
            self._detail.addLayout(row(opener, STRETCH))
        self._detail.addStretch(GAP)


def _without_markers(text: str, claims: list[Claim]) -> tuple[str, list[Claim]]:
    """Escapes the draft's own "[3]", which the view would take for one of the passages."""
    ends = [marker.end() - 1 for marker in MARKER.finditer(text)]

    def moved(offset: int) -> int:
        return offset + bisect_left(ends, offset)

    escaped = MARKER.sub(lambda marker: f"{marker[0][:-1]}\\{marker[0][-1]}", text)
    return escaped, [replace(c, start=moved(c.start), end=moved(c.end)) for c in claims]
