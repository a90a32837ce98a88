"""Tells the pictures that Tesseract can read.

It takes any other input for a list of files to open, so nothing else may be sent to it.
"""

import re
import struct

KINDS = {
    "png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "jpg": re.compile(rb"\xff\xd8\xff"),
    "tiff": re.compile(rb"II[*+]\0|MM\0[*+]"),
    "gif": re.compile(rb"GIF8[79]a.{4}.{0,800}\0", re.DOTALL),
    "bmp": re.compile(rb"BM.{4}\0\0\0\0", re.DOTALL),
    "webp": re.compile(rb"RIFF.{4}WEBP", re.DOTALL),
    "pnm": re.compile(rb"P[456]\n(?:#[^\n]*\n)*\d+ \d+\n"),
}
_SIZE_AT = {"png": (">II", 16), "gif": ("<HH", 6), "bmp": ("<ii", 18)}
_JPEG_FRAMES = (0xFFC0, 0xFFC1, 0xFFC2)
_ICON_PIXELS = 128
_LETTER_PIXELS = 12
_SHORTEST_PICTURE = 26


def picture_kind(head: bytes) -> str:
    kinds = (kind for kind, signature in KINDS.items() if signature.match(head))
    return next(kinds, "") if len(head) >= _SHORTEST_PICTURE else ""


def is_icon(head: bytes) -> bool:
    """Too small to be the scan of anything."""
    size = _size(head)
    return bool(size) and (max(size) <= _ICON_PIXELS or min(size) < _LETTER_PIXELS)


def _size(head: bytes) -> list[int]:
    """Empty where the head does not tell."""
    kind = picture_kind(head)
    if kind in _SIZE_AT:
        layout, offset = _SIZE_AT[kind]
        return [abs(side) for side in struct.unpack_from(layout, head, offset)]
    offset = 2
    while kind == "jpg" and offset + 9 <= len(head):
        marker, length, *size = struct.unpack_from(">HHxHH", head, offset)
        if marker in _JPEG_FRAMES:
            return size
        offset += 2 + length
    return []
