"""Fetches what the reader shows, and works out what to say about it. Runs on a worker thread."""

from dataclasses import dataclass

from strongroom_core.errors import NotFoundError
from strongroom_core.passage import Passage
from strongroom_core.readers.document import BLOCK_SEPARATOR, Block
from strongroom_core.runtime import Runtime
from strongroom_desktop.reader.outline import Outline, Span, place_of
from strongroom_desktop.reader.reading import Reading

MOVED = "This document has changed since it was cited. The passage is still in it."
LOST = "This document has changed since it was cited. This is the passage as it was then."
GONE = "This document is no longer in the library. This is the passage as it was cited."


@dataclass(frozen=True)
class Opened:
    """`has_file` is false where the path is only a name: in a pack, the manual, or gone."""

    title: str
    place: str
    outline: Outline
    passage: Span | None
    pages: int | None = None
    is_pdf: bool = False
    has_file: bool = False
    is_in_library: bool = False
    warning: str = ""


NOTHING = Opened("", "", Outline("", []), None)


def open_reading(runtime: Runtime, reading: Reading) -> Opened:
    cited = reading.passage
    try:
        document = runtime.library.document(reading.path, cited.digest if cited else "")
    except NotFoundError:
        if cited is None:
            raise
        return _as_cited(cited, GONE)
    passage = place_of(cited, document) if cited else None
    if cited and not passage:
        return _as_cited(cited, LOST)
    warning = MOVED if cited and cited.digest != document.digest else ""
    if document.problem and not warning:
        warning = f"Part of this document was not read. {document.problem.detail}"
    is_manual = document.source == "help"
    place = f"{document.path} (in the pack {document.source})" if document.packed else document.path
    return Opened(
        document.title,
        "Strongroom manual" if is_manual else place,
        Outline(document.text, document.blocks),
        passage,
        document.pages,
        is_pdf=document.type == "pdf" and not document.packed,
        has_file=not (document.packed or is_manual),
        is_in_library=not is_manual,
        warning=warning,
    )


def _as_cited(cited: Passage, warning: str) -> Opened:
    blocks = [Block("paragraph", text) for text in cited.text.split(BLOCK_SEPARATOR)]
    outline = Outline(cited.text, blocks)
    return Opened(cited.label, cited.path, outline, (0, len(cited.text)), warning=warning)
