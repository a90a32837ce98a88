"""What the views have in common. Every offset and span counts in the document's stored text."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from PySide6.QtCore import QRect

from strongroom_core.base import Span


class ReaderMarks(NamedTuple):
    """What is marked. A passage that `is_excerpt` is marked by its words, not its lines."""

    passage: Span | None = None
    is_excerpt: bool = False
    matches: Sequence[Span] = ()
    current: Span | None = None
    highlights: Sequence[Span] = ()


class View(Protocol):
    """A way of showing a document. Each also emits `moved`, with an offset, and `selected`."""

    def show_marks(self, marks: ReaderMarks) -> None: ...

    def scroll_to(self, offset: int) -> None:
        """Puts the offset near the top."""

    def bring_into_view(self, offset: int) -> None:
        """Scrolls to the offset, unless it is in view."""

    def select(self, span: Span | None) -> None: ...

    def selection_area(self) -> QRect:
        """Where the selection is, in the view's own coordinates."""

    def zoom(self, steps: int) -> None: ...
