"""Markdown."""

import re

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import File, Format

_FRONT_MATTER = re.compile(r"---\n(\w+:.{0,4000}?)\n(?:---|\.\.\.)\n", re.DOTALL)
_TITLE = re.compile(r"^title:(.*)$", re.MULTILINE)


def _read(file: File) -> Document:
    from strongroom_core.library.readers.html import read_html
    from strongroom_core.library.readers.markdown import as_html

    text = file.text()
    front = _FRONT_MATTER.match(text)
    page = read_html(as_html(text[front.end() if front else 0 :]), marks_figures=True)
    if not front:
        return Document("md", page.title, page.blocks)
    stated = _TITLE.search(front[1])
    title = stated[1].strip(" \"'") if stated else page.title
    return Document("md", title, blocks.paragraphs(front[1]) + page.blocks)


FORMAT = Format(_read, ("md", "markdown", "mdown", "mkd"), is_text=True, version=3)
