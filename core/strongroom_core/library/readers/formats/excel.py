"""Excel workbooks: XLSX, XLSB and XLS. Each sheet is a heading and a table."""

from typing import TYPE_CHECKING

from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import File, Format
from strongroom_core.library.readers.office.embedded import embedded_files
from strongroom_core.library.readers.office.extras import with_extras
from strongroom_core.library.readers.office.package import is_package
from strongroom_core.library.readers.office.pictures import PictureTexts, drawn_on
from strongroom_core.library.readers.office.summary import office_summary
from strongroom_core.library.readers.rendered import Rendition

if TYPE_CHECKING:
    from strongroom_core.library.readers.office.worksheet import Worksheet


def _recognises(file: File) -> bool:
    return bool({"Workbook", "WORKBOOK", "Book"} & file.parts) or is_package(file, "xl/")


def _sheets(file: File) -> "tuple[str, list[Worksheet]]":
    from strongroom_core.library.readers.office import xls, xlsb, xlsx

    if not is_package(file, "xl/"):
        return "xls", xls.read_sheets(file)
    if "xl/workbook.bin" in file.parts:
        return "xlsb", list(xlsb.read_sheets(file))
    return "xlsx", xlsx.read_sheets(file)


def _read(file: File) -> Document:
    kind, sheets = _sheets(file)
    pictures = PictureTexts(file)
    seen = pictures.at(drawn_on(file, sheet.part) if pictures else () for sheet in sheets)
    found = [
        b for sheet, texts in zip(sheets, seen, strict=True) for b in sheet.to_blocks() + texts
    ]
    margins = dict.fromkeys(block for sheet in sheets for block in sheet.margins)
    _, properties, keywords = office_summary(file)
    document = Document(kind, blocks=[*found, *margins], properties=properties)
    return with_extras(pictures.finish(document, is_divided=True), file, keywords)


def _render(file: File) -> Rendition:
    from strongroom_core.library.readers.rendition.sheets import render_sheets

    return render_sheets((each.name, each.filled_rows()) for each in _sheets(file)[1])


FORMAT = Format(
    _read,
    ("xlsx", "xls", "xlsm", "xlsb"),
    _recognises,
    members=embedded_files,
    version=3,
    render=_render,
)
