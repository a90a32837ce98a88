"""The kinds of file that people tell apart, each with its types and its icon."""

from typing import NamedTuple


class FileKind(NamedTuple):
    name: str
    icon: str
    types: tuple[str, ...]


FILE_KINDS = (
    FileKind("PDF", "pdf", ("pdf",)),
    FileKind("Word and text", "document", ("doc", "docx", "odt", "rtf", "txt", "md", "rst")),
    FileKind("Spreadsheets", "table", ("xls", "xlsx", "xlsb", "ods", "csv", "tsv")),
    FileKind("Presentations", "slides", ("ppt", "pptx", "odp")),
    FileKind("Email", "mail", ("eml", "msg")),
    FileKind("Web pages", "web", ("html", "mhtml")),
    FileKind("Images", "image", ("png", "jpg", "tiff", "bmp", "gif", "webp")),
    FileKind("Notes", "note", ("note",)),
    FileKind("Highlights", "highlight", ("highlight",)),
)


def type_icon(file_type: str) -> str:
    return next((kind.icon for kind in FILE_KINDS if file_type in kind.types), "document")
