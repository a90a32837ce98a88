"""HTML as blocks, for web pages, mail and Markdown.

Gathering text node by node from Python is several times slower than the parse itself. So the
edges of blocks are marked in the tree, the parser returns all the text at once, and that is cut
at the marks.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Block, Document, Symbol
from strongroom_core.library.readers.figures import (
    DECORATION_USES,
    figure,
    is_figure_size,
    is_named_as_decoration,
    unmarked,
    with_captions,
)
from strongroom_core.library.readers.metadata import labelled_properties
from strongroom_core.library.readers.titles import title_of

_EDGE, _LINE, _HELD = "\x01", "\x02", "\x03"
# Those marks where a page has them itself, and NUL, which the parser drops from between words.
_CONTROLS = ("\0", _EDGE, _LINE, _HELD)
_ESCAPED_CONTROL = re.compile(r"&#(?:[xX]0*+|0*+)[1-3](?:;|(?![0-9a-fA-F]))")
_EDGES = re.compile(f"\n?{_EDGE}+\n?")

_NAVIGATION = (
    "[role=navigation], [role=search], .navheader, .navfooter, .breadcrumb, .headerlink,"
    " .mw-editsection, .linenos, .sphinxsidebar, .md-sidebar, .md-header, .md-skip,"
    " .md-content__button, .topNav, .subNav, .bottomNav, .skipNav, .skip-nav, .rst-footer-buttons,"
    " .rst-versions, .viewcode-link, .navbox, .md-source-file,"
    " div.navbar, .bs-sidebar, #mkdocs_search_modal, #mkdocs_keyboard_modal, .table-tabs"
)
_NEEDS_SCRIPTS = re.compile(r"(?is).{0,200}javascript.{0,200}")
_SIDE_BOXES = frozenset(("admonition", "note", "tip", "important", "caution", "warning"))
NEVER_TEXT = ("script", "style", "template", "del", "select", "iframe", "rt")
HEADINGS = {f"h{level}": level for level in range(1, 7)}
BOXES = (
    *("p", "div", "li", "dt", "dd", "blockquote", "section", "article", "aside", "header", "hr"),
    *("footer", "main", "figure", "figcaption", "caption", "address", "summary", "form", "legend"),
    *("center", "button", "text", "table", "td", "th"),
)
_WANTED = frozenset((*NEVER_TEXT, *HEADINGS, *BOXES, "br", "pre", "img", "svg", "sup"))
_WHOLE = frozenset((*HEADINGS, "table", "pre", "p", "dt"))
# XHTML may close these in their own tag. Read as HTML, they would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"<(?:script|title|style|textarea|iframe)\b[^<>]*+(?<=/)>")

# A picture in one of these is part of a text, a control or the site's own frame.
_NO_FIGURES = frozenset((*HEADINGS, "pre", "button", "header", "footer", "svg"))
_MAX_DEPTH = 12
# Flags an element whose words stand for a picture. In a table or a heading they stay words.
FIGURE_ATTRIBUTE = "data-strongroom-figure"
_POINTS_PER_PIXEL = 0.75

_Held = dict[str, list[Block]]


def read_html(
    source: str, *, marks_figures: bool = False, symbols: Sequence[Symbol] = ()
) -> Document:
    """Reads a web page. Each of the `symbols` becomes a heading where the page defines it."""
    tree = parse_page(source)
    stated = tree.head.css_first("title") if tree.head else None
    if symbols and tree.body:
        _name_definitions(tree, tree.body, symbols)
    found = _blocks(tree.body, marks_figures) if tree.body else []
    title = title_of(stated.text() if stated else "", blocks.first_heading(unmarked(found[:9])))
    return Document("html", title, found, properties=labelled_properties(_meta_fields(tree)))


def parse_page(source: str) -> LexborHTMLParser:
    if "xhtml" in source[:500]:
        source = _SELF_CLOSED.sub("", source)
    for control in _CONTROLS:
        source = source.replace(control, " ")
    source = _ESCAPED_CONTROL.sub(" ", source)
    return LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)


def _name_definitions(tree: LexborHTMLParser, body: LexborNode, symbols: Sequence[Symbol]) -> None:
    places = {
        unquote(node.attrs.get(attribute) or ""): node
        for attribute in ("name", "id")
        for node in reversed(body.css(f"[{attribute}]"))
    }
    for name, anchor in dict.fromkeys(symbols):
        if anchor and (node := places.get(anchor)):
            # A heading cannot stand within another, nor in a table's cell or in code.
            holders = [each for each in _ancestors(node) if each.tag in _WHOLE]
            node = holders[-1] if holders else node
            if node.tag != "table" and not (node.tag in HEADINGS and name in node.text()):
                heading = tree.create_node("h6")
                heading.insert_child(name)
                node.insert_before(heading)


def _meta_fields(tree: LexborHTMLParser) -> Iterator[tuple[str, str]]:
    for node in tree.head.iter() if tree.head else ():
        if node.tag == "meta":
            given = node.attributes
            if label := given.get("name") or given.get("property") or given.get("itemprop"):
                yield label, given.get("content") or ""


def _blocks(body: LexborNode, marks_figures: bool) -> list[Block]:
    drop_navigation(body)
    nodes = defaultdict(list)
    for node in [node for node in body.traverse() if node.tag in _WANTED]:
        nodes[node.tag].append(node)
    for tag in NEVER_TEXT:
        _drop(nodes[tag])
    figures = _figures(nodes["img"] + nodes["svg"]) if marks_figures else []
    for node in nodes["sup"]:
        _raise(node)
    for node in nodes["br"]:
        node.insert_before(_LINE)
    for tag in BOXES:
        for node in nodes[tag]:
            node.insert_before(_EDGE)
            node.insert_after(_EDGE)
    held: _Held = {}
    # Every table is judged before any is taken out, or a layout would pass for a table of data.
    for node in [node for node in nodes["table"] if holds_data(node)]:
        captions = "\n\n".join(_flat(caption.text()) for caption in node.css("caption"))
        _hold(node, blocks.paragraphs(captions) + blocks.table(_rows(node)), held)
    for node in nodes["pre"]:
        if _HELD not in (text := node.text()):
            _hold(node, blocks.code(_EDGES.sub("\n", text).replace(_LINE, "\n")), held)
    for tag, level in HEADINGS.items():
        for node in nodes[tag]:
            if _HELD not in (text := node.text()):
                line = _flat(text).removesuffix("¶")
                # The title of a box would otherwise name all that follows the box.
                is_title = is_side_box(node.parent)
                _hold(
                    node, blocks.paragraphs(line) if is_title else blocks.heading(line, level), held
                )
    captioned = set()
    for node, description in figures:
        holder = next((each for each in _ancestors(node) if each.tag == "figure"), None)
        if holder and holder.mem_id not in captioned:
            captioned.add(holder.mem_id)
            caption = holder.css_first("figcaption")
        else:
            caption = None
        words = blocks.plain_line(_flat(caption.text())) if caption else ""
        if caption and _HELD not in words and description in ("", words):
            description = words
            _drop([caption])
        key = f"{_HELD}{len(held)}"
        held[key] = figure(description)
        if node.parent:
            node.insert_before(_EDGE + key + _EDGE)
    described = body.css(f"[{FIGURE_ATTRIBUTE}]") if marks_figures else []
    for node in described:
        if _HELD not in (text := node.text()):
            _hold(node, figure(_flat(text)), held)
    found = _cut(body.text(), held)
    return with_captions(found) if figures or described else found


def _raise(node: LexborNode) -> None:
    before, text = node.prev, node.text()
    if before and (raised := blocks.raised(before.text(), text)) != text:
        node.insert_before(raised)
        _drop([node])


def _figures(pictures: list[LexborNode]) -> list[tuple[LexborNode, str]]:
    """The pictures that are figures, each with its alternative text."""
    uses = Counter(node.attrs.get("src") or node.mem_id for node in pictures)
    return [
        (node, blocks.plain_line(node.attrs.get("alt") or node.attrs.get("aria-label") or ""))
        for node in pictures
        if uses[node.attrs.get("src") or node.mem_id] < DECORATION_USES and _is_figure(node)
    ]


def _is_figure(picture: LexborNode) -> bool:
    attributes = {name: value or "" for name, value in picture.attributes.items()}
    around = {each.tag for each in _ancestors(picture)}
    source = attributes.get("src", "")
    names = [attributes.get(name, "") for name in ("alt", "class", "id")]
    names += [] if source.startswith("data:") else [source]
    is_hidden = attributes.get("role") == "presentation" or attributes.get("aria-hidden") == "true"
    if is_hidden or around & _NO_FIGURES:
        return False
    if "figure" in around:
        return True
    if is_named_as_decoration(*names):
        return False
    sizes = (attributes.get(side, "").removesuffix("px")[:9] for side in ("width", "height"))
    if sides := [int(size) * _POINTS_PER_PIXEL for size in sizes if size.isdecimal()]:
        return is_figure_size(sides[0], sides[-1])
    # An empty alternative text is how a page says that a picture is decoration.
    return picture.tag == "img" and attributes.get("alt") != "" and _stands_alone(picture)


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    for _ in range(_MAX_DEPTH):
        if not (parent := node.parent):
            return
        yield (node := parent)


def _stands_alone(picture: LexborNode) -> bool:
    """Whether no words run up to it or on from it, as they do round an icon."""
    node = picture.parent if picture.parent and picture.parent.tag == "a" else picture
    beside = (each for each in (node.prev, node.next) if each and each.tag == "-text")
    return not any(each.text().strip() for each in beside)


def drop_navigation(body: LexborNode) -> None:
    _drop(body.css("nav"))
    _drop([node for node in body.css(_NAVIGATION) if node.tag != "body"])
    _drop([node for node in body.css("noscript") if _NEEDS_SCRIPTS.fullmatch(node.text())])
    # Where a page marks its main part, a footer beside that part is the whole site's.
    node = body.css_first("main, [role=main]")
    while node and node.tag != "body" and (parent := node.parent):
        _drop(
            [other for other in parent.iter() if _is_footer(other) and other.mem_id != node.mem_id]
        )
        node = parent


def is_side_box(node: LexborNode | None) -> bool:
    classes = (node.attrs.get("class") or "").split() if node else []
    return bool(node and node.tag == "aside") or not _SIDE_BOXES.isdisjoint(classes)


def _is_footer(node: LexborNode) -> bool:
    return node.tag == "footer" or (node.tag == "div" and node.attrs.get("class") == "footer")


def _drop(nodes: list[LexborNode]) -> None:
    for node in nodes:
        # Not recursive: the nodes below it stay whole, and some are still to be visited.
        node.decompose(recursive=False)


def holds_data(table: LexborNode) -> bool:
    is_layout = len(table.css("table, pre, h1, h2, h3, h4")) > 1
    return not is_layout and bool(table.css_first(":is(td, th) ~ :is(td, th)"))


def _rows(table: LexborNode) -> list[list[str]]:
    return blocks.spread(
        [
            (_flat(cell.text()), span_of(cell, "colspan"), span_of(cell, "rowspan"))
            for cell in row.iter()
            if cell.tag in ("td", "th")
        ]
        for row in table.css("tr")
    )


def span_of(cell: LexborNode, name: str) -> int:
    value = cell.attrs.get(name)
    return int(value[:9]) if value and value.isdecimal() else 1


def _flat(text: str) -> str:
    return text.replace(_EDGE, " ").replace(_LINE, " ").strip()


def _hold(node: LexborNode, found: list[Block], held: _Held) -> None:
    """Leaves a key in the text where the finished blocks belong."""
    key = f"{_HELD}{len(held)}"
    held[key] = found
    if node.parent:
        node.insert_before(_EDGE + key + _EDGE)
        _drop([node])


def _cut(text: str, held: _Held) -> list[Block]:
    found: list[Block] = []
    text = text.replace("\xad", "")
    for space in "\n\t\r\f\xa0":
        text = text.replace(space, " ")
    for part in filter(None, map(str.strip, text.split(_EDGE))):
        if part in held:
            found += held[part]
        elif _LINE in part:
            found += blocks.paragraphs("\n".join(map(blocks.plain_line, part.split(_LINE))))
        else:
            found.append(Block("paragraph", " ".join(part.split()) if "  " in part else part))
    return found
