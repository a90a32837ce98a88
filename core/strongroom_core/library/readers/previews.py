"""Draws PDF pages for the reader or a model, and finds text on them, in child processes."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from strongroom_core.base.concurrency.worker import Worker
from strongroom_core.library.readers.document import SOFT_HYPHEN, PageBox, PageImage
from strongroom_core.library.readers.originals import Original

_SECONDS = 30
_MEMORY_BYTES = 3 * 10**9
# Signs that look alike in print, of which a keyboard has only the first.
_HYPHENS = "-‐‑‒–−"
_LOOKALIKES = ("'‘’", '"“”', _HYPHENS)
_SIGNS = {sign: f"[{group}]" for group in _LOOKALIKES for sign in group}


class _PdfiumProcess:
    """A child process for PDFium, which a bad file can hang or crash."""

    def __init__(self, original: Callable[[str], Original] = Original) -> None:
        self._original = original
        self._worker = Worker()

    def close(self) -> None:
        self._worker.close()


class Previews(_PdfiumProcess):
    def page(
        self, path: str, page: int, scale: float, highlight: str, terms: Sequence[str] = ()
    ) -> PageImage:
        """Draws a page. `page` counts from 1, and a `scale` of 1 is 72 pixels to the inch.

        `boxes` cover as much of `highlight` as is on this page, and `term_boxes` each word that
        begins with one of `terms`. Blocks; raises StrongroomError if the page cannot be drawn.
        """
        arguments = (self._original(path), page, scale, highlight, tuple(terms))
        return self._worker.call(_draw, *arguments, seconds=_SECONDS, memory_bytes=_MEMORY_BYTES)

    def picture(self, path: str, digest: str, page: int) -> tuple[str, bytes]:
        """The media type and bytes of a PDF's page or a picture file, for a model to look at.

        Blocks; raises StrongroomError if the file is out of reach, or no longer has that digest.
        """
        arguments = (self._original(path), digest, page)
        return self._worker.call(_picture, *arguments, seconds=_SECONDS, memory_bytes=_MEMORY_BYTES)


class PageFinder(_PdfiumProcess):
    def find(self, path: str, page: int, size: tuple[int, int], typed: str) -> list[list[PageBox]]:
        """Finds typed text in reading order, with a box for each line, on a picture of `size`."""
        arguments = (self._original(path), page, size, typed)
        return self._worker.call(_find, *arguments, seconds=_SECONDS, memory_bytes=_MEMORY_BYTES)


def _draw(
    original: Original, page: int, scale: float, highlight: str, terms: tuple[str, ...]
) -> PageImage:
    from strongroom_core.library.readers.pdf.render import draw_page

    return draw_page(original, page, scale, highlight, terms)


def _picture(original: Original, digest: str, page: int) -> tuple[str, bytes]:
    from strongroom_core.library.readers.pictures import picture_of

    return picture_of(original, digest, page)


def _find(original: Original, page: int, size: tuple[int, int], typed: str) -> list[list[PageBox]]:
    from strongroom_core.library.readers.pdf.render import locate

    return locate(original, page, size, literal_pattern(typed))


def literal_pattern(typed: str, *, unhyphenated: bool = False) -> re.Pattern[str]:
    """Matches `typed` anywhere, even inside a word, whatever its case, spacing and line breaks.

    With `unhyphenated`, a hyphen inside a word may be missing.
    """
    inner_hyphen = f"[{_HYPHENS}{SOFT_HYPHEN}]" + ("?" if unhyphenated else "")

    def spelt(word: str) -> str:
        return f"{SOFT_HYPHEN}?".join(
            inner_hyphen if each in _HYPHENS and _is_inside(word, at) else _spellings(each)
            for at, each in enumerate(word)
        )

    words = unicodedata.normalize("NFC", typed).split()
    return re.compile(r"\s+".join(map(spelt, words)) or "(?!)", re.IGNORECASE)


def _is_inside(word: str, at: int) -> bool:
    return word[:at][-1:].isalnum() and word[at + 1 :][:1].isalnum()


def _spellings(character: str) -> str:
    """A pattern for one character, which may be stored as a letter and its accent."""
    apart = unicodedata.normalize("NFD", character)
    if apart != character:
        return f"(?:{re.escape(character)}|{re.escape(apart)})"
    return _SIGNS.get(character) or re.escape(character)
