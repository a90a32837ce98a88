"""Word documents: DOCX and DOC."""

from typing import Literal

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Block, Document
from strongroom_core.library.readers.figures import unmarked, with_captions
from strongroom_core.library.readers.format import File, Format, Member, format_of
from strongroom_core.library.readers.office.embedded import embedded_files
from strongroom_core.library.readers.office.extras import with_extras
from strongroom_core.library.readers.office.package import is_package, linked
from strongroom_core.library.readers.office.pictures import PictureTexts, below_captions
from strongroom_core.library.readers.office.summary import office_summary
from strongroom_core.library.readers.rendered import Rendition
from strongroom_core.library.readers.titles import title_of


def _recognises(file: File) -> bool:
    return "WordDocument" in file.parts or is_package(file, "word/")


def _read(file: File) -> Document:
    from strongroom_core.library.readers.office import anydoc_model, charts, oxide_model

    kind: Literal["doc", "docx"] = "doc" if "WordDocument" in file.parts else "docx"
    sections = oxide_model.parse(file.data, kind)["sections"]
    oxide_model.choose_figures(sections)
    body = [block for section in sections for block in oxide_model.blocks_of(section["elements"])]
    inserted = _inserted(file)
    asides = oxide_model.asides([node for section in sections for node in section["elements"]])
    words = unmarked(body + inserted + asides)
    stated, properties, keywords = office_summary(file)
    title = title_of(stated, oxide_model.largest_line(sections) or blocks.first_heading(words))
    margins = oxide_model.margins(sections)
    if pictures := PictureTexts(file, is_scan=not words):
        pictures.insert_in_word(sections)
        body = [block for each in sections for block in oxide_model.blocks_of(each["elements"])]
    if not words:
        return pictures.finish(
            Document(kind, title, unmarked(body) + margins, properties=properties)
        )
    body = anydoc_model.numbered(charts.with_word_charts(body, file), file.data, kind)
    found = with_captions(below_captions(body)) + inserted + margins
    document = with_extras(Document(kind, title, found, properties=properties), file, keywords)
    pictures.finish(document)
    document.blocks += asides
    return document


def _inserted(file: File) -> list[Block]:
    """The chunks of other formats that Word would merge in. Their place in the text is not kept."""
    found = []
    for part in linked(file, "word/document.xml", "/aFChunk"):
        chunk = File(Member.of(part, file.zip.read(part)), file.options)
        file.options.check_unpacked(chunk.unzipped_size)
        found += format_of(chunk).read(chunk).blocks
    return found


def _render(file: File) -> Rendition:
    from strongroom_core.library.readers.rendition.office import render_word

    return render_word(file.data, "doc" if "WordDocument" in file.parts else "docx")


FORMAT = Format(
    _read,
    ("docx", "doc", "docm", "dotx"),
    _recognises,
    members=embedded_files,
    version=3,
    render=_render,
)
