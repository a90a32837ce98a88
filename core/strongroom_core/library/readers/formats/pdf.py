"""Recognises a PDF, which readers/pdf/read.py reads."""

from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import File, Format, Member


def _recognises(file: File) -> bool:
    # Some programs put a few bytes in front, but an archive or a text may also mention a PDF.
    start = file.head.find(b"%PDF-", 0, 1024)
    return start == 0 or (start > 0 and file.extension == "pdf" and not file.parts)


def _read(file: File) -> Document:
    from strongroom_core.library.readers.pdf.read import read_pdf

    return read_pdf(file.data, file.options.ocr, file.options.password)


def _members(file: File) -> list[Member]:
    from strongroom_core.library.readers.pdf.read import attachments

    return attachments(file.data, file.options.password)


FORMAT = Format(_read, ("pdf",), _recognises, members=_members, version=4)
