"""Word and PowerPoint files as renditions, from office-oxide's model."""

from base64 import b64decode
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Literal

from strongroom_core.library.readers.document import Block
from strongroom_core.library.readers.office import anydoc_model, oxide_model
from strongroom_core.library.readers.office.oxide_model import OxideNode, aside_of, text_of
from strongroom_core.library.readers.rendered import GridCell, Picture, Rendition
from strongroom_core.library.readers.rendition.builder import Builder

_EMU_PER_PIXEL, _TWIPS_PER_INDENT = 9525, 600
_FLAGS = {"bold": "bold", "italic": "italic", "strikethrough": "struck"}
_ALIGNMENTS = {"superscript": "raised", "subscript": "lowered"}
# How many times the size of the body text each of these is, at least.
_SIZES = {"largest": 1.7, "large": 1.25}


def render_word(data: bytes, kind: Literal["doc", "docx"]) -> Rendition:
    sections = oxide_model.parse(data, kind)["sections"]
    nodes = [node for section in sections for node in section["elements"]]
    writer = _Writer(nodes)
    paragraphs = list(_paragraphs(nodes))
    plain = [Block("paragraph", text_of(node).strip()) for node in paragraphs]
    labelled = anydoc_model.numbered(plain, data, kind)
    for node, before, after in zip(paragraphs, plain, labelled, strict=True):
        node["label"] = after.text.removesuffix(before.text).strip()
    writer.add(nodes)
    writer.add_asides()
    return writer.builder.rendition()


def render_slides(data: bytes, kind: Literal["ppt", "pptx"]) -> Rendition:
    writer = _Writer([])
    for number, slide in enumerate(oxide_model.parse(data, kind)["sections"], 1):
        with writer.builder.block(page=number):
            writer.hold_asides(slide["elements"])
            writer.add(slide["elements"])
            writer.add_asides()
            if oxide_model.blocks_of(slide.get("speaker_notes")):
                writer.add_aside("Speaker notes", slide["speaker_notes"])
    return writer.builder.rendition(is_paged=True)


def _paragraphs(nodes: Iterable[OxideNode]) -> Iterator[OxideNode]:
    for node in nodes:
        if node.get("type") in ("paragraph", "heading"):
            yield from [node] if text_of(node).strip() else []
        elif node.get("type") != "code_block":
            for inner in (node.get("content"), node.get("items"), [node.get("nested")]):
                yield from _paragraphs(filter(None, inner or ()))


class _Writer:
    def __init__(self, nodes: list[OxideNode]) -> None:
        self.builder = Builder()
        # Comments and notes that are still to be shown, by their kind and id, and their numbers.
        self._asides: dict[tuple[str, object], list[OxideNode]] = {}
        self._numbers: dict[tuple[str, object], int] = {}
        self.hold_asides(nodes)
        sizes: Counter[int] = Counter()
        for run in (run for node in _paragraphs(nodes) for run in node["content"]):
            sizes[run.get("font_size_half_pt") or 0] += len(run.get("text") or "")
        self._body_size = max(sizes, key=sizes.__getitem__, default=0) or (22 if nodes else 0)

    def hold_asides(self, nodes: Iterable[OxideNode]) -> None:
        for node in nodes:
            if aside := aside_of(node):
                kind = "comment" if aside == "comment" else node["type"]
                self._asides.setdefault((kind, node.get("id")), []).append(node)

    def add(self, nodes: Iterable[OxideNode] | None) -> None:
        for node in nodes or ():
            if not aside_of(node):
                self._add(node)

    def add_asides(self) -> None:
        for key in list(self._asides):
            self._add_held(key)

    def add_aside(self, title: str, nodes: list[OxideNode], anchor: str = "") -> None:
        with self.builder.box("aside"):
            self.builder.anchors += [anchor] if anchor else []
            self.builder.paragraph(title, kind="caption")
            self.add(nodes)

    def _add_held(self, key: tuple[str, object]) -> None:
        for node in self._asides.pop(key, ()):
            if key[0] == "comment":
                title = f"Comment by {node['author']}" if node.get("author") else "Comment"
            else:
                title = f"{key[0].capitalize()} {self._numbers.get(key, '')}"
            self.add_aside(title, node["content"], f"{key[0]} {key[1]}")

    def _add(self, node: OxideNode) -> None:
        builder = self.builder
        match node.get("type"):
            case "paragraph" | "heading":
                self._paragraph(node)
            case "code_block":
                builder.paragraph(node["content"], kind="code")
            case "image":
                width = (node.get("display_width_emu") or 0) // _EMU_PER_PIXEL
                description = " ".join((node.get("alt_text") or "").split())
                with builder.block():
                    builder.picture(Picture(b64decode(node.get("data") or ""), description, width))
            case "list":
                self._list(node)
            case "table":
                rows = node["rows"]
                builder.table([[self._cell(c, r) for c in r.get("cells") or ()] for r in rows])
            case _:
                self.add(node.get("content"))

    def _cell(self, cell: OxideNode, row: OxideNode) -> GridCell:
        across, down = cell.get("col_span") or 1, cell.get("row_span") or 1
        fill = partial(self.add, cell.get("content"))
        return self.builder.cell(fill, across, down, is_header=bool(row.get("is_header")))

    def _list(self, node: OxideNode) -> None:
        for number, item in enumerate(node.get("items") or (), node.get("start_number") or 1):
            with self.builder.item(f"{number}." if node.get("ordered") else ""):
                self.add(item.get("content"))
                if nested := item.get("nested"):
                    self.builder.label = ""
                    self._list(nested)

    def _paragraph(self, node: OxideNode) -> None:
        builder, is_heading = self.builder, node["type"] == "heading"
        form: dict[str, object] = {"align": node.get("alignment") or ""}
        if is_heading:
            form |= {"kind": "heading", "level": node.get("level") or 1}
        elif not builder.form.indent:
            form["indent"] = max(node.get("indent_left_twips") or 0, 0) // _TWIPS_PER_INDENT
        with builder.block(**form):
            if label := node.get("label"):
                builder.label = "" if is_heading else label
                builder.text(f"{label} " if is_heading else "")
            for inline in node.get("content") or ():
                self._inline(inline, is_heading)
        for inline in node.get("content") or ():
            if inline["type"] == "comment_ref":
                self._add_held(("comment", inline.get("comment_id")))

    def _inline(self, inline: OxideNode, is_heading: bool) -> None:
        kind = inline["type"]
        if kind == "line_break":
            self.builder.text("\n")
        elif kind in ("footnote_ref", "endnote_ref"):
            key = kind.removesuffix("_ref"), inline.get("note_id")
            number = self._numbers.setdefault(key, 1 + sum(k[0] == key[0] for k in self._numbers))
            self.builder.text(str(number), "raised", f"#{key[0]} {key[1]}")
        elif text := inline.get("text"):
            styles = [style for flag, style in _FLAGS.items() if inline.get(flag)]
            styles += [_ALIGNMENTS.get(str(inline.get("vertical_align")).lower(), "")]
            styles += ["underlined"] if inline.get("underline") not in (None, "none") else []
            if self._body_size and not is_heading:
                times = (inline.get("font_size_half_pt") or 0) / self._body_size
                styles += [size for size, least in _SIZES.items() if times >= least][:1]
            self.builder.text(text, " ".join(filter(None, styles)), inline.get("hyperlink") or "")
