"""RTF as blocks. anydoc keeps deleted text and skips the margins, so the source is mended first."""

import re

from strongroom_core.library.readers.document import Block
from strongroom_core.library.readers.office.anydoc_model import read_blocks

_TOKEN = re.compile(rb"\\bin(\d+) ?|\\([a-zA-Z]+)(-?\d+)? ?|\\'..|\\.|[{}]|[^\\{}]+", re.DOTALL)
_AS_FOOTNOTE = re.compile(rb"(?<!\\)\{(?:\\\*)?\\(?:(?:header|footer)[lrf]?|annotation)(?![a-z])")
# Control characters, raw or escaped, which anydoc drops from between words. \'1f is Word's optional
# hyphen. The first alternative steps over what only looks like one.
_CONTROL = re.compile(
    rb"(?P<other>\\\\|\\bin(?P<size>\d+) ?|\\level(?:text|numbers)[^}]*)"
    rb"|[\0-\x08\x0b\x0c\x0e-\x1e\x7f]|\\'(?:0[0-8bBcCeEfF]|1[0-9a-eA-E]|7[fF])"
    rb"|(?P<unicode>\\u(?:[0-8]|1[124-9]|2\d|30|12[7-9]|1[3-5]\d)(?!\d))"
)
_CHARACTERS = {
    *(b"u", b"tab", b"line", b"emdash", b"endash", b"bullet"),
    *(b"lquote", b"rquote", b"ldblquote", b"rdblquote"),
}


def read_rich_text(data: bytes) -> list[Block]:
    return read_blocks(_AS_FOOTNOTE.sub(rb"{\\footnote", as_typed(data)), "rtf")


def as_typed(data: bytes) -> bytes:
    """The source without its deleted text, and with spaces for control characters."""
    return _controls_as_spaces(_without_deletions(data) if b"\\deleted" in data else data)


def _controls_as_spaces(data: bytes) -> bytes:
    kept = bytearray()
    position = 0
    while match := _CONTROL.search(data, position):
        end = match.end() + int(match["size"] or 0)
        if match["other"]:
            kept += data[position:end]
        else:
            kept += data[position : match.start()] + (rb"\u32" if match["unicode"] else rb"\'20")
        position = end
    return bytes(kept) + data[position:]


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
