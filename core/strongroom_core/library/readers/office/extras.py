"""Adds to an office file's text what its parser leaves out: pictures, links and keywords."""

import re
from collections.abc import Iterator
from html import unescape

from strongroom_core.library.readers import blocks, extras
from strongroom_core.library.readers.document import Document, Problem, UnreadError
from strongroom_core.library.readers.format import File
from strongroom_core.library.readers.hyphens import with_words_joined
from strongroom_core.library.readers.ocr import is_icon, picture_kind, picture_size

_FIELD = re.compile(rb'HYPERLINK +(?:"|&quot;)([^"<>\x00-\x1f]{3,500}?)(?:"|&quot;)')
_IN_PACKAGE = re.compile(
    rb'<Relationship\b(?=[^>]*/hyperlink")[^>]*Target="([^"]+)"|<text:a [^>]*href="([^"]+)"'
)
# In pixels. A smaller picture beside typed text is a logo or a signature.
_LEAST_WIDTH, _LEAST_AREA = 300, 40_000
_SIZE_BYTES = 200_000


def read_pictures(document: Document, file: File) -> Document:
    """Reads the pictures of a document with no text, which is how some scanners save."""
    for name in _pictures(file):
        if not (ocr := file.options.ocr):
            document.problem = Problem("needs-ocr", "It holds pictures, and no text.")
            break
        seen = "\n\n".join(ocr.read(file.zip.read(name)))
        document.blocks += with_words_joined(blocks.paragraphs(seen))
    return document


def with_extras(document: Document, file: File, keywords: str) -> Document:
    """Adds the links, keywords and words in pictures to a document that has typed text."""
    if addresses := list(_addresses(file)):
        document.blocks += extras.links(addresses, "\n".join(b.text for b in document.blocks))
    document.blocks += extras.keywords(keywords)
    for name in _pictures(file, large=True):
        try:
            if not file.options.ocr:
                raise UnreadError("needs-ocr", "")
            seen = file.options.ocr.read(file.zip.read(name))
            document.blocks += extras.picture_text("\n".join(seen))
        except UnreadError as error:
            document.has_unread_pictures |= error.problem.reason == "needs-ocr"
    return document


def _pictures(file: File, large: bool = False) -> Iterator[str]:
    names = [name for name in file.parts if "/media/" in name or name.startswith("Pictures/")]
    for name in sorted(names, key=lambda name: (len(name), name)):
        with file.zip.open(name) as picture:
            head = picture.read(_SIZE_BYTES)
        if picture_kind(head) and not is_icon(head):
            one, other = picture_size(head) or (_LEAST_WIDTH, _LEAST_WIDTH)
            if not large or (max(one, other) >= _LEAST_WIDTH and one * other >= _LEAST_AREA):
                yield name


def _addresses(file: File) -> Iterator[str]:
    if not file.head.startswith(b"PK"):
        # A DOC file has its text in one byte a letter or in two, and RTF doubles a backslash.
        text = file.ole.openstream("WordDocument").read() if "WordDocument" in file.parts else b""
        text = text.replace(b"\0", b"") if file.parts else file.data
        yield from (each.decode("latin-1").replace("\\\\", "\\") for each in _FIELD.findall(text))
        return
    for name in sorted(file.parts):
        if name.endswith(".rels") or name in ("word/document.xml", "content.xml"):
            data = file.zip.read(name)
            found = [*map(b"".join, _IN_PACKAGE.findall(data)), *_FIELD.findall(data)]
            yield from (unescape(each.decode(errors="replace")) for each in found)
