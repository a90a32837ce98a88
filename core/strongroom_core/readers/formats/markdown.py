"""Markdown."""

import re
from functools import cache
from typing import TYPE_CHECKING

from strongroom_core.readers import blocks
from strongroom_core.readers.document import Document
from strongroom_core.readers.file import File
from strongroom_core.readers.format import Format
from strongroom_core.readers.options import ReadOptions

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(r"---\n(\w+:.{0,4000}?)\n(?:---|\.\.\.)\n", re.DOTALL)
_TITLE = re.compile(r"^title:(.*)$", re.MULTILINE)
# Any other "<word" is a placeholder such as <name> or List<int>, and must stay in the text.
_NOT_A_TAG = re.compile(
    r"<(?!!--|/?(?:a|b|blockquote|br|center|code|d[dlt]|del|details|div|em|font|h[1-6r]|i|img|kbd"
    r"|li|[ou]l|p|picture|pre|s|small|source|span|strong|su[bp]|summary|t[dhr]|table|tbody|thead|u)"
    r"[\s/>])",
    re.IGNORECASE,
)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table")


def _read(file: File, options: ReadOptions) -> Document:
    from strongroom_core.readers.markup import read_html

    text = file.text()
    front = _FRONT_MATTER.match(text)
    page = read_html(_NOT_A_TAG.sub("&lt;", _parser().render(text[front.end() if front else 0 :])))
    if not front:
        return Document("md", page.title, page.blocks)
    stated = _TITLE.search(front[1])
    title = stated[1].strip(" \"'") if stated else page.title
    return Document("md", title, blocks.paragraphs(front[1]) + page.blocks)


FORMAT = Format(_read, ("md", "markdown", "mdown", "mkd"), is_text=True)
