"""What the reader shows of a document: its rendition or its pages, from its file or its pack."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from strongroom_core.base.concurrency.worker import Worker
from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.base.storage.database import Database
from strongroom_core.library.links import LinkTarget, follow_link
from strongroom_core.library.readers.format import MEGABYTE, formats
from strongroom_core.library.readers.originals import Original
from strongroom_core.library.readers.page_image import PageImage
from strongroom_core.library.readers.rendition.stored import PlacedRendition, place
from strongroom_core.library.store.documents import StoredDocument

MAX_RENDERED_CHARS = 5_000_000
MAX_PACKED_BYTES = 200 * MEGABYTE
TOO_LONG = f"It has more than {MAX_RENDERED_CHARS:,} characters."
_SECONDS, _MEMORY_BYTES, _IDLE_SECONDS = 30, 3000 * MEGABYTE, 1800
_CACHED = 4


class ProtectedPdfError(StrongroomError):
    """A PDF cannot be packed, since no desk would have its password."""


class Display:
    """Makes renditions and draws pages for the reader, in a child process.

    Every method blocks. One that cannot show the document raises, and says why.
    """

    def __init__(self, db: Database, original: Callable[[str], Original]) -> None:
        self._db, self._original = db, original
        self._worker = Worker(idle_seconds=_IDLE_SECONDS)
        self._cache: OrderedDict[tuple[object, ...], PlacedRendition] = OrderedDict()
        self._lock = threading.Lock()

    def has_pages(self, document: StoredDocument) -> bool:
        return document.type == "pdf" and self._has_original(document)

    def has_rendition(self, document: StoredDocument) -> bool:
        return document.type in _rendered_types() and self._has_original(document)

    def rendition(self, document: StoredDocument) -> PlacedRendition:
        key = document.path, document.digest, document.source, hash(document.text)
        with self._lock:
            if cached := self._cache.get(key):
                self._cache.move_to_end(key)
                return cached
        if len(document.text) > MAX_RENDERED_CHARS:
            raise StrongroomError(TOO_LONG)
        if document.packed:
            made = self._call("rendition.packed.unpacked_rendition", self._packed(document))
        else:
            made = self._call("rendition.make.make_rendition", *self._file_of(document))
        placed = place(made, document.blocks, document.text)
        with self._lock:
            self._cache[key] = placed
            if len(self._cache) > _CACHED:
                self._cache.popitem(last=False)
        return placed

    def page(
        self, document: StoredDocument, number: int, width: int, readable_scale: float = 0
    ) -> PageImage:
        """Draws a page, counted from 1, so many pixels wide.

        Blank margins are trimmed until there are `readable_scale` pixels to a point.
        """
        arguments = self._pdf(document), number, width, readable_scale
        image: PageImage = self._call("pdf.render.draw_page", *arguments)
        return image

    def page_text(self, document: StoredDocument, number: int) -> str:
        """A page's text as it is printed, with a soft hyphen where a word is broken."""
        return str(self._call("pdf.render.page_text", self._pdf(document), number))

    def require_unchanged(self, document: StoredDocument) -> None:
        if not document.packed:
            self._call("pdf.render.checked_bytes", *self._file_of(document)[:2])

    def link(self, document: StoredDocument, link: str) -> LinkTarget | None:
        """Where a link leads, or None if that is not in the library."""
        return follow_link(self._db, document.path, self._source(document)[1], link)

    def for_pack(self, document: StoredDocument) -> bytes:
        """What a pack must carry to show it, if anything: a PDF's file, or a rendition."""
        if document.packed:
            return self._packed(document) if self._has_original(document) else b""
        file, data = self._file_of(document), b""
        if document.type == "pdf":
            if (pdf := self._call("pdf.render.unprotected_bytes", *file[:2])) is None:
                raise ProtectedPdfError(f"{document.path} needs a password.")
            data = pdf
        elif self.has_rendition(document):
            if len(document.text) > MAX_RENDERED_CHARS:
                raise StrongroomError(TOO_LONG)
            data = self._call("rendition.packed.packed_rendition", *file)
        if len(data) > MAX_PACKED_BYTES:
            raise StrongroomError(f"It is larger than {MAX_PACKED_BYTES // MEGABYTE} MB.")
        return data

    def warm(self) -> None:
        """Starts the child, so that the first document need not wait for it."""
        _rendered_types()
        with suppress(StrongroomError):
            self._worker.call(_load_parsers, seconds=_SECONDS, memory_bytes=_MEMORY_BYTES)

    def close(self) -> None:
        self._worker.close()

    def _call(self, function: str, *arguments: object) -> Any:
        return self._worker.call(
            _in_child, function, arguments, seconds=_SECONDS, memory_bytes=_MEMORY_BYTES
        )

    def _source(self, document: StoredDocument) -> tuple[str, str, str]:
        query = "SELECT kind, path, checksum FROM sources WHERE name = ?"
        if not (rows := self._db.rows(query, (document.source,))):
            raise NotFoundError(f"{document.path} is no longer in the library.")
        kind, path, checksum = rows[0]
        return kind, path, checksum

    def _file_of(self, document: StoredDocument) -> tuple[Original, str, str]:
        """The document's file, its digest, and the folder that its pictures may come from."""
        kind, path, _ = self._source(document)
        folder = path if kind in ("folder", "help") else ""
        return self._original(document.path), document.digest, folder

    def _has_original(self, document: StoredDocument) -> bool:
        if document.is_published:
            return False
        return not document.packed or bool(self._from_pack("1", document))

    def _packed(self, document: StoredDocument) -> bytes:
        if not (data := self._from_pack("data", document)):
            raise NotFoundError("Its pack holds only its text.")
        return bytes(data)

    def _from_pack(self, column: str, document: StoredDocument) -> Any:
        query = f"SELECT {column} FROM packed_renditions WHERE pack = ? AND digest = ?"
        return self._db.value(query, (self._source(document)[2], document.digest))

    def _pdf(self, document: StoredDocument) -> Original:
        # A pack's paths are only names, and may be anyone's.
        if document.packed:
            return Original(document.path, data=self._packed(document))
        return self._original(document.path)


@cache
def _rendered_types() -> frozenset[str]:
    from strongroom_core.library.readers.formats.plain import CODE_EXTENSIONS

    types = {type_ for each in formats() if each.render for type_ in each.extensions}
    return frozenset({*types, *CODE_EXTENSIONS} - {"txt", "log"})


def _in_child(function: str, arguments: tuple[object, ...]) -> Any:
    """Imports by name, so that the parent never loads a parser."""
    module, _, name = function.rpartition(".")
    return getattr(import_module(f"{__package__}.readers.{module}"), name)(*arguments)


def _load_parsers() -> None:
    formats()
    for module in ("pdf.render", "rendition.make", "rendition.pages"):
        import_module(f"{__package__}.readers.{module}")
