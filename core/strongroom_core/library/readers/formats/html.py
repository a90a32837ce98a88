"""Web pages."""

import re

from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import TREE_BYTES, File, Format
from strongroom_core.library.readers.rendered import Rendition

_OPENING = re.compile(
    rb"(?:<\?xml[^>]*+>\s*+|<!--(?>.*?-->)\s*+)*+<(?:!doctype\s+html|html|head|body)[\s>]",
    re.DOTALL,
)
_SERVER_CODE = re.compile(rb"<\?php|<%[@=]")


def _recognises(file: File) -> bool:
    # Business systems export a bare table and name it as a spreadsheet.
    is_export = file.extension == "xls" and b"<table" in file.opening[:200]
    return is_export or bool(_OPENING.match(file.opening) and not _SERVER_CODE.search(file.opening))


def _read(file: File) -> Document:
    from strongroom_core.library.readers.html import read_html

    return read_html(file.text(is_markup=True), marks_figures=True, symbols=file.member.symbols)


def _render(file: File) -> Rendition:
    from strongroom_core.library.readers.rendition.pages import render_html

    return render_html(file.text(is_markup=True))


FORMAT = Format(
    _read,
    ("html", "htm", "xhtml"),
    _recognises,
    is_text=True,
    largest=TREE_BYTES,
    version=3,
    render=_render,
)
