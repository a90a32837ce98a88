"""Reads a PDF: its pages as paragraphs and headings, its comments, form fields and attachments."""

import ctypes
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import IO, Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.document import (
    NEEDS_PASSWORD,
    SOFT_HYPHEN,
    Block,
    Document,
    Problem,
    UnreadError,
)
from strongroom_core.library.readers.format import Member
from strongroom_core.library.readers.ocr import Ocr
from strongroom_core.library.readers.pdf.figures import Figure, figures_on, with_figures
from strongroom_core.library.readers.pdf.scans import is_scan, read_scan

# Programs fill the title in with the name of the file that they printed.
_NOT_A_TITLE = re.compile(
    r"^Microsoft \w+ - |^\(?(untitled|anonymous)|^(PowerPoint )?Presentation\d*$|\w\.[a-z]{3,5}$",
    re.I,
)
# PDFium also puts one of these where it took a hyphen from the end of a line.
_CONTROL = re.compile("[\ufffe\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
# Ligatures, and the shapes that Arabic letters take within a word.
_PRINTERS_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf]+")
# Chinese and Japanese are broken into lines anywhere, even within a word.
_WIDE = "[\u3001-\u9fff\uff01-\uff5e]"
UNSPACED_BREAK = re.compile(f"(?<={_WIDE}) ?\r?\n(?={_WIDE})")
_ALEF_LAM = re.compile("[\u0622\u0623\u0625\u0627]\u0644")
_SENTENCE_END = tuple(".!?:。！？")
_NUMBERING = re.compile(r"(?:chapter|appendix|part|section)?(?:\d*|[a-z]\d*|[ivx]+)")


class _Bookmark(NamedTuple):
    title: str
    level: int


def open_pdf(source: bytes | IO[bytes]) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(source)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadError(*NEEDS_PASSWORD) from error
        raise UnreadError("damaged", "The PDF is cut off or corrupt.") from error


def read_pdf(data: bytes, ocr: Ocr | None) -> Document:
    with closing(open_pdf(data)) as pdf:
        pdf.init_forms()
        title = blocks.one_line(pdf.get_metadata_value("Title"))
        document = Document("pdf", "" if _NOT_A_TITLE.search(title) else title, pages=len(pdf))
        outline = _outline(pdf)
        unread: dict[Problem, list[int]] = defaultdict(list)
        figures: dict[int, list[Figure]] = {}
        for number in range(1, len(pdf) + 1):
            try:
                with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as letters:
                    text = _page_text(letters)
                    for block in _page(page, text, number, outline[number], ocr, document.scans):
                        document.blocks.append(block)
                    if document.scans[-1:] != [number]:
                        figures[number] = figures_on(page, letters)
            except UnreadError as error:
                unread[error.problem].append(number)
            except pdfium.PdfiumError:
                unread[Problem("damaged", "It is corrupt there.")].append(number)
    document.blocks = with_figures(document.blocks, figures)
    if unread:
        reason = next(iter(unread)).reason
        details = (f"{_page_list(pages)}: {why.detail}" for why, pages in unread.items())
        document.problem = Problem(reason, " ".join(details))
    elif b" obj" in data.rpartition(b"%%EOF")[2]:
        document.problem = Problem("damaged", "The PDF is cut off, so pages may be incomplete.")
    return document


def attachments(data: bytes) -> list[Member]:
    with closing(open_pdf(data)) as pdf:
        files = [_member(pdf.get_attachment(index)) for index in range(pdf.count_attachments())]
        # Opening every page again is slow, and few PDFs hold any file.
        if b"/EmbeddedFile" in data:
            files += _files_in_comments(pdf)
        return files


def _page(
    page: pdfium.PdfPage,
    text: str,
    number: int,
    bookmarks: list[_Bookmark],
    ocr: Ocr | None,
    scans: list[int],
) -> Iterator[Block]:
    """Yields the page's blocks, and adds its number to `scans` if it is one.

    What is typed comes first, so a failed scan loses nothing else.
    """
    typed = _page_blocks(text, number, bookmarks)
    yield from typed
    for note in dict.fromkeys(_notes(page)):
        yield from blocks.paragraphs(note, number)
    if is_scan(page, text):
        scans.append(number)
        if not ocr:
            raise UnreadError("needs-ocr", "Scanned, with no text.")
        yield from blocks.paragraphs(read_scan(page, text, ocr), number)


def _outline(pdf: pdfium.PdfDocument) -> dict[int, list[_Bookmark]]:
    pages: dict[int, list[_Bookmark]] = defaultdict(list)
    for entry in pdf.get_toc():
        target = entry.get_dest()
        index = target.get_index() if target else None
        if index is not None and (title := blocks.one_line(entry.get_title())):
            pages[index + 1].append(_Bookmark(title, entry.level + 1))
    return pages


def _page_list(pages: list[int]) -> str:
    """Such as "Pages 2-5, 9"."""
    runs: list[list[int]] = []
    for page in pages:
        if runs and runs[-1][-1] == page - 1:
            runs[-1][1:] = [page]
        else:
            runs.append([page])
    listed = ", ".join("-".join(map(str, run)) for run in runs)
    return f"Pages {listed}" if len(pages) > 1 else f"Page {listed}"


