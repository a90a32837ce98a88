"""The pictures of a rendition. They are only ever read from its own bytes, on a worker thread."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from PySide6.QtCore import QBuffer, QByteArray, QSize, Qt
from PySide6.QtGui import QImage, QImageIOHandler, QImageReader, QPainter

from strongroom_core.library import Picture, picture_kind

_FORMATS = {"jpg": b"jpeg", "pnm": b"ppm", "": b"svg"}
_TURNED = QImageIOHandler.Transformation.TransformationRotate90
# In pixels. Qt itself refuses a picture that unpacks to more than 256 MB.
_TALLEST = 8000


class Pictures:
    """Measures and decodes a rendition's pictures, by their index."""

    def __init__(self, pictures: Sequence[Picture] = ()) -> None:
        self._pictures = pictures
        self._sizes = [self._own_size(picture) for picture in pictures]

    def description(self, index: int) -> str:
        return self._pictures[index].description if 0 <= index < len(self._pictures) else ""

    def size(self, index: int, room: float, zoom: float) -> QSize | None:
        """How large it is shown. None for one that the source does not hold, or that is broken."""
        if not 0 <= index < len(self._sizes) or (own := self._sizes[index]).isEmpty():
            return None
        width = min((self._pictures[index].width or own.width()) * zoom, room)
        fitting = own.scaled(round(width), _TALLEST, Qt.AspectRatioMode.KeepAspectRatio)
        return fitting.expandedTo(QSize(1, 1))

    def image(self, index: int, frame: int, size: QSize) -> QImage:
        """The picture on white, since diagrams are drawn for a white page."""
        with _reader(self._pictures[index]) as reader:
            if frame and reader.format() == b"tiff":
                reader.jumpToImage(frame)
            if reader.format() == b"svg":
                reader.setScaledSize(size)
            read = reader.read()
        flat = QImage(size, QImage.Format.Format_RGB32)
        flat.fill(Qt.GlobalColor.white)
        if not read.isNull():
            fit = Qt.AspectRatioMode.KeepAspectRatio
            smooth = Qt.TransformationMode.SmoothTransformation
            with QPainter(flat) as painter:
                painter.drawImage(0, 0, read.scaled(size, fit, smooth))
        return flat

    @staticmethod
    def _own_size(picture: Picture) -> QSize:
        if not picture.data:
            return QSize()
        with _reader(picture) as reader:
            size = reader.size()
            return size.transposed() if reader.transformation() & _TURNED else size


@contextmanager
def _reader(picture: Picture) -> Iterator[QImageReader]:
    kind, content = picture_kind(picture.data[:4096]), QBuffer()
    content.setData(QByteArray(picture.data))
    content.open(QBuffer.OpenModeFlag.ReadOnly)
    reader = QImageReader(content, _FORMATS.get(kind, kind.encode()))
    reader.setAutoDetectImageFormat(False)
    reader.setAutoTransform(True)
    try:
        yield reader
    finally:
        reader.setDevice(None)  # type: ignore[arg-type]
