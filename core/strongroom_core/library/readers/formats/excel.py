"""Excel workbooks: XLSX, XLSB and XLS. Each sheet is a heading and a table."""

from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import File, Format
from strongroom_core.library.readers.office.embedded import (
    embedded_files,
)
from strongroom_core.library.readers.office.extras import with_extras
from strongroom_core.library.readers.office.package import is_package
from strongroom_core.library.readers.office.summary import office_summary


def _recognises(file: File) -> bool:
    return bool({"Workbook", "WORKBOOK", "Book"} & file.parts) or is_package(file, "xl/")


def _read(file: File) -> Document:
    from strongroom_core.library.readers.office import xls, xlsb, xlsx

    if not is_package(file, "xl/"):
        kind, sheets = "xls", xls.read_sheets(file)
    elif "xl/workbook.bin" in file.parts:
        kind, sheets = "xlsb", list(xlsb.read_sheets(file))
    else:
        kind, sheets = "xlsx", xlsx.read_sheets(file)
    found = [block for sheet in sheets for block in sheet.to_blocks()]
    margins = dict.fromkeys(block for sheet in sheets for block in sheet.margins)
    _, properties, keywords = office_summary(file)
    document = Document(kind, blocks=[*found, *margins], properties=properties)
    return with_extras(document, file, keywords)


FORMAT = Format(
    _read, ("xlsx", "xls", "xlsm", "xlsb"), _recognises, members=embedded_files, version=3
)
