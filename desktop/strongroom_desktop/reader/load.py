"""Fetches what the reader shows, and works out what to say about it. Runs on a worker thread."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from textwrap import shorten
from typing import TYPE_CHECKING, NamedTuple

from strongroom_core.base import (
    NotFoundError,
    Passage,
    Properties,
    SiteError,
    Span,
    StrongroomError,
    locate,
)
from strongroom_core.library import BLOCK_SEPARATOR, KINDS, Block
from strongroom_core.runtime import Runtime
from strongroom_desktop.reader.layout_chunks import ChunkedRendition, ChunkedText, Chunks
from strongroom_desktop.reader.outline import MOST_ENTRIES, OutlineEntry, outline_of
from strongroom_desktop.reader.views.pictures import Pictures
from strongroom_desktop.reader.views.sheet_view import SheetCells, sheets_of
from strongroom_desktop.shared.navigation import ReaderRequest
from strongroom_desktop.widgets.words import day, document_name, source_name, without_commands

if TYPE_CHECKING:
    from strongroom_core.library import StoredDocument

MOVED = "This document has changed since it was cited. The passage is still in it."
LOST = "This document has changed since it was cited. This is the passage as it was then."
REREAD = "Strongroom now reads this document differently. The marked words are not quite the same."
NOT_FOUND = "Strongroom now reads this document differently. This is the passage as it was cited."
GONE = "This document is no longer in the library. This is the passage as it was cited."
FROM_PICTURE = "The model read this from a picture of the page. Check it yourself: “{}”"
_READING_CHARS = 300
_RECIPIENTS_CHARS = 1000


class Rendered(NamedTuple):
    """A rendition, made ready to be laid out."""

    chunks: ChunkedRendition
    pictures: Pictures
    sheets: list[SheetCells]


@dataclass(frozen=True)
class LoadedDocument:
    """A document ready to be shown.

    `has_file` is false where the path is only a name: in a pack, the manual, or gone.
    `is_excerpt` says that `passage` is some words of a passage, such as a claim's evidence.
    `page` is where to open it if no passage says. `byline` has its own date and people.
    `document` is None where only a cited passage is left. One that `has_rendition` gets either
    `rendered` or `why_as_text` from `with_rendition`.
    """

    title: str
    location: str
    chunked: ChunkedText
    passage: Span | None
    pages: int | None = None
    is_pdf: bool = False
    has_file: bool = False
    is_in_library: bool = False
    warning: str = ""
    is_excerpt: bool = False
    page: int | None = None
    byline: str = ""
    document: "StoredDocument | None" = None
    outline: Sequence[OutlineEntry] = ()
    has_rendition: bool = False
    rendered: Rendered | None = None
    why_as_text: str = ""

    @property
    def opens_at_picture(self) -> bool:
        """A hit in a picture shows that, and not the text that was read from it below."""
        return self.document is not None and self.document.type in KINDS and not self.is_excerpt

    @property
    def shows_passage(self) -> bool:
        """Whether its rendition, if it has one, has the words that are to be marked."""
        if self.rendered is None or self.passage is None:
            return True
        is_figure = self.chunked.text.startswith("[Figure", self.passage[0])
        return is_figure or self.rendered.chunks.offsets.shown_share(self.passage) >= 0.5


NOTHING = LoadedDocument("", "", ChunkedText("", []), None)


def load_document(runtime: Runtime, request: ReaderRequest) -> LoadedDocument:
    """Fetches the document and finds the cited passage, or falls back to the passage alone."""
    if request.passage and request.passage.is_calculation:
        worked = _as_cited(request.passage, "")
        return replace(worked, location="No document holds this text.", passage=None)
    cited = request.passage and runtime.documents.follow(request.passage)
    path = cited.path if cited and cited.document else request.path
    try:
        document = runtime.library.document(path, cited.digest if cited else "")
    except NotFoundError:
        if cited is None:
            raise
        return _as_cited(cited, GONE)
    except SiteError as error:
        if cited is None:
            raise
        return _as_cited(cited, f"{without_commands(str(error))} Only this passage can be shown.")
    if cited and cited.is_from_picture:
        if cited.digest != document.digest:
            return _as_cited(cited, LOST)
        reading = shorten(cited.text, _READING_CHARS, placeholder="…")
        whole = load_document(runtime, ReaderRequest(path))
        return replace(whole, warning=FROM_PICTURE.format(reading), page=cited.page)
    found = locate(cited, document.text, _page_start(document, cited)) if cited else None
    is_changed = cited is not None and cited.digest != document.digest
    if cited and (found is None or (is_changed and not found.is_exact)):
        return _as_cited(cited, LOST if is_changed else NOT_FOUND)
    passage = (found.start, found.end) if found else None
    warning = MOVED if is_changed else REREAD if found and not found.is_exact else ""
    if document.problem:
        warning = f"{warning} Part of this document was not read. {document.problem.detail}".strip()
    is_manual = document.source == "help"
    holder = "in the site library:" if document.is_published else "in the pack"
    location = f"{document.path} ({holder} {document.source})" if document.packed else document.path
    chunked = ChunkedText(document.text, document.blocks, document.page_labels)
    return LoadedDocument(
        document_name(document.title, document.path),
        "Strongroom manual" if is_manual else location,
        chunked,
        passage,
        document.pages,
        is_pdf=runtime.display.has_pages(document),
        has_file=not (document.packed or is_manual),
        is_in_library=not is_manual,
        warning=warning,
        is_excerpt=passage is not None and _is_excerpt(passage, document),
        byline=_byline(document.properties),
        document=document,
        outline=_outline(chunked),
        has_rendition=bool(document.text) and runtime.display.has_rendition(document),
    )


def with_rendition(runtime: Runtime, loaded: LoadedDocument) -> LoadedDocument:
    """Returns the document with its rendition, or with the reason why there is none."""
    assert loaded.document
    try:
        placed = runtime.display.rendition(loaded.document)
    except StrongroomError as error:
        return replace(loaded, why_as_text=str(error))
    chunks = ChunkedRendition(placed)
    rendered = Rendered(chunks, Pictures(placed.rendition.pictures), sheets_of(placed))
    first = placed.rendition.blocks[:2]
    # A mail's header has all that the byline has.
    has_header = any(block.box and block.box.look == "header" for block in first)
    return replace(
        loaded,
        rendered=rendered,
        outline=_outline(chunks) or loaded.outline,
        byline="" if has_header else loaded.byline,
        pages=max(loaded.pages or 0, chunks.page_at(chunks.length) or 0) or None,
    )


def _outline(chunks: Chunks) -> list[OutlineEntry]:
    return list(islice(outline_of(chunks), MOST_ENTRIES))


def _byline(stated: Properties) -> str:
    """What the document says of itself. The file's date is left out: it is often only a copy's."""
    parts = [
        "" if stated.date is None else day(stated.date),
        f"From {stated.sender}" if stated.sender else stated.author and f"By {stated.author}",
        stated.recipients and f"To {stated.recipients[:_RECIPIENTS_CHARS]}",
    ]
    return " · ".join(filter(None, parts)) + "…" * (len(stated.recipients) > _RECIPIENTS_CHARS)


def _is_excerpt(span: Span, document: "StoredDocument") -> bool:
    start, end = span
    return any(
        each.start <= start and end <= each.end and span != (each.start, each.end)
        for each in document.passages
    )


def _page_start(document: "StoredDocument", cited: Passage) -> int | None:
    """The cited offset, kept within its page: a new parser shifts offsets, but not pages."""
    on_page = [each for each in document.passages if cited.page and each.page == cited.page]
    return min(max(cited.start, on_page[0].start), on_page[-1].end) if on_page else None


def _as_cited(cited: Passage, warning: str) -> LoadedDocument:
    blocks = [Block("paragraph", text) for text in cited.text.split(BLOCK_SEPARATOR)]
    chunked = ChunkedText(cited.text, blocks)
    return LoadedDocument(
        source_name(cited), cited.path, chunked, (0, len(cited.text)), warning=warning
    )