def printed_text(letters: pdfium.PdfTextPage) -> str:
    """The page's characters, each at the index that PDFium knows it by.

    A control character becomes a space, and a hyphen at the end of a line a soft hyphen.
    """
    text, count = letters.get_text_range(), letters.count_chars()
    if len(text) != count:  # That quick way drops some controls, and joins surrogate pairs.
        codes = (raw.FPDFText_GetUnicode(letters, index) for index in range(count))
        text = "".join(chr(min(code, sys.maxunicode)) for code in codes)
    return _CONTROL.sub(
        lambda match: SOFT_HYPHEN if raw.FPDFText_IsHyphen(letters, match.start()) else " ", text
    )


def without_printers_forms(text: str) -> str:
    return _PRINTERS_FORMS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def _page_text(letters: pdfium.PdfTextPage) -> str:
    text = _ALEF_LAM.sub(partial(_in_order, letters), printed_text(letters))
    paired = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    return without_printers_forms(paired.replace("\r", "").replace(SOFT_HYPHEN, ""))


def _in_order(letters: pdfium.PdfTextPage, pair: re.Match[str]) -> str:
    """Puts back in order two Arabic letters that share a glyph, which PDFium reverses."""
    is_one_glyph = letters.get_charbox(pair.start()) == letters.get_charbox(pair.start() + 1)
    return pair[0][::-1] if is_one_glyph else pair[0]


def _page_blocks(text: str, page: int, bookmarks: list[_Bookmark]) -> list[Block]:
    """A page's blocks. A bookmark is a heading where it is printed, or else after the last one."""
    lines = [line.strip() for line in text.split("\n")]
    keys = [_key(line) for line in lines] if bookmarks else []
    found: list[Block] = []
    done = 0
    for title, level in bookmarks:
        start, end = _printed_at(_key(title), keys, done)
        found += _paragraphs(lines[done:start], page)
        found += blocks.heading(" ".join(lines[start:end]) or title, level, page)
        done = end
    return found + _paragraphs(lines[done:], page)


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _printed_at(title: str, keys: list[str], first: int) -> tuple[int, int]:
    """The one to three lines that hold the title, with at most a number in front."""
    for start in range(first, len(keys)):
        for end in range(start + 1, start + 4):
            printed = "".join(keys[start:end])
            is_whole = title and keys[start] and printed.endswith(title)
            if is_whole and _NUMBERING.fullmatch(printed.removesuffix(title)):
                return start, end
    return first, first


def _paragraphs(lines: list[str], page: int) -> list[Block]:
    """Joins lines into paragraphs, each ending with a sentence that stops before the margin."""
    widths = sorted(map(len, lines))
    full = 0.85 * widths[len(widths) * 3 // 4] if widths else 0
    ended = (f"{ln}\n" if ln.endswith(_SENTENCE_END) and len(ln) < full else ln for ln in lines)
    return blocks.paragraphs(UNSPACED_BREAK.sub("", "\n".join(ended)), page)


def _notes(page: pdfium.PdfPage) -> Iterator[str]:
    """Comments, and what was typed into a form."""
    for kind, annotation in _annotations(page):
        if kind == raw.FPDF_ANNOT_WIDGET:
            yield _field(page.pdf.formenv, annotation)
        elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            yield _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")


def _files_in_comments(pdf: pdfium.PdfDocument) -> Iterator[Member]:
    for index in range(len(pdf)):
        # The document's own problem already names a page that does not open.
        with suppress(pdfium.PdfiumError), closing(pdf[index]) as page:
            for kind, annotation in _annotations(page):
                if kind == raw.FPDF_ANNOT_FILEATTACHMENT:
                    handle = raw.FPDFAnnot_GetFileAttachment(annotation)
                    yield _member(pdfium.PdfAttachment(handle, pdf))


def _member(attachment: pdfium.PdfAttachment) -> Member:
    data = b""
    with suppress(pdfium.PdfiumError):  # Raised for an empty file.
        data = bytes(attachment.get_data())
    return Member.of(attachment.get_name(), data)


def _annotations(page: pdfium.PdfPage) -> Iterator[tuple[int, object]]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        yield raw.FPDFAnnot_GetSubtype(annotation), annotation
        raw.FPDFPage_CloseAnnot(annotation)


def _field(form: object, widget: object) -> str:
    """A form field as text. One that is shown in several places keeps its value in the form."""

    def entry(key: bytes, from_form: Callable[..., int]) -> str:
        own = _string(raw.FPDFAnnot_GetStringValue, widget, key)
        return own or _string(from_form, form, widget)

    value = entry(b"V", raw.FPDFAnnot_GetFormFieldValue)
    label = entry(b"TU", raw.FPDFAnnot_GetFormFieldAlternateName)
    label = label or entry(b"T", raw.FPDFAnnot_GetFormFieldName)
    if value in ("", "Off"):
        return ""
    return f"{label}: {value}" if label else value


def _string(function: Callable[..., int], *arguments: Any) -> str:
    size = function(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    function(*arguments, buffer, size)
    return decode(bytes(buffer)[:-2], "utf-16-le").replace("\r\n", "\n").replace("\r", "\n")
