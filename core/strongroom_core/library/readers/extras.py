"""What a document holds beside its text, as labelled blocks: links, keywords, words in pictures."""

import re
from collections.abc import Iterable

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Block
from strongroom_core.library.readers.hyphens import with_words_joined

_ADDRESS = re.compile(r"(?i)(?:https?://|ftp://|mailto:|file:/*|\\\\)(.{3,500})")
_WORD = re.compile(r"[^\W\d_]{3}")
_KEYWORD_CHARS = 2000
_PICTURE_LABEL = "Read from a picture: "


def links(addresses: Iterable[str], text: str, page: int | None = None) -> list[Block]:
    """The addresses that lead outside, and that the `text` does not show."""
    found = filter(None, map(_ADDRESS.fullmatch, dict.fromkeys(map(str.strip, addresses))))
    hidden = " ".join(each[0] for each in found if each[1].rstrip("/") not in text)
    return blocks.paragraphs(f"Links: {hidden}", page) if hidden else []


def keywords(*stated: str, page: int | None = None) -> list[Block]:
    line = ", ".join(dict.fromkeys(filter(None, map(blocks.plain_line, stated))))
    return blocks.paragraphs(f"Keywords: {line[:_KEYWORD_CHARS]}", page) if line else []


def is_picture_text(block: Block) -> bool:
    return block.text.startswith(_PICTURE_LABEL)


def picture_text(seen: str, page: int | None = None) -> list[Block]:
    """The text that OCR saw in a picture, under its label.

    Only the lines with a word. The rest is a chart's scale, or noise from a photograph.
    """
    lines = "\n".join(filter(_WORD.search, seen.split("\n")))
    return with_words_joined(blocks.paragraphs(_PICTURE_LABEL + lines, page) if lines else [])
