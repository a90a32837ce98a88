"""Web pages."""

import re

from strongroom_core.readers.document import Document
from strongroom_core.readers.file import File
from strongroom_core.readers.format import Format
from strongroom_core.readers.options import ReadOptions

_OPENING = re.compile(
    rb"(?:<\?xml[^>]*+>\s*+|<!--(?>.*?-->)\s*+)*+<(?:!doctype\s+html|html|head|body)[\s>]",
    re.DOTALL,
)
# `decode` finds the other declarations itself. Being told of UTF-8 saves a quarter of the time.
_DECLARED = re.compile(rb"<meta [^<>]*?charset=[\"']?(utf-8|iso-8859-(?!1\b)\d+)", re.IGNORECASE)


def _recognises(file: File) -> bool:
    # Business systems export a bare table and name it as a spreadsheet.
    is_export = file.extension == "xls" and b"<table" in file.opening[:200]
    return is_export or bool(_OPENING.match(file.opening))


def _read(file: File, options: ReadOptions) -> Document:
    from strongroom_core.readers.markup import read_html

    declared = _DECLARED.search(file.head)
    return read_html(file.text(declared[1].decode() if declared else None))


FORMAT = Format(_read, ("html", "htm", "xhtml"), _recognises, is_text=True)
