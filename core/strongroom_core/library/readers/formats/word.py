"""Word documents: DOCX and DOC."""

from typing import Literal

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.figures import unmarked, with_captions
from strongroom_core.library.readers.format import File, Format
from strongroom_core.library.readers.office.package import embedded_files, is_package, read_pictures
from strongroom_core.library.readers.office.summary import office_summary
from strongroom_core.library.readers.titles import title_of


def _recognises(file: File) -> bool:
    return "WordDocument" in file.parts or is_package(file, "word/")


def _read(file: File) -> Document:
    from strongroom_core.library.readers.office import anydoc_model, charts, oxide_model

    kind: Literal["doc", "docx"] = "doc" if "WordDocument" in file.parts else "docx"
    sections = oxide_model.parse(file.data, kind)["sections"]
    oxide_model.choose_figures(sections)
    body = [block for section in sections for block in oxide_model.blocks_of(section["elements"])]
    words = unmarked(body)
    stated, properties = office_summary(file)
    title = title_of(stated, oxide_model.largest_line(sections) or blocks.first_heading(words))
    margins = oxide_model.margins(sections)
    if not words:
        return read_pictures(Document(kind, title, margins, properties=properties), file)
    body = anydoc_model.numbered(charts.with_word_charts(body, file), file.data, kind)
    return Document(kind, title, with_captions(body) + margins, properties=properties)


FORMAT = Format(
    _read, ("docx", "doc", "docm", "dotx"), _recognises, members=embedded_files, version=2
)
