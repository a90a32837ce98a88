"""A search's hits as rows for a spreadsheet."""

from collections.abc import Callable

from strongroom_core.base.documents.passage import Passage
from strongroom_core.search.results import Hit
from strongroom_core.work.workspace.exports.sheets import ExportValue

MAX_EXPORTED_HITS = 5000
HEADER = (
    *("Title", "File", "Date", "Dated by", "Author or sender", "Type", "Source"),
    *("Page", "Section", "Passage", "Not read because", "Path", "Copies"),
)


def hit_row(hit: Hit, text_of: Callable[[Passage], str]) -> list[ExportValue]:
    row, passage = hit.document, hit.passage
    dated_by = "the file" if row.properties.date is None else "the document"
    return [
        *(row.title, row.name, row.day or "", dated_by if row.day else ""),
        *(row.properties.sender or row.properties.author, row.type, row.source),
        (passage.page_name if passage.page_label else passage.page) or "",
        *(passage.section, text_of(passage), hit.problem.detail if hit.problem else ""),
        *(row.path, "\n".join(row.copies)),
    ]
