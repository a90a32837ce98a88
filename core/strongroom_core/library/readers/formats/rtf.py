"""Rich Text Format."""

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import CUT_OFF, Document
from strongroom_core.library.readers.format import File, Format
from strongroom_core.library.readers.office.embedded import rtf_objects
from strongroom_core.library.readers.office.extras import with_extras
from strongroom_core.library.readers.office.summary import rtf_summary
from strongroom_core.library.readers.rendered import Rendition
from strongroom_core.library.readers.titles import title_of


def _read(file: File) -> Document:
    from strongroom_core.library.readers.office.rtf import read_rich_text

    found = read_rich_text(file.data[file.data.index(b"{") :])
    groups = file.data.replace(b"\\\\", b"").replace(b"\\{", b"").replace(b"\\}", b"")
    is_whole = groups.count(b"{") <= groups.count(b"}") or b"\\bin" in groups
    problem = None if is_whole else CUT_OFF
    stated, properties, keywords = rtf_summary(file)
    title = title_of(stated, blocks.first_heading(found))
    document = Document("rtf", title, found, problem=problem, properties=properties)
    return with_extras(document, file, keywords)


def _render(file: File) -> Rendition:
    from strongroom_core.library.readers.office.rtf import as_typed
    from strongroom_core.library.readers.rendition.rich_text import render_rich_text

    return render_rich_text(as_typed(file.data[file.data.index(b"{") :]), "rtf")


FORMAT = Format(
    _read,
    ("rtf",),
    lambda file: file.opening.startswith(b"{\\rtf"),
    members=rtf_objects,
    version=2,
    render=_render,
)
