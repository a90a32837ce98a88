"""CSV and TSV."""

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.delimited import split_rows
from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import File, Format
from strongroom_core.library.readers.rendered import Rendition


def _recognises(file: File) -> bool:
    # Business systems export separated text and name it as a spreadsheet.
    is_plain = file.extension == "xls" and file.opening[:1] not in (b"", b"<")
    return is_plain and file.is_text and not file.parts


def _read(file: File) -> Document:
    kind = "tsv" if file.extension in ("tsv", "tab") else "csv"
    return Document(kind, blocks=blocks.table(split_rows(file.lines)))


def _render(file: File) -> Rendition:
    from strongroom_core.library.readers.rendition.sheets import render_sheets

    rows = (dict(enumerate(row)) for row in split_rows(file.lines))
    return render_sheets([("", enumerate(rows))])


FORMAT = Format(_read, ("csv", "tsv", "tab"), _recognises, is_text=True, version=2, render=_render)
