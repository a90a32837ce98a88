"""Adds to an office file's text what its parser leaves out: links and keywords."""

import re
from collections.abc import Iterator
from html import unescape

from strongroom_core.library.readers import extras
from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import File

_FIELD = re.compile(rb'HYPERLINK +(?:"|&quot;)([^"<>\x00-\x1f]{3,500}?)(?:"|&quot;)')
_IN_PACKAGE = re.compile(
    rb'<Relationship\b(?=[^>]*/hyperlink")[^>]*Target="([^"]+)"|<text:a [^>]*href="([^"]+)"'
)


def with_extras(document: Document, file: File, keywords: str) -> Document:
    """Adds the links and keywords to a document that has typed text."""
    if addresses := list(_addresses(file)):
        document.blocks += extras.links(addresses, "\n".join(b.text for b in document.blocks))
    document.blocks += extras.keywords(keywords)
    return document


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
