"""Formats that are not read, and would otherwise pass for an archive or for text."""

import re

from strongroom_core.library.readers.document import Document, UnreadError
from strongroom_core.library.readers.format import File, Format

IWORK = "It is an Apple Pages, Numbers or Keynote file. Export it as PDF, DOCX or XLSX."
_ONENOTE = "It is a OneNote file. Export it as PDF or DOCX."
_SIGNATURES = {
    re.compile(rb"\xe4\x52\x5c\x7b\x8c\xd8\xa7\x4d|\xa1\x2f\xff\x43\xd9\xef\x76\x4c"): _ONENOTE,
    re.compile(rb"\0\0\0.ftyp(?:hei[cxms]|hev[cx]|m[is]f1|avi[fs])", re.DOTALL): (
        "It is a HEIC or AVIF picture. Save it as JPEG or PNG."
    ),
    re.compile(rb"\0\0\0.ftyp|ID3[\2-\4]|RIFF....(?:WAVE|AVI )|OggS\0|\x1aE\xdf\xa3", re.DOTALL): (
        "It is sound or video."
    ),
}
_IWORK_PART = re.compile(
    r"(?:[^/]+/)?(?:Index/Document\.iwa|Index\.zip|buildVersionHistory\.plist)"
)
_IWORK_EXTENSIONS = ("pages", "numbers", "key")


def _why(file: File) -> str:
    if file.head.startswith(b"PK\x03\x04"):
        has_parts = file.extension in _IWORK_EXTENSIONS or "Index/Document.iwa" in file.parts
        return IWORK if has_parts and any(map(_IWORK_PART.fullmatch, file.parts)) else ""
    found = (why for signature, why in _SIGNATURES.items() if signature.match(file.head))
    return next(found, _ONENOTE if file.extension == "onepkg" else "")


def _read(file: File) -> Document:
    raise UnreadError("unsupported", _why(file))


FORMAT = Format(
    _read, (), lambda file: bool(_why(file)), is_first=True, is_container=True, name="unsupported"
)
