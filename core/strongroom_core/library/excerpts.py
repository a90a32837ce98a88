"""Makes a passage of any stretch of a document, such as what the user selected."""

import re
from bisect import bisect_right
from dataclasses import replace

from strongroom_core.base.documents.passage import Passage, Span
from strongroom_core.base.text.quotations import whole_words
from strongroom_core.base.text.scripts import UNSPACED
from strongroom_core.library.ingest.table_headers import TableHeaders
from strongroom_core.library.readers.document import block_starts
from strongroom_core.library.store.documents import StoredDocument

# A longer row is prose in a table's frame.
_ROW_CHARS = 600
_UNSPACED = re.compile(f"[{UNSPACED}]")


class Excerpts:
    """Turns spans of one document into passages."""

    def __init__(self, document: StoredDocument) -> None:
        self._document = document
        self._starts = block_starts(document.blocks)

    def at(self, span: Span) -> Passage:
        """The words, with the page, headings and table header that they stand under."""
        document, (start, end) = self._document, span
        own = next((each for each in document.passages if each.end > start), document.passages[-1])
        header, table = "", self._table_at(start)
        # Above part of a row, a header would name the wrong columns.
        if table is not None and document.text[start - 1 : start] in "\n":
            header = TableHeaders(document.blocks, self._starts).before(table, start)
        text = document.text[start:end]
        return replace(own, text=text, start=start, end=end, table_header=header)

    def widened(self, span: Span) -> Span:
        """The span as whole words, and in a table as whole rows, since a number needs its label."""
        text = self._document.text
        start, end = span if _UNSPACED.search(text, *span) else whole_words(text, span)
        first, after = (
            text.rfind("\n", 0, start) + 1,
            (text.find("\n", end) + 1 or len(text) + 1) - 1,
        )
        is_row = self._table_at(start) is not None and start - first <= _ROW_CHARS
        ends_in_row = self._table_at(end - 1) is not None and after - end <= _ROW_CHARS
        return first if is_row else start, after if ends_in_row else end

    def _table_at(self, offset: int) -> int | None:
        index = bisect_right(self._starts, offset) - 1
        blocks = self._document.blocks[index : index + 1]
        return index if blocks and blocks[0].kind == "table" else None
