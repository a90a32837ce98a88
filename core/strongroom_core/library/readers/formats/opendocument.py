"""OpenDocument: ODT, ODS, ODP and ODG."""

from xml.etree.ElementTree import Element

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import CANNOT_UNLOCK, Block, Document
from strongroom_core.library.readers.figures import unmarked, with_captions
from strongroom_core.library.readers.format import File, Format
from strongroom_core.library.readers.office.embedded import opendocument_objects
from strongroom_core.library.readers.office.extras import with_extras
from strongroom_core.library.readers.office.package import parsed
from strongroom_core.library.readers.office.pictures import (
    PictureTexts,
    below_captions,
    drawn_on_each,
)
from strongroom_core.library.readers.office.summary import opendocument_summary
from strongroom_core.library.readers.rendered import Rendition
from strongroom_core.library.readers.titles import title_of

_KINDS = {b"text": "odt", b"spreadsheet": "ods", b"presentation": "odp", b"graphics": "odg"}
_MEDIA_TYPE = b"application/vnd.oasis.opendocument."


def _kind(file: File) -> str | None:
    stated = file.zip.open("mimetype").read(200).strip() if "mimetype" in file.parts else b""
    return _KINDS.get(stated.removeprefix(_MEDIA_TYPE).partition(b"-")[0])


def _read(file: File) -> Document:
    from strongroom_core.library.readers.office import anydoc_model, opendocument

    document = Document(_kind(file) or "")
    if parsed(file, "META-INF/manifest.xml").findall(".//{*}encryption-data"):
        return Document(document.type, problem=CANNOT_UNLOCK)
    content = parsed(file, "content.xml")
    (body,) = content.findall("{*}body/*")
    is_text = document.type == "odt"
    parts = [body] if is_text else body.findall("{*}table" if document.type == "ods" else "{*}page")
    asides = opendocument.take_asides(body) if is_text else []
    typed, notes = _typed(document, parts)
    words = unmarked(blocks.by_page([block for part in typed for block in part] + notes))
    seen: list[list[Block]] = [[] for _ in parts]
    pictures = PictureTexts(file, is_scan=not words)
    if pictures and is_text:
        pictures.insert_in_opendocument(body)
        typed = [below_captions(opendocument.blocks_of(body))]
    elif pictures:
        seen = pictures.at(drawn_on_each(file, content, parts), is_paged=bool(document.pages))
    if is_text:
        typed = [anydoc_model.numbered(typed[0], file.data, "odt")]
        words = words and unmarked(typed[0])
    stated, document.properties, keywords = opendocument_summary(file)
    opening = "" if document.type == "ods" else blocks.first_heading(words)
    document.title = title_of(stated, opendocument.styled_title(content) or opening)
    for own, texts in zip(typed, seen, strict=True):
        document.blocks += (with_captions(own) if words else unmarked(own)) + texts
    document.blocks = blocks.by_page(document.blocks + notes)
    pictures.finish(document, is_divided=not is_text)
    if not document.pages:
        margins = parsed(file, "styles.xml").findall(".//{*}master-page")
        document.blocks += dict.fromkeys(unmarked(opendocument.blocks_of(margins)))
    document = with_extras(document, file, keywords) if words else document
    document.blocks += asides
    return document


def _typed(document: Document, parts: list[Element]) -> tuple[list[list[Block]], list[Block]]:
    """The blocks of each sheet or slide, or of the text, and the notes. Counts the pages."""
    from strongroom_core.library.readers.office import opendocument

    if document.type == "odt":
        return [opendocument.blocks_of(body) for body in parts], []
    if document.type == "ods":
        return [opendocument.sheet_blocks(sheet) for sheet in parts], []
    typed, notes = [], []
    for document.pages, slide in enumerate(parts, 1):
        notes += opendocument.take_asides(slide, document.pages)
        typed.append(opendocument.blocks_of(slide, document.pages))
    return typed, notes


def _render(file: File) -> Rendition:
    from strongroom_core.library.readers.office.opendocument import sheet_rows
    from strongroom_core.library.readers.rendition.rich_text import render_rich_text
    from strongroom_core.library.readers.rendition.sheets import render_sheets

    if _kind(file) == "odt":
        return render_rich_text(file.data, "odt")
    if _kind(file) == "ods":
        sheets = parsed(file, "content.xml").iterfind("{*}body/*/{*}table")
        return render_sheets(map(sheet_rows, sheets))
    return Rendition(is_paged=True)


FORMAT = Format(
    _read,
    tuple(_KINDS.values()),
    lambda file: bool(_kind(file)),
    members=opendocument_objects,
    version=4,
    render=_render,
)
