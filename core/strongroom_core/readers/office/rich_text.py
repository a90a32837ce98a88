"""RTF as blocks. anydoc keeps deleted text and skips the margins, so the source is mended first."""

import re

from strongroom_core.readers.document import Block
from strongroom_core.readers.office.anydoc_model import read_blocks

_TOKEN = re.compile(rb"\\bin(\d+) ?|\\([a-zA-Z]+)(-?\d+)? ?|\\'..|\\.|[{}]|[^\\{}]+", re.DOTALL)
_AS_FOOTNOTE = re.compile(rb"(?<!\\)\{(?:\\\*)?\\(?:(?:header|footer)[lrf]?|annotation)(?![a-z])")
_CHARACTERS = {
    *(b"u", b"tab", b"line", b"emdash", b"endash", b"bullet"),
    *(b"lquote", b"rquote", b"ldblquote", b"rdblquote"),
}


def read_rich_text(data: bytes) -> list[Block]:
    if b"\\deleted" in data:
        data = _without_deletions(data)
    return read_blocks(_AS_FOOTNOTE.sub(rb"{\\footnote", data), "rtf")


def _without_deletions(data: bytes) -> bytes:
    kept = bytearray()
    deleted = [False]  # For each open group.
    position = 0
    while match := _TOKEN.match(data, position):
        end = match.end() + int(match[1] or 0)
        token, word = data[position:end], match[2]
        position = end
        if token == b"{":
            deleted.append(deleted[-1])
        elif token == b"}":
            del deleted[max(len(deleted) - 1, 1) :]
        elif word in (b"deleted", b"plain"):
            deleted[-1] = word == b"deleted" and match[3] != b"0"
        elif deleted[-1] and (word in _CHARACTERS or not (word or match[1] or token == b"\\*")):
            token = b"{}"  # Still ends the control word before it.
        kept += token
    return bytes(kept)
