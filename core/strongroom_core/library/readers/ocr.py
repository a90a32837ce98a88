"""Reads scans with Tesseract, built in or the site's. No picture or text passes through a file."""

import os
import re
import shutil
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from strongroom_core.base.paths import install_folder
from strongroom_core.library.readers import tesseract
from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.document import UnreadError, UnreadReason
from strongroom_core.library.readers.hyphens import with_breaks_marked
from strongroom_core.library.readers.native import carried_library

if TYPE_CHECKING:
    from strongroom_core.base.config.declared.library import OcrSettings


_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)
# Tesseract's Windows installer leaves PATH alone. It goes below one of these, by variable.
_INSTALL_FOLDERS = (
    ("PROGRAMFILES", ""),
    ("PROGRAMFILES(X86)", ""),
    ("LOCALAPPDATA", "Programs"),
    ("LOCALAPPDATA", ""),
)
# Tesseract takes any input but these pictures for a list of files to open, so it gets no other.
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


@dataclass(frozen=True)
class Ocr:
    """Reads pictures by running a Tesseract program."""

    program: str
    languages: str

    def read(self, picture: bytes) -> list[str]:
        """The text of each page of a picture file, for `with_words_joined`."""
        from strongroom_core.library.readers.png import for_tesseract

        # Page segmentation mode 1 also reads a page that was scanned sideways or upside down.
        command = [self.program, "stdin", "stdout", "-l", self.languages, "--psm", "1"]
        try:
            done = subprocess.run(
                command,
                input=for_tesseract(picture, picture_kind(picture[:4096])),
                capture_output=True,
                # Its threads spin while they wait, which is slower on a busy computer.
                env=os.environ | {"OMP_THREAD_LIMIT": "1"},
                creationflags=_NO_WINDOW,
            )
        except OSError as error:
            raise UnreadError("needs-ocr", f"Tesseract did not start: {error}") from error
        complaint = " ".join(decode(done.stderr).split())
        if any(f"loading language '{name}'" in complaint for name in self.languages.split("+")):
            raise UnreadError(
                "needs-ocr", f"Tesseract lacks a language of ocr.languages ({self.languages})."
            )
        if done.returncode:
            # pixRead is where Tesseract decodes the picture. Other failures are its own.
            reason: UnreadReason = "damaged" if "pixRead" in complaint else "needs-ocr"
            raise UnreadError(reason, f"Tesseract could not read it: {complaint[:200]}")
        text = decode(done.stdout, "utf-8").replace("\r\n", "\n")
        return with_breaks_marked(text).removesuffix("\f").split("\f")

    def installed_languages(self) -> bytes:
        """Tesseract's list of its languages. Empty if it does not run."""
        try:
            return subprocess.run(
                [self.program, "--list-langs"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=60,
                creationflags=_NO_WINDOW,
            ).stdout
        except (OSError, subprocess.TimeoutExpired):
            return b""


@dataclass(frozen=True)
class BuiltInOcr(Ocr):
    """Reads pictures with the installers' own Tesseract library.

    `program` is only a name here. `folder` has a file for each language.
    """

    folder: Path

    def read(self, picture: bytes) -> list[str]:
        from strongroom_core.library.readers.png import for_tesseract

        if not self.has_languages:
            detail = f"A language of ocr.languages ({self.languages}) is not in {self.folder}."
            raise UnreadError("needs-ocr", detail)
        kind = picture_kind(picture[:4096])
        pages = tesseract.recognise(for_tesseract(picture, kind), kind, self.folder, self.languages)
        return list(map(with_breaks_marked, pages))

    def installed_languages(self) -> bytes:
        return " ".join(sorted(file.stem for file in self.folder.glob("*.traineddata"))).encode()

    @property
    def has_languages(self) -> bool:
        return set(self.languages.encode().split(b"+")) <= set(self.installed_languages().split())


def find_ocr(settings: "OcrSettings") -> Ocr | None:
    """The stated program, else the built-in Tesseract, else one that may have more languages."""
    folder = install_folder() / "tessdata"
    if settings.program or not (folder.is_dir() and carried_library(tesseract.LIBRARY)):
        return _program(settings)
    own = BuiltInOcr("The built-in Tesseract", settings.languages, folder)
    return own if own.has_languages else _program(settings) or own


def _program(settings: "OcrSettings") -> Ocr | None:
    """The stated one, or else Tesseract on PATH or where its installer puts it."""
    program = shutil.which(settings.program or "tesseract")
    if not program and not settings.program:
        folders = [
            str(Path(os.environ[variable], below, "Tesseract-OCR"))
            for variable, below in _INSTALL_FOLDERS
            if os.environ.get(variable)
        ]
        program = shutil.which("tesseract", path=os.pathsep.join(folders))
    return Ocr(program, settings.languages) if program else None


def picture_kind(head: bytes) -> str:
    kinds = (kind for kind, signature in KINDS.items() if signature.match(head))
    return next(kinds, "") if len(head) >= _SHORTEST_PICTURE else ""


def is_icon(head: bytes) -> bool:
    """Whether the picture is too small to be the scan of anything."""
    size = picture_size(head)
    return bool(size) and (max(size) <= _ICON_PIXELS or min(size) < _LETTER_PIXELS)


def picture_size(head: bytes) -> list[int]:
    """The picture's sides in pixels. Empty where its first bytes do not tell."""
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
