"""Reads a PDF: its pages, properties, comments, form fields and attachments."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from typing import IO, Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from strongroom_core.base.documents.properties import Properties
from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.document import (
    NEEDS_PASSWORD,
    Block,
    Document,
    Problem,
    UnreadError,
)
from strongroom_core.library.readers.format import Member
from strongroom_core.library.readers.metadata import author_of, own_date
from strongroom_core.library.readers.ocr import Ocr
from strongroom_core.library.readers.pdf.characters import LINE_END_HYPHEN, printed_text
from strongroom_core.library.readers.pdf.figures import Figure, figures_on, with_figures
from strongroom_core.library.readers.pdf.hyphens import with_words_joined
from strongroom_core.library.readers.pdf.layout import Bookmark, lay_out
from strongroom_core.library.readers.pdf.lines import Ruler
from strongroom_core.library.readers.pdf.margins import Page
from strongroom_core.library.readers.pdf.scans import is_scan, read_scan
from strongroom_core.library.readers.titles import title_of

# D:20230215213507-05'00'. All after the year may be left out.
_DATE = re.compile(r"(?:D:)?(\d{4}(?:\d\d){0,5})(?:(Z|[-+]\d\d)'?(\d\d)?'?)?")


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
        document = Document("pdf", pages=len(pdf), properties=_properties(pdf))
        pages: dict[int, Page] = {}
        untyped: dict[int, list[Block]] = defaultdict(list)
        unread: dict[Problem, list[int]] = defaultdict(list)
        figures: dict[int, list[Figure]] = {}
        for number in range(1, len(pdf) + 1):
            try:
                with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as letters:
                    ruler = Ruler(page, letters, printed_text(letters))
                    pages[number] = Page(ruler.lines(), ruler.height)
                    for note in dict.fromkeys(_notes(page)):
                        untyped[number] += blocks.paragraphs(note, number)
                    typed = "\n".join(line.text for line in pages[number].lines)
                    if is_scan(page, letters, typed):
                        document.scans.append(number)
                        untyped[number] += blocks.paragraphs(read_scan(page, typed, ocr), number)
                    else:
                        figures[number] = figures_on(page, letters)
            except UnreadError as error:
                unread[error.problem].append(number)
            except pdfium.PdfiumError:
                unread[Problem("damaged", "It is corrupt there.")].append(number)
        layout = lay_out(pages, _outline(pdf))
        visible = layout.title.replace(f"{LINE_END_HYPHEN} ", "-").replace(LINE_END_HYPHEN, "-")
        document.title = title_of(pdf.get_metadata_value("Title"), visible)
        document.page_labels = _own_labels(_stated_labels(pdf)) or _own_labels(layout.labels)
    found = [block for n in pages for block in (*layout.blocks[n], *untyped[n])]
    document.blocks = with_figures(with_words_joined(found), figures)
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


def _properties(pdf: pdfium.PdfDocument) -> Properties:
    """A PDF is dated by its making: stamping or signing it later changes none of its words."""
    dates = (_moment(pdf.get_metadata_value(key)) for key in ("CreationDate", "ModDate"))
    return Properties(own_date(*dates), author_of(pdf.get_metadata_value("Author")))


def _moment(text: str) -> datetime | str:
    """A date in PDF's own form, or else the text as it is."""
    if found := _DATE.fullmatch(text.strip()):
        digits, hours, minutes = found.groups("")
        digits += "00000101000000"[len(digits) :]
        zone = hours if hours in ("", "Z") else f"{hours}:{minutes or '00'}"
        with suppress(ValueError):
            return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}{zone}")
    return text


def _stated_labels(pdf: pdfium.PdfDocument) -> dict[int, str]:
    return {n + 1: _string(raw.FPDF_GetPageLabel, pdf, n).strip() for n in range(len(pdf))}


def _own_labels(labels: dict[int, str]) -> dict[int, str]:
    """Those that are not the page's count."""
    return {page: label for page, label in labels.items() if label not in ("", str(page))}


def _outline(pdf: pdfium.PdfDocument) -> dict[int, list[Bookmark]]:
    pages: dict[int, list[Bookmark]] = defaultdict(list)
    for entry in pdf.get_toc():
        target = entry.get_dest()
        index = target.get_index() if target else None
        if index is not None and (title := blocks.one_line(entry.get_title())):
            pages[index + 1].append(Bookmark(title, entry.level + 1))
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
