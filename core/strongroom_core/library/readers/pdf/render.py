"""Draws a page, and finds where a passage and the search terms are printed on it."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium
from pypdfium2 import raw

from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.library.readers.document import SOFT_HYPHEN, PageBox, PageImage, UnreadError
from strongroom_core.library.readers.hyphens import LINE_END_HYPHEN
from strongroom_core.library.readers.originals import Original, open_original
from strongroom_core.library.readers.pdf.characters import (
    UNSPACED_BREAK,
    printed_text,
    without_printers_forms,
)
from strongroom_core.library.readers.pdf.read import open_pdf

_MAX_PIXELS = 30e6
# Enough letters that a part of a passage is unlikely to be elsewhere on the page by chance.
_MATCH_LETTERS = 24


def draw_page(
    original: Original, number: int, scale: float, highlight: str, terms: tuple[str, ...]
) -> PageImage:
    with _opened(original) as pdf:
        if not 1 <= number <= len(pdf):
            raise NotFoundError(f"{original.path} has no page {number}. It may have changed.")
        pdf.init_forms()
        return _draw(pdf[number - 1], scale, highlight, terms)


def locate(
    original: Original, number: int, size: tuple[int, int], pattern: re.Pattern[str]
) -> list[list[PageBox]]:
    with _opened(original) as pdf:
        page = pdf[number - 1]
        letters, picture = page.get_textpage(), pdfium.PdfPosConv(page, (0, 0, *size, 0))
        text, indexes = _as_stored(letters)
        return [
            list(_boxes(letters, picture, indexes[match.start()], indexes[match.end() - 1]))
            for match in pattern.finditer(text)
        ]


@contextmanager
def _opened(original: Original) -> Iterator[pdfium.PdfDocument]:
    """Opens the file for one call only: on Windows an open file cannot be replaced."""
    try:
        with open_original(original) as file, closing(open_pdf(file, original.password)) as pdf:
            yield pdf
    except UnreadError as error:
        raise StrongroomError(f"{original.path} cannot be shown. {error.problem.detail}") from error


def _draw(page: pdfium.PdfPage, scale: float, highlight: str, terms: tuple[str, ...]) -> PageImage:
    width, height = page.get_size()
    scale = min(scale, (_MAX_PIXELS / (width * height)) ** 0.5)
    bitmap = page.render(scale=scale, rev_byteorder=True, force_bitmap_format=raw.FPDFBitmap_BGR)
    letters = _Letters(page, bitmap)
    return PageImage(
        bitmap.width,
        bitmap.height,
        bitmap.stride,
        bytes(bitmap.buffer),
        [box for span in letters.passage(highlight) for box in letters.boxes(*span)],
        [box for term in terms for span in letters.words(term) for box in letters.boxes(*span)],
    )


def _plain(text: str) -> str:
    """Letters and digits alone: spacing, hyphens and ligatures differ in the stored text."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


class _Letters:
    def __init__(self, page: pdfium.PdfPage, bitmap: pdfium.PdfBitmap) -> None:
        self._page = page.get_textpage()
        self._picture = bitmap.get_posconv(page)
        self._printed = printed_text(self._page)
        plain = [_plain(character) for character in self._printed]
        self._text = "".join(plain)
        self._index = [index for index, letters in enumerate(plain) for _ in letters]

    def passage(self, text: str) -> list[tuple[int, int]]:
        """The spans of a passage: several if it is not there whole, as across two pages."""
        wanted = _plain(text)
        if wanted and (start := self._text.find(wanted)) >= 0:
            return [(start, start + len(wanted))]
        spans: list[tuple[int, int]] = []
        done = 0
        while done + _MATCH_LETTERS <= len(wanted):
            start = self._text.find(
                wanted[done : done + _MATCH_LETTERS], spans[-1][1] if spans else 0
            )
            length = 1
            if start >= 0 and self._begins_word(start):
                pairs = enumerate(zip(wanted[done:] + "<", self._text[start:] + ">", strict=False))
                length = next(count for count, (ours, theirs) in pairs if ours != theirs)
                spans.append((start, start + length))
            done += length
        return spans

    def words(self, term: str) -> Iterator[tuple[int, int]]:
        for match in re.finditer(re.escape(_plain(term)) or "(?!)", self._text):
            if self._begins_word(match.start()):
                yield match.span()

    def _begins_word(self, position: int) -> bool:
        index = self._index[position]
        before = self._printed[index - 1] if index else " "
        # Chinese and Japanese put no space before a word.
        return not before.isalnum() or unicodedata.east_asian_width(before) == "W"

    def boxes(self, start: int, end: int) -> Iterator[PageBox]:
        return _boxes(self._page, self._picture, self._index[start], self._index[end - 1])


def _as_stored(letters: pdfium.PdfTextPage) -> tuple[str, list[int]]:
    """The page's text, and for each of its characters the number that PDFium knows it by."""
    printed = printed_text(letters).replace(LINE_END_HYPHEN, SOFT_HYPHEN)
    stored = list(map(without_printers_forms, printed))
    for match in UNSPACED_BREAK.finditer(printed):
        stored[match.start() : match.end()] = [""] * len(match[0])
    return "".join(stored), [index for index, each in enumerate(stored) for _ in each]


def _boxes(
    letters: pdfium.PdfTextPage, picture: pdfium.PdfPosConv, first: int, last: int
) -> Iterator[PageBox]:
    for number in range(letters.count_rects(first, last - first + 1)):
        left, bottom, right, top = letters.get_rect(number)
        (x1, y1), (x2, y2) = picture.to_bitmap(left, top), picture.to_bitmap(right, bottom)
        yield min(x1, x2), min(y1, y2), abs(x2 - x1), abs(y2 - y1)
