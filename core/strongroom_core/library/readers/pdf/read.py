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
from strongroom_core.library.readers import blocks, extras
from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.document import (
    CANNOT_UNLOCK,
    NEEDS_PASSWORD,
    WRONG_PASSWORD,
    Block,
    Document,
    Problem,
    UnreadError,
)
from strongroom_core.library.readers.format import Member
from strongroom_core.library.readers.hyphens import LINE_END_HYPHEN, with_words_joined
from strongroom_core.library.readers.metadata import author_of, own_date
from strongroom_core.library.readers.ocr import Ocr
from strongroom_core.library.readers.pdf.characters import printed_text
from strongroom_core.library.readers.pdf.figures import (
    PdfFigure,
    figures_on,
    with_figures,
    without_decoration,
)
from strongroom_core.library.readers.pdf.garbage import (
    has_broken_words,
    is_garbage,
    with_words_from,
)
from strongroom_core.library.readers.pdf.layout import Bookmark, lay_out
from strongroom_core.library.readers.pdf.lines import Ruler
from strongroom_core.library.readers.pdf.margins import TypedPage
from strongroom_core.library.readers.pdf.scans import is_scan, read_scan
from strongroom_core.library.readers.pdf.words import with_ligatures_whole
from strongroom_core.library.readers.pdf.xfa import form_blocks
from strongroom_core.library.readers.titles import title_of

# D:20230215213507-05'00'. All after the year may be left out.
_DATE = re.compile(r"(?:D:)?(\d{4}(?:\d\d){0,5})(?:(Z|[-+]\d\d)'?(\d\d)?'?)?")


def open_pdf(source: bytes | IO[bytes], password: str = "") -> pdfium.PdfDocument:
    """The password is that of the whole file on disk, and may not be this member's."""
    for tried in dict.fromkeys(["", password]):
        try:
            return pdfium.PdfDocument(source, password=tried or None)
        except pdfium.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_SECURITY:
                raise UnreadError(*CANNOT_UNLOCK) from error
            if error.err_code != raw.FPDF_ERR_PASSWORD:
                raise UnreadError("damaged", "The PDF is cut off or corrupt.") from error
    raise UnreadError(*(WRONG_PASSWORD if password else NEEDS_PASSWORD))


class _Pages:
    """What the pages hold, by their numbers."""

    def __init__(self, pdf: pdfium.PdfDocument, ocr: Ocr | None) -> None:
        self._pdf, self._ocr = pdf, ocr
        self.typed: dict[int, TypedPage] = {}
        self.untyped: dict[int, list[Block]] = defaultdict(list)
        self.unread: dict[Problem, list[int]] = defaultdict(list)
        self.figures: dict[int, list[PdfFigure]] = {}
        self.scans: list[int] = []
        for number in range(1, len(pdf) + 1):
            try:
                with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as letters:
                    self._read(number, page, letters)
            except UnreadError as error:
                self.unread[error.problem].append(number)
            except pdfium.PdfiumError:
                self.unread[Problem("damaged", "It is corrupt there.")].append(number)
        self.figures = without_decoration(self.figures)

    def read_pictures(self) -> bool:
        """Adds the words in the pictures beside typed text. False if some have to wait."""
        for number, figures in self.figures.items():
            for box in filter(None, (each.picture for each in figures)):
                try:
                    with closing(self._pdf[number - 1]) as page:
                        seen = read_scan(page, self._text(number), self._ocr, box)
                except UnreadError:
                    return False
                self.untyped[number] += extras.picture_text(seen, number)
        return True

    def _read(self, number: int, page: pdfium.PdfPage, letters: pdfium.PdfTextPage) -> None:
        ruler = Ruler(page, letters, printed_text(letters))
        self.typed[number] = TypedPage(ruler.lines(), ruler.height)
        typed, untyped = self._text(number), self.untyped[number]
        for note in dict.fromkeys(_notes(page)):
            untyped += blocks.paragraphs(note, number)
        untyped += extras.links(_addresses(page), typed, number)
        if is_scan(page, letters, typed):
            self.scans.append(number)
            untyped += blocks.paragraphs(read_scan(page, typed, self._ocr), number)
        elif is_garbage(typed):
            seen = self._seen(number, page)
            # A list of codes also reads like no language, but OCR sees the same codes.
            if 4 * len(set(seen.split()) & set(typed.split())) < len(set(typed.split())):
                self.typed[number].lines.clear()
                untyped[:0] = blocks.paragraphs(seen, number)
        else:
            self.figures[number] = figures_on(page, letters)
            if has_broken_words(typed):
                seen = self._seen(number, page)
                for line in self.typed[number].lines:
                    line.text = with_words_from(seen, line.text)

    def _seen(self, number: int, page: pdfium.PdfPage) -> str:
        if not self._ocr:
            raise UnreadError("needs-ocr", "Its text is not what the page shows.")
        return read_scan(page, "", self._ocr)

    def _text(self, number: int) -> str:
        return "\n".join(line.text for line in self.typed[number].lines)


