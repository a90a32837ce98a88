"""Markdown."""

import re

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import File, Format
from strongroom_core.library.readers.metadata import labelled_properties
from strongroom_core.library.readers.rendered import Rendition
from strongroom_core.library.readers.titles import title_of

_FRONT_MATTER = re.compile(r"---\n(\w+:.{0,4000}?)\n(?:---|\.\.\.)\n", re.DOTALL)
# A key, and its value with the indented lines or list items that go on with it.
_FIELD = re.compile(r"^([\w-]+):(.*(?:\n[ \t-].*)*)", re.MULTILINE)
_ITEM = re.compile(r"\n\s*- (?:name:)?(.*)")


def _read(file: File) -> Document:
    from strongroom_core.library.readers.html import read_html
    from strongroom_core.library.readers.markdown import as_html

    text = file.text()
    front = _FRONT_MATTER.match(text)
    page = read_html(as_html(text[front.end() if front else 0 :]), marks_figures=True)
    if not front:
        return Document("md", page.title, page.blocks)
    fields = [(key, each) for key, value in _FIELD.findall(front[1]) for each in _values(value)]
    title = title_of(dict(fields).get("title", ""), page.title)
    found = blocks.paragraphs(front[1]) + page.blocks
    return Document("md", title, found, properties=labelled_properties(fields))


def _values(written: str) -> list[str]:
    """A YAML value, or the items of a list."""
    line = blocks.plain_line(written).lstrip("|>")
    is_list = line.startswith("[") and line.endswith("]")
    items = line[1:-1].split(",") if is_list else _ITEM.findall(written) or [line]
    return [item.strip(" \"'") for item in items]


def _render(file: File) -> Rendition:
    from strongroom_core.library.readers.rendition.pages import render_markdown

    text = file.text()
    front = _FRONT_MATTER.match(text)
    return render_markdown(f"```yaml\n{front[1]}\n```\n{text[front.end() :]}" if front else text)


FORMAT = Format(_read, ("md", "markdown", "mdown", "mkd"), is_text=True, version=3, render=_render)
