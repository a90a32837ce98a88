"""Unpacks a CHM file with libmspack, in memory.

pylibmspack's own functions pass each page through a temporary file, where no text may go.
"""

import ctypes
import io
import sys
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_long, c_size_t, c_uint, c_void_p
from functools import cache
from typing import Any

from strongroom_core.library.readers.document import Problem, UnreadError
from strongroom_core.library.readers.native import carried_library

# off_t is a long on both systems: 64 bits on Linux, and 32 with Microsoft's compiler.
_Offset = c_long
_CORRUPT = Problem("damaged", "The help file is cut off or corrupt.")


class _File(ctypes.Structure):
    pass


_File._fields_ = [
    *(("next", POINTER(_File)), ("section", c_void_p)),
    *(("offset", _Offset), ("length", _Offset), ("name", c_char_p)),
]


class _Header(ctypes.Structure):
    _fields_ = (
        *(("version", c_uint), ("timestamp", c_uint), ("language", c_uint)),
        *(("name", c_char_p), ("length", _Offset), ("files", POINTER(_File))),
    )


class _Decompressor(ctypes.Structure):
    _fields_ = (
        ("open", CFUNCTYPE(POINTER(_Header), c_void_p, c_char_p)),
        ("close", CFUNCTYPE(None, c_void_p, POINTER(_Header))),
        ("extract", CFUNCTYPE(c_int, c_void_p, POINTER(_File), c_char_p)),
    )


@cache
def _libraries() -> tuple[ctypes.CDLL, ctypes.CDLL]:
    if not (file := carried_library("pylibmspack/.libs/*mspack.*")):
        raise ImportError("pylibmspack is missing")
    mspack, libc = ctypes.CDLL(str(file)), "ucrtbase" if sys.platform == "win32" else None
    mspack.mspack_create_chm_decompressor.restype = POINTER(_Decompressor)
    return mspack, ctypes.CDLL(libc)


class Chm:
    """An open CHM file.

    `files` has the offset and size of each, by name. Read them in the order of their offsets.
    """

    def __init__(self, data: bytes) -> None:
        self._data, self._output = data, io.BytesIO()
        self._streams: list[io.BytesIO] = []
        self._mspack, libc = _libraries()
        self._callbacks = [
            CFUNCTYPE(c_size_t, c_void_p, c_char_p, c_int)(self._open),
            CFUNCTYPE(None, c_size_t)(lambda _: None),
            CFUNCTYPE(c_int, c_size_t, c_void_p, c_int)(self._read),
            CFUNCTYPE(c_int, c_size_t, c_void_p, c_int)(self._write),
            CFUNCTYPE(c_int, c_size_t, _Offset, c_int)(self._seek),
            CFUNCTYPE(_Offset, c_size_t)(lambda handle: self._stream(handle).tell()),
            CFUNCTYPE(None, c_size_t, c_char_p)(lambda *_: None),
            CFUNCTYPE(c_void_p, c_void_p, c_size_t)(self._allocate),
            libc.free,
            CFUNCTYPE(None, c_void_p, c_void_p, c_size_t)(self._copy),
        ]
        self._malloc = CFUNCTYPE(c_void_p, c_size_t)(("malloc", libc))
        # An mspack_system, which ends in a null.
        self._system = (c_void_p * 11)(*(ctypes.cast(each, c_void_p) for each in self._callbacks))
        self._unpacker = self._mspack.mspack_create_chm_decompressor(self._system)
        self._header = self._unpacker.contents.open(self._unpacker, b"in")
        if not self._header:
            raise UnreadError(*_CORRUPT)
        self._files: dict[str, Any] = {}
        file = self._header.contents.files
        while file:
            self._files[file.contents.name.decode(errors="replace").lstrip("/")] = file
            file = file.contents.next
        self.files = {name: (f[0].offset, f[0].length) for name, f in self._files.items()}

    def __del__(self) -> None:
        if getattr(self, "_header", None):
            self._unpacker.contents.close(self._unpacker, self._header)
            self._mspack.mspack_destroy_chm_decompressor(self._unpacker)

    def content(self, name: str) -> io.BytesIO:
        self._output = output = io.BytesIO()
        if self._unpacker.contents.extract(self._unpacker, self._files[name], b"out"):
            raise UnreadError(*_CORRUPT)
        output.seek(0)
        return output

    def _open(self, _system: int, name: bytes, _mode: int) -> int:
        """A handle is 1 for the output, and higher for each opening of the input."""
        if name == b"out":
            return 1
        self._streams.append(io.BytesIO(self._data))
        return len(self._streams) + 1

    def _stream(self, handle: int) -> io.BytesIO:
        return self._streams[handle - 2] if handle > 1 else self._output

    def _read(self, handle: int, buffer: int, size: int) -> int:
        data = self._stream(handle).read(size)
        ctypes.memmove(buffer, data, len(data))
        return len(data)

    def _write(self, handle: int, buffer: int, size: int) -> int:
        return self._stream(handle).write(ctypes.string_at(buffer, size))

    def _seek(self, handle: int, offset: int, whence: int) -> int:
        if whence == io.SEEK_SET and offset < 0:
            return -1
        self._stream(handle).seek(offset, whence)
        return 0

    def _allocate(self, _system: int, size: int) -> Any:
        return self._malloc(size)

    def _copy(self, origin: int, target: int, size: int) -> None:
        ctypes.memmove(target, origin, size)