def read_pdf(data: bytes, ocr: Ocr | None, password: str = "") -> Document:
    with closing(open_pdf(data, password)) as pdf:
        pdf.init_forms()
        pages = _Pages(pdf, ocr)
        document = Document("pdf", pages=len(pdf), properties=_properties(pdf), scans=pages.scans)
        document.has_unread_pictures = not pages.read_pictures()
        # A form with fields on its pages is drawn there too, and has been read.
        if len(pdf) == 1 and not any(_notes(pdf[0])) and (form := form_blocks(pdf)):
            pages.typed[1], pages.untyped[1] = TypedPage([], 1), form
        layout = lay_out(pages.typed, _outline(pdf))
        visible = layout.title.replace(f"{LINE_END_HYPHEN} ", "-").replace(LINE_END_HYPHEN, "-")
        document.title = title_of(pdf.get_metadata_value("Title"), visible)
        document.page_labels = _own_labels(_stated_labels(pdf)) or _own_labels(layout.labels)
        keywords = extras.keywords(pdf.get_metadata_value("Keywords"), page=len(pdf))
    found = [block for n in pages.typed for block in (*layout.blocks[n], *pages.untyped[n])]
    document.blocks = with_figures(with_words_joined(with_ligatures_whole(found)), pages.figures)
    document.blocks += keywords if document.blocks else []
    if pages.unread:
        reason = next(iter(pages.unread)).reason
        details = (f"{_page_list(where)}: {why.detail}" for why, where in pages.unread.items())
        document.problem = Problem(reason, " ".join(details))
    elif b" obj" in data.rpartition(b"%%EOF")[2]:
        document.problem = Problem("damaged", "The PDF is cut off, so pages may be incomplete.")
    return document


def attachments(data: bytes, password: str) -> list[Member]:
    with closing(open_pdf(data, password)) as pdf:
        files = [_member(pdf.get_attachment(index)) for index in range(pdf.count_attachments())]
        # Opening every page again is slow, and few PDFs hold any file.
        if b"/EmbeddedFile" in data:
            files += _files_in_comments(pdf)
        return files


def _properties(pdf: pdfium.PdfDocument) -> Properties:
    """Its author and date of creation: stamping or signing it later changes none of its words."""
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
        if index is not None and (title := blocks.plain_line(entry.get_title())):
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


def _addresses(page: pdfium.PdfPage) -> Iterator[str]:
    for kind, annotation in _annotations(page):
        if kind == raw.FPDF_ANNOT_LINK:
            action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
            if action and (size := raw.FPDFAction_GetURIPath(page.pdf, action, None, 0)):
                buffer = ctypes.create_string_buffer(size)
                raw.FPDFAction_GetURIPath(page.pdf, action, buffer, size)
                yield buffer.value.decode(errors="replace")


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
