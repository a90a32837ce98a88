"""Gathers text into the paragraphs and tables of a rendition, the same way for every format."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from strongroom_core.library.readers.rendered import (
    PICTURE,
    Box,
    BoxLook,
    Grid,
    GridCell,
    Paragraph,
    Picture,
    Rendition,
    Run,
)

_SPACES = re.compile(r"[ \t\n\r\f]+")
_FILE_NAME = re.compile(r"\S+\.\w{3,4}|image|picture ?\d*", re.IGNORECASE)
# A longer paragraph is cut at a line's end, so that the reader can lay out a part of it.
_PARAGRAPH_CHARS = 3000
_BULLETS = "•◦▪"


class Builder:
    """Builds a rendition, run by run.

    `form` is the kind, indent and box that the next paragraph will have.
    """

    def __init__(self) -> None:
        self.blocks: list[Paragraph | Grid] = []
        self.pictures: list[Picture] = []
        self.form = Paragraph(())
        # The number or bullet of the next paragraph, and the names by which links reach it.
        self.label = ""
        self.anchors: list[str] = []
        self._runs: list[Run] = []
        self._boxes = 0

    def words(self, text: str, style: str = "", link: str = "") -> None:
        """Adds text whose white space only parts words."""
        if "\n" in text or "  " in text or "\t" in text:
            text = _SPACES.sub(" ", text)
        if text[:1] == " " and (not self._runs or self._runs[-1].text[-1] in " \n"):
            text = text[1:]
        self.text(text, style, link)

    def text(self, text: str, style: str = "", link: str = "") -> None:
        """Adds text as it stands."""
        runs = self._runs
        if runs and runs[-1][1:] == (style, link, None):
            runs[-1] = Run(runs[-1].text + text, style, link)
        elif text:
            runs.append(Run(text, style, link))

    def picture(self, picture: Picture, link: str = "") -> None:
        self._runs.append(Run(PICTURE, "", link, len(self.pictures)))
        self.pictures.append(picture)

    def paragraph(self, text: str, style: str = "", **form: Any) -> None:
        with self.block(**form):
            self.text(text, style)

    def rule(self) -> None:
        self.end()
        self.blocks.append(self.form._replace(kind="rule"))

    def end(self) -> None:
        """Ends the paragraph, if one has begun."""
        if not self._runs:
            return
        runs, self._runs = self._runs, []
        while runs and runs[-1].text.isspace():
            runs.pop()
        if not runs:
            return
        runs[-1] = runs[-1]._replace(text=runs[-1].text.rstrip())
        if self.label:
            runs.insert(0, Run(f"{self.label}\t", "label"))
        form = self.form._replace(hangs=bool(self.label), anchors=tuple(self.anchors))
        self.label, self.anchors = "", []
        for part in _cut(runs):
            self.blocks.append(Paragraph(part, *form[1:]))
            form = self.form
        if len(runs) == 1 and runs[0].picture is not None:
            description = self.pictures[runs[0].picture].description
            if description and not _FILE_NAME.fullmatch(description):
                self.blocks.append(form._replace(runs=(Run(description),), kind="caption"))

    @contextmanager
    def block(self, **form: Any) -> Iterator[None]:
        """What is added inside is apart from what is round it, and has this form."""
        self.end()
        outer = self.form
        self.form = outer._replace(**form)
        yield
        self.end()
        self.form = outer

    @contextmanager
    def box(self, look: BoxLook) -> Iterator[None]:
        self._boxes += 1
        with self.block(box=self.form.box or Box(self._boxes, look, self.form.indent)):
            yield

    @contextmanager
    def item(self, label: str = "") -> Iterator[None]:
        """An item of a list. With no label it has a bullet."""
        with self.block(indent=self.form.indent + 1):
            self.label = label or _BULLETS[(self.form.indent - 1) % len(_BULLETS)]
            yield
        self.label = ""

    def cell(
        self, fill: Callable[[], object], across: int, down: int, *, is_header: bool
    ) -> GridCell:
        """A cell of what `fill` adds. A table in it becomes paragraphs."""
        self.end()
        outer, self.blocks, self.label = self.blocks, [], ""
        with self.block(**Paragraph(())._asdict()):
            fill()
        inner, self.blocks = self.blocks, outer
        held = [p for b in inner for p in (b.paragraphs if isinstance(b, Grid) else [b])]
        return GridCell(tuple(held or [Paragraph(())]), across, down, is_header)

    def table(self, rows: list[list[GridCell]]) -> None:
        if filled := tuple(tuple(row) for row in rows if row):
            self.blocks.append(Grid(filled, self.form.indent, self.form.box, self.form.page))

    def rendition(self, *, is_paged: bool = False) -> Rendition:
        self.end()
        return Rendition(tuple(self.blocks), (), tuple(self.pictures), is_paged)


def _cut(runs: list[Run]) -> Iterator[tuple[Run, ...]]:
    part: list[Run] = []
    size = 0
    for run in runs:
        start = 0
        while (cut := run.text.find("\n", start + max(_PARAGRAPH_CHARS - size, 0))) >= 0:
            yield (*part, run._replace(text=run.text[start:cut]))
            part, size, start = [], 0, cut + 1
        part.append(run._replace(text=run.text[start:]) if start else run)
        size += len(run.text) - start
    yield tuple(part)
