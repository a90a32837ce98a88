"""Unix manual pages, in the man or mdoc macros."""

import re

from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import File, Format

_TITLE = re.compile(rb"^\.(?:TH|Dd|Dt) ", re.MULTILINE)
_SECTION = re.compile(r"[1-9][a-z]{0,5}|man")


def _recognises(file: File) -> bool:
    is_roff = file.head.startswith((b".", b"'\\\""))
    return is_roff and bool(_TITLE.search(file.head) or _SECTION.fullmatch(file.extension))


def _read(file: File) -> Document:
    from strongroom_core.library.readers.roff import read_manual_page

    return read_manual_page(file.text())


FORMAT = Format(_read, (), _recognises, name="man")
