"""What sits in an office file's ZIP package beside its text."""

from strongroom_core.readers import blocks
from strongroom_core.readers.document import Document, Problem
from strongroom_core.readers.file import File
from strongroom_core.readers.ocr import Ocr
from strongroom_core.readers.pictures import is_icon, picture_kind


def is_package(file: File, folder: str) -> bool:
    """Whether it is an Office Open XML package of the kind kept in that folder."""
    return "[Content_Types].xml" in file.parts and any(n.startswith(folder) for n in file.parts)


def read_pictures(document: Document, file: File, ocr: Ocr | None) -> Document:
    """For a document with no text of its own, which is how some scanners save."""
    names = [name for name in file.parts if "/media/" in name or name.startswith("Pictures/")]
    for name in sorted(names, key=lambda name: (len(name), name)):
        picture = file.zip.read(name)
        if not picture_kind(picture) or is_icon(picture):
            continue
        if not ocr:
            document.problem = Problem("needs-ocr", "It holds pictures, and no text.")
            break
        document.blocks += blocks.paragraphs("\n\n".join(ocr.read(picture)))
    return document
