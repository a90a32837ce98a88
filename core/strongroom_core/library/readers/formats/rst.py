"""reStructuredText: headings and literal blocks are recognised, and inline marks removed."""

import re
import textwrap

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Block, Document
from strongroom_core.library.readers.format import File, Format
from strongroom_core.library.readers.titles import title_of

_HEADING = re.compile(
    r"""(?P<over>([-=~^"'`#*+:._])\2{2,}+[ ]*+\n)?[ ]*+(?P<text>[^\n]++)\n"""
    r"""(?P<under>[-=~^"'`#*+:._])(?P=under){2,}+[ ]*+(?:\n|\Z)"""
)
_OPENS_CODE = re.compile(r"\s*\.\. (?:code|code-block|sourcecode|parsed-literal)::.*")
_LABEL = re.compile(r"^\.\. _[^\n:]*+:[ ]*+$", re.MULTILINE)
_INLINE = re.compile(
    r"``([^`]{1,300})``|\*\*([^*]{1,300})\*\*|(?::[a-z:]{1,30})?`([^`]{1,300})`_{0,2}"
)


def _read(file: File) -> Document:
    found: list[Block] = []
    styles: dict[tuple[bool, str], int] = {}
    code_indent: int | None = None
    for chunk in re.split(r"\n(?:[ \t]*+\n)++", _LABEL.sub("", file.text())):
        part = chunk.strip("\n")
        indent = len(part) - len(part.lstrip())
        if code_indent is not None and indent > code_indent:
            found += blocks.code(textwrap.dedent(part))
            continue
        while (match := _HEADING.match(part)) and any(map(str.isalnum, match["text"])):
            level = styles.setdefault((bool(match["over"]), match["under"]), len(styles) + 1)
            found += blocks.heading(_plain(match["text"]), level)
            part = part[match.end() :]
        directive = _OPENS_CODE.match(part)
        is_literal = part.endswith("::") and not part.lstrip().startswith(".. ")
        code_indent = indent if directive or is_literal else None
        if directive:
            found += blocks.code(textwrap.dedent(part[directive.end() :]))
        else:
            found += blocks.paragraphs(_plain(part[:-1] if is_literal else part))
    return Document("rst", title_of("", blocks.first_heading(found)), found)


def _plain(text: str) -> str:
    return _INLINE.sub(lambda match: match[1] or match[2] or match[3], text)


FORMAT = Format(_read, ("rst", "rest"), is_text=True, version=2)
