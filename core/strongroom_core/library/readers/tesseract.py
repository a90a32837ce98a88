"""Runs the installers' own Tesseract through its C interface. Only a child process may."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import chdir
from ctypes import CFUNCTYPE, c_char_p, c_int, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

from strongroom_core.library.readers.document import DAMAGED_PICTURE, UnreadError
from strongroom_core.library.readers.native import carried_library

LIBRARY = "tesserocr.libs/*tesseract*"
# It also reads a page that was scanned sideways or upside down.
_WITH_ORIENTATION = 1


@cache
def _library(pattern: str) -> ctypes.CDLL:
    os.environ["OMP_THREAD_LIMIT"] = "1"
    return ctypes.CDLL(str(carried_library(pattern)))


def _tesseract(name: str, result: Any, *arguments: Any) -> Any:
    return _call(LIBRARY, f"Tess{name}", result, arguments)


def _leptonica(name: str, result: Any, *arguments: Any) -> Any:
    return _call("tesserocr.libs/*leptonica*", name, result, arguments)


def _call(pattern: str, name: str, result: Any, arguments: tuple[Any, ...]) -> Any:
    function = CFUNCTYPE(result, *map(type, arguments))((name, _library(pattern)))
    return function(*arguments)


@cache
def _engine(languages: str) -> c_void_p:
    engine = c_void_p(_tesseract("BaseAPICreate", c_void_p))
    if _tesseract("BaseAPIInit3", c_int, engine, c_char_p(b"."), c_char_p(languages.encode())):
        raise UnreadError("needs-ocr", f"Tesseract could not load ocr.languages ({languages}).")
    _tesseract("BaseAPISetPageSegMode", None, engine, c_int(_WITH_ORIENTATION))
    return engine


def recognise(picture: bytes, kind: str, data_folder: Path, languages: str) -> list[str]:
    """The text of each page."""
    texts = []
    # On Windows, Tesseract cannot open a path with letters outside the system's code page.
    with chdir(data_folder):
        engine = _engine(languages)
        for page in _pages(picture, kind):
            _tesseract("BaseAPISetImage2", None, engine, page)
            text = c_void_p(_tesseract("BaseAPIGetUTF8Text", c_void_p, engine))
            texts.append(ctypes.string_at(text).decode(errors="replace") if text else "")
            _tesseract("DeleteText", None, text)
            _tesseract("BaseAPIClear", None, engine)
    return texts


def _pages(picture: bytes, kind: str) -> Iterator[c_void_p]:
    data, offset = (c_char_p(picture), c_size_t(len(picture))), c_size_t(0)
    while True:
        if kind == "tiff":
            found = _leptonica(
                "pixReadMemFromMultipageTiff", c_void_p, *data, ctypes.pointer(offset)
            )
        else:
            found = _leptonica("pixReadMem", c_void_p, *data)
        if not (page := c_void_p(found)):
            raise UnreadError(*DAMAGED_PICTURE)
        try:
            yield page
        finally:
            _leptonica("pixDestroy", None, ctypes.pointer(page))
        if not offset.value:
            return
