"""OpenDocument: ODT, ODS, ODP and ODG."""

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import CANNOT_UNLOCK, Document
from strongroom_core.library.readers.figures import unmarked, with_captions
from strongroom_core.library.readers.format import File, Format
from strongroom_core.library.readers.office.embedded import opendocument_objects
from strongroom_core.library.readers.office.extras import read_pictures, with_extras
from strongroom_core.library.readers.office.package import parsed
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
    asides = opendocument.take_asides(body) if document.type == "odt" else []
    if document.type == "odt":
        document.blocks = anydoc_model.numbered(opendocument.blocks_of(body), file.data, "odt")
    elif document.type == "ods":
        for sheet in body.iterfind("{*}table"):
            document.blocks += opendocument.sheet_blocks(sheet)
    else:
        for document.pages, slide in enumerate(body.iterfind("{*}page"), 1):
            notes = opendocument.take_asides(slide, document.pages)
            document.blocks += opendocument.blocks_of(slide, document.pages) + notes
    stated, document.properties, keywords = opendocument_summary(file)
    words = unmarked(document.blocks)
    opening = "" if document.type == "ods" else blocks.first_heading(words)
    document.title = title_of(stated, opendocument.styled_title(content) or opening)
    document.blocks = with_captions(document.blocks) if words else []
    if not words:
        read_pictures(document, file)
    if not document.pages:
        margins = parsed(file, "styles.xml").findall(".//{*}master-page")
        document.blocks += dict.fromkeys(unmarked(opendocument.blocks_of(margins)))
    document = with_extras(document, file, keywords) if words else document
    document.blocks += asides
    return document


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
