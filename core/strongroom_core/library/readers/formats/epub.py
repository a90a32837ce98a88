"""EPUB e-books."""

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import File, Format
from strongroom_core.library.readers.office.summary import epub_summary
from strongroom_core.library.readers.rendered import Rendition
from strongroom_core.library.readers.titles import title_of


def _recognises(file: File) -> bool:
    return "META-INF/container.xml" in file.parts and any(n.endswith(".opf") for n in file.parts)


def _read(file: File) -> Document:
    from strongroom_core.library.readers.office.anydoc_model import read_blocks

    found = read_blocks(file.data, "epub")
    stated, properties, _ = epub_summary(file)
    title = title_of(stated, blocks.first_heading(found))
    return Document("epub", title, found, properties=properties)


def _render(file: File) -> Rendition:
    from strongroom_core.library.readers.rendition.pages import render_epub

    return render_epub(file)


FORMAT = Format(_read, ("epub",), _recognises, render=_render)
