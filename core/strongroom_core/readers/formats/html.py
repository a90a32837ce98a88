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
_DECLARES_UTF8 = re.compile(rb"<meta [^<>]*?charset=[\"']?utf-8", re.IGNORECASE)


def _recognises(file: File) -> bool:
    # Business systems export a bare table and name it as a spreadsheet.
    is_export = file.extension == "xls" and b"<table" in file.opening[:200]
    return is_export or bool(_OPENING.match(file.opening))


def _read(file: File, options: ReadOptions) -> Document:
    from strongroom_core.readers.markup import read_html

    # Most pages say so, and taking their word saves a quarter of the time that they cost.
    return read_html(file.text("utf-8" if _DECLARES_UTF8.search(file.head) else None))


FORMAT = Format(_read, ("html", "htm", "xhtml"), _recognises, is_text=True)
