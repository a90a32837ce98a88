"""Excel workbooks: XLSX, XLSB and XLS. Each sheet is a heading and a table."""

from strongroom_core.readers.document import Document
from strongroom_core.readers.file import File
from strongroom_core.readers.format import Format
from strongroom_core.readers.office.embedded import embedded_files
from strongroom_core.readers.office.package import is_package
from strongroom_core.readers.options import ReadOptions


def _recognises(file: File) -> bool:
    return bool({"Workbook", "WORKBOOK", "Book"} & file.parts) or is_package(file, "xl/")


def _read(file: File, options: ReadOptions) -> Document:
    from strongroom_core.readers.office.excel import read_workbook

    packaged = "xlsb" if "xl/workbook.bin" in file.parts else "xlsx"
    kind = packaged if is_package(file, "xl/") else "xls"
    return Document(kind, blocks=read_workbook(file, kind))


FORMAT = Format(_read, ("xlsx", "xls", "xlsm", "xlsb"), _recognises, members=embedded_files)
