"""HTML as blocks, for web pages, mail, e-books and Markdown.

Visiting every node from Python is several times slower than the parse itself. So the edges of
blocks are marked in the tree, the parser returns all the text at once, and that is cut at the
marks.
"""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from strongroom_core.readers import blocks
from strongroom_core.readers.document import Block, Document

_EDGE, _LINE, _HELD = "\x01", "\x02", "\x03"

_NEVER_TEXT = ["script", "style", "template", "nav", "del", "select", "iframe", "rt"]
_NAVIGATION = (
    "[role=navigation], [role=search], .navheader, .navfooter, .breadcrumb, .breadcrumbs,"
    " .headerlink, .id_link, .mw-editsection, .linenos"
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BOXES = (
    *("p", "div", "li", "dt", "dd", "ul", "ol", "dl", "blockquote", "section", "article", "aside"),
    *("header", "footer", "main", "figure", "figcaption", "caption", "address", "summary", "hr"),
    *("form", "legend", "center", "button", "text"),
)
_MAX_SPAN = 1000


def read_html(source: str) -> Document:
    tree = LexborHTMLParser(source)
    titles = tree.head.css("title") if tree.head else []
    found = _blocks(tree) if tree.body else []
    title = blocks.one_line(titles[0].text()) if titles else ""
    return Document("html", title or blocks.first_heading(found), found)


def _blocks(tree: LexborHTMLParser) -> list[Block]:
    _drop_navigation(tree)
    for node in tree.tags("br"):
        node.insert_before(_LINE)
    for tag in _BOXES:
        for node in tree.tags(tag):
            node.insert_before(_EDGE)
            node.insert_after(_EDGE)
    held = _hold_tables(tree) if tree.tags("table") else {}
    for node in tree.tags("pre"):
        _hold(node, blocks.code(node.text().replace(_EDGE, "").replace(_LINE, "\n")), held)
    for tag, level in _HEADINGS.items():
        for node in tree.tags(tag):
            if _HELD not in (text := node.text()):
                _hold(node, blocks.heading(_flat(text).removesuffix("¶"), level), held)
    return _cut(tree.body.text() if tree.body else "", held)


def _drop_navigation(tree: LexborHTMLParser) -> None:
    tree.strip_tags(_NEVER_TEXT)
    for node in tree.css(_NAVIGATION):
        if node.tag not in ("html", "body"):
            node.decompose(recursive=False)
    # Where a page marks its main part, a footer outside that part is the whole site's.
    if main := tree.css_first("main, [role=main]"):
        own = {node.mem_id for node in main.css("footer, .footer")}
        for node in tree.css("footer, .footer"):
            if node.mem_id not in own:
                node.decompose(recursive=False)


def _hold_tables(tree: LexborHTMLParser) -> dict[str, list[Block]]:
    held: dict[str, list[Block]] = {}
    layout = [
        node for node in tree.tags("table") if node.css_first("td :is(table, pre, h1, h2, h3, h4)")
    ]
    for_layout = {node.mem_id for node in layout}
    for node in tree.tags("table"):
        rows = [] if node.mem_id in for_layout else _rows(node)
        if any(len(row) > 1 for row in rows):
            captions = [_flat(caption.text()) for caption in node.css("caption")]
            _hold(node, blocks.paragraphs("\n\n".join(captions)) + blocks.table(rows), held)
    for tag in ("table", "td", "th"):
        for node in tree.tags(tag):
            node.insert_before(_EDGE)
            node.insert_after(_EDGE)
    return held


def _rows(table: LexborNode) -> list[list[str]]:
    """A merged cell leaves the places that it covers empty, so later cells keep their column."""
    rows = []
    covered_until: dict[int, int] = {}
    for number, line in enumerate(table.css("tr")):
        row: list[str] = []
        for cell in line.iter():
            while covered_until.get(len(row), 0) > number:
                row.append("")
            spans = cell.attributes
            across = _span(spans.get("colspan"))
            if (down := _span(spans.get("rowspan"))) > 1:
                covered_until |= dict.fromkeys(range(len(row), len(row) + across), number + down)
            row += [_flat(cell.text()), *[""] * (across - 1)]
        rows.append(row)
    return rows


def _span(value: str | None) -> int:
    return min(max(int(value[:9]), 1), _MAX_SPAN) if value and value.isdecimal() else 1


def _flat(text: str) -> str:
    return text.replace(_EDGE, " ").replace(_LINE, " ").strip()


def _hold(node: LexborNode, found: list[Block], held: dict[str, list[Block]]) -> None:
    """Leaves a key in the text where the finished blocks belong."""
    key = f"{_HELD}{len(held)}"
    held[key] = found
    node.insert_before(_EDGE + key + _EDGE)
    node.decompose(recursive=False)


def _cut(text: str, held: dict[str, list[Block]]) -> list[Block]:
    found: list[Block] = []
    for piece in filter(None, map(str.strip, text.replace("\xad", "").split(_EDGE))):
        if piece in held:
            found += held[piece]
        elif _LINE in piece:
            found += blocks.paragraphs("\n".join(map(blocks.one_line, piece.split(_LINE))))
        else:
            found.append(Block("paragraph", " ".join(piece.split())))
    return found
