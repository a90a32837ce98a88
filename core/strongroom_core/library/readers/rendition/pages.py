"""Renditions of what is HTML or becomes it: web pages, Markdown and EPUB."""

import posixpath
import re
from collections import Counter
from urllib.parse import unquote

from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.format import File
from strongroom_core.library.readers.office.package import parsed
from strongroom_core.library.readers.rendered import Grid, Paragraph, Rendition
from strongroom_core.library.readers.rendition.builder import Builder
from strongroom_core.library.readers.rendition.web import WebPage


def render_html(source: str) -> Rendition:
    builder = Builder()
    WebPage(builder).add(source)
    return builder.rendition()


def render_markdown(source: str) -> Rendition:
    """Renders Markdown. Each heading gets the anchor that GitHub and MkDocs give it."""
    from strongroom_core.library.readers.markdown import as_html

    rendition = render_html(as_html(source, keeps_pictures=True))
    uses: Counter[str] = Counter()
    blocks: list[Paragraph | Grid] = []
    for block in rendition.blocks:
        if isinstance(block, Paragraph) and block.kind == "heading":
            slug = re.sub(r"[^\w -]", "", block.text.lower()).replace(" ", "-")
            anchor = f"{slug}-{uses[slug]}" if uses[slug] else slug
            uses[slug] += 1
            blocks.append(block._replace(anchors=(*block.anchors, anchor)))
        else:
            blocks.append(block)
    return rendition._replace(blocks=tuple(blocks))


def render_epub(file: File) -> Rendition:
    """The chapters in one flow. An anchor is its chapter's name and its own."""
    builder = Builder()
    root = parsed(file, "META-INF/container.xml").find(".//{*}rootfile")
    name = "" if root is None else root.get("full-path", "")
    package = parsed(file, name)
    parts = {
        item.get("id"): _beside(name, item.get("href", ""))
        for item in package.iterfind(".//{*}item")
    }
    for entry in package.iterfind(".//{*}itemref"):
        if (chapter := parts.get(entry.get("idref"), "")) in file.parts:
            _add_chapter(builder, file, chapter)
    return builder.rendition()


def _add_chapter(builder: Builder, file: File, chapter: str) -> None:
    def link(address: str) -> str:
        target, _, anchor = address.partition("#")
        part = _beside(chapter, target) if target else chapter
        return f"#{part} {unquote(anchor)}" if part in file.parts else address

    def picture(address: str) -> bytes:
        part = _beside(chapter, address)
        return file.zip.read(part) if part in file.parts else b""

    builder.anchors.append(f"{chapter} ")
    WebPage(builder, link, picture).add(decode(file.zip.read(chapter)))


def _beside(part: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), unquote(address)))
