"""The Windows icon, drawn from the window's own."""

import struct
from pathlib import Path

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

_SIZES = (16, 24, 32, 48, 64, 256)


def write_icon(svg: Path, ico: Path) -> None:
    pictures = {size: _png(svg, size) for size in _SIZES}
    directory = struct.pack("<3H", 0, 1, len(pictures))
    offset = len(directory) + 16 * len(pictures)
    for size, picture in pictures.items():
        # A size is one byte, in which 256 is written as 0.
        directory += struct.pack(
            "<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(picture), offset
        )
        offset += len(picture)
    ico.write_bytes(directory + b"".join(pictures.values()))


def _png(svg: Path, size: int) -> bytes:
    image = QImage(size, size, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(svg)).render(painter)
    file = QBuffer()
    image.save(file, "PNG")  # type: ignore[call-overload]  # Its stub asks for bytes, in error.
    return bytes(file.data().data())
