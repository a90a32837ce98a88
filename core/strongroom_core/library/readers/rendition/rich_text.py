"""OpenDocument text and RTF as renditions, from anydoc's model."""

from collections.abc import Iterable
from functools import partial

import anydoc

from strongroom_core.library.readers.office.anydoc_model import list_label
from strongroom_core.library.readers.rendered import GridCell, Picture, Rendition
from strongroom_core.library.readers.rendition.builder import Builder
from strongroom_core.library.readers.rendition.code import add_code

_STYLES = {"bold": "bold", "italic": "italic", "strike": "struck", "code": "code"}


def render_rich_text(data: bytes, kind: anydoc.Format) -> Rendition:
    document = anydoc.to_document(data, kind)
    writer = _Writer(document)
    writer.add(document.blocks)
    for number, note in enumerate(document.notes, 1):
        with writer.builder.box("aside"):
            writer.builder.anchors.append(f"note {note.id}")
            writer.builder.paragraph(f"{note.kind.capitalize()} {number}", kind="caption")
            writer.add(note.blocks)
    return writer.builder.rendition()


class _Writer:
    def __init__(self, document: anydoc.Document) -> None:
        self.builder = Builder()
        self._assets = document.assets
        self._numbers = {note.id: number for number, note in enumerate(document.notes, 1)}

    def add(self, nodes: Iterable[anydoc.Block]) -> None:
        builder = self.builder
        for node in nodes:
            builder.anchors += [node.anchor] if node.anchor else []
            if listed := node.list:
                for number, item in enumerate(listed.items, listed.start):
                    label = item.marker_label or list_label(number, listed.marker)
                    with builder.item("" if listed.marker == "bullet" else label.strip()):
                        self.add(item.blocks)
            elif table := node.table:
                self._table(table)
            elif node.text:
                add_code(builder, node.text, node.lang or "")
            elif node.blocks:
                with builder.box("quote"):
                    self.add(node.blocks)
            else:
                is_heading = node.kind == "heading"
                with builder.block(
                    **{"kind": "heading", "level": node.level} if is_heading else {}
                ):
                    self._inlines(node.content, "")

    def _table(self, table: anydoc.Table) -> None:
        rows = [[slot.cell for slot in row if slot.cell] for row in table.grid]
        if table.kind == "layout":
            self.add(block for row in rows for cell in row for block in cell.blocks)
            return
        headers = table.header_rows
        self.builder.table([[self._cell(c, at < headers) for c in r] for at, r in enumerate(rows)])

    def _cell(self, cell: anydoc.Cell, is_header: bool) -> GridCell:
        fill = partial(self.add, cell.blocks)
        return self.builder.cell(fill, cell.col_span, cell.row_span, is_header=is_header)

    def _inlines(self, inlines: list[anydoc.Inline] | None, link: str) -> None:
        builder = self.builder
        for inline in inlines or ():
            if target := inline.target:
                self._inlines(inline.content, "#" * (target.kind == "anchor") + target.value)
            elif source := inline.source:
                data = b"" if source.asset_id is None else self._assets[source.asset_id].data
                builder.picture(Picture(data, " ".join((inline.alt or "").split())), link)
            elif inline.note_id in self._numbers:
                builder.text(
                    str(self._numbers[inline.note_id]), "raised", f"#note {inline.note_id}"
                )
            elif inline.anchor:
                builder.anchors.append(inline.anchor)
            else:
                styles = (
                    style for flag, style in _STYLES.items() if getattr(inline.style, flag, 0)
                )
                text = "\n" if inline.kind == "line_break" else inline.text or ""
                builder.text(text, " ".join(styles), link)
