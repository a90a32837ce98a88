"""HTML as a rendition. Its scripts, styles and frames are left behind."""

import re
from collections.abc import Callable
from functools import partial

from selectolax.lexbor import LexborNode

from strongroom_core.library.readers import html
from strongroom_core.library.readers.office.anydoc_model import list_label
from strongroom_core.library.readers.rendered import BoxLook, GridCell, Picture
from strongroom_core.library.readers.rendition.builder import Builder
from strongroom_core.library.readers.rendition.code import add_code, token_style

_STYLES = {
    **dict.fromkeys(("b", "strong"), "bold"),
    **dict.fromkeys(("i", "em", "cite", "dfn", "var"), "italic"),
    **dict.fromkeys(("code", "tt", "kbd", "samp"), "code"),
    **dict.fromkeys(("s", "strike"), "struck"),
    **{"u": "underlined", "sup": "raised", "sub": "lowered"},
}
_SKIPPED = frozenset((*html.NEVER_TEXT, "-comment", "input", "textarea", "title"))
_BLOCKS = frozenset((*html.BOXES, "dl", "tr", "details", "fieldset")) - {"text", "button"}
_SIGNATURE = re.compile(r"\bsig\b|signature|memproto|code-header")
_WARNING = re.compile(r"\b(?:warning|caution|danger|error|attention|deprecated)\b")
_LANGUAGE = re.compile(r"\blang(?:uage)?-([\w+#-]+)")
_ALIGNED = re.compile(r"text-align: *(center|right)")
_PIXELS = re.compile(r"(\d{1,5})(?:px)?")
_LIST_STYLES = {"a": "lower_alpha", "A": "upper_alpha", "i": "lower_roman", "I": "upper_roman"}
_Attributes = dict[str, str | None]


class WebPage:
    """Adds pages to a builder. `link` and `picture` can say what an address stands for."""

    def __init__(
        self,
        builder: Builder,
        link: Callable[[str], str] = str,
        picture: Callable[[str], bytes] = lambda address: b"",
    ) -> None:
        self._builder, self._link, self._picture = builder, link, picture
        self._is_code = False
        self._handlers = {
            **dict.fromkeys(("ul", "ol", "menu"), self._list),
            **dict.fromkeys(("img", "object", "svg"), self._image),
            **{"pre": self._code, "table": self._table},
        }

    def add(self, source: str) -> None:
        if body := html.parse_page(source).body:
            html.drop_navigation(body)
            self._children(body, "", "")
            self._builder.end()

    def _children(self, parent: LexborNode, style: str, link: str) -> None:
        builder = self._builder
        for node in parent.iter(include_text=True):
            tag = node.tag or ""
            if tag == "-text":
                write = builder.text if self._is_code else builder.words
                write(node.text_content or "", style, link)
            elif tag not in _SKIPPED:
                self._element(node, tag, style, link)

    def _element(self, node: LexborNode, tag: str, style: str, link: str) -> None:
        builder, given = self._builder, node.attributes
        is_block = tag in _BLOCKS or tag in html.HEADINGS
        if is_block and not self._is_code:
            builder.end()
        if name := given.get("id") or (tag == "a" and given.get("name")):
            builder.anchors.append(self._link(f"#{name}")[1:])
        classes = given.get("class") or ""
        if tag == "br":
            builder.text("\n", style)
        elif handler := self._handlers.get(tag):
            handler(node, given, style, link)
        elif is_block and not self._is_code:
            self._block(node, tag, given, style, link)
        else:
            if tag == "a" and (address := given.get("href")):
                link = self._link(address.strip())
            own = _STYLES.get(tag) or (classes and self._class_style(classes))
            self._children(node, f"{style} {own}" if own else style, link)
            if is_block:
                builder.text("\n")

    def _class_style(self, classes: str) -> str:
        if self._is_code:
            return token_style(classes)
        return "bold" if "descname" in classes or "element-name" in classes else ""

    def _block(self, node: LexborNode, tag: str, given: _Attributes, style: str, link: str) -> None:
        builder, classes = self._builder, given.get("class") or ""
        form: dict[str, object] = {}
        aligned = _ALIGNED.search(given.get("style") or "")
        if align := (aligned and aligned[1]) or given.get("align") or tag:
            form |= {"align": align} if align in ("center", "right") else {}
        if tag == "hr":
            builder.rule()
        elif _SIGNATURE.search(classes) or (tag == "dt" and _is_api(node, given)):
            form["kind"] = "signature"
        elif (
            tag in html.HEADINGS and html.is_side_box(node.parent)
        ) or "admonition-title" in classes:
            form["kind"] = "term"
        elif tag in html.HEADINGS:
            form |= {"kind": "heading", "level": html.HEADINGS[tag]}
        elif tag in ("dt", "summary", "legend") or classes in ("rubric", "title"):
            form["kind"] = "term"
        elif tag in ("caption", "figcaption"):
            form["kind"] = "caption"
        elif tag == "dd":
            form["indent"] = builder.form.indent + 1
        if tag == "li":
            scope = builder.item()
        elif look := _box_look(node, tag, classes):
            scope = builder.box(look)
        elif form:
            scope = builder.block(**form)
        else:
            self._children(node, style, link)
            builder.end()
            return
        with scope:
            self._children(node, style, link)

    def _list(self, node: LexborNode, given: _Attributes, style: str, link: str) -> None:
        builder, start = self._builder, given.get("start") or ""
        number = int(start[:9]) if start.isdecimal() else 1
        for child in node.iter(include_text=True):
            if child.tag == "li":
                kind = _LIST_STYLES.get(given.get("type") or "", "")
                with builder.item(list_label(number, kind) if node.tag == "ol" else ""):
                    builder.anchors += [self._link(f"#{child.id}")[1:]] if child.id else []
                    self._children(child, style, link)
                number += 1
            elif child.tag == "-text":
                builder.words(child.text_content or "", style, link)
            elif child.tag not in _SKIPPED:
                with builder.block(indent=builder.form.indent + 1):
                    self._element(child, child.tag or "", style, link)

    def _code(self, node: LexborNode, given: _Attributes, style: str, link: str) -> None:
        classes = given.get("class") or ""
        inner = node.css_first("code")
        language = _LANGUAGE.search(f"{classes} {inner and inner.attributes.get('class')}")
        if language and not node.css_first("span, a, br"):
            add_code(self._builder, node.text(), language[1])
            return
        was_code, self._is_code = self._is_code, True
        with self._builder.block(kind="signature" if _SIGNATURE.search(classes) else "code"):
            self._children(node, "", link)
        self._is_code = was_code

    def _table(self, node: LexborNode, given: _Attributes, style: str, link: str) -> None:
        builder = self._builder
        builder.end()
        if not html.holds_data(node):
            is_listing = len(node.css("tr")) > 2 and bool(node.css_first("th"))
            for part in node.iter():
                for row in part.iter() if part.tag in ("thead", "tbody", "tfoot") else [part]:
                    self._element(row, row.tag or "", style, link)
                    if is_listing and row.tag == "tr":
                        builder.rule()
            return
        for caption in node.css("caption"):
            self._element(caption, "caption", style, link)
        rows = [
            [self._cell(c, style) for c in r.iter() if c.tag in ("td", "th")]
            for r in node.css("tr")
        ]
        builder.table(rows)

    def _cell(self, node: LexborNode, style: str) -> GridCell:
        tag = node.tag or ""
        across, down = html.span_of(node, "colspan"), html.span_of(node, "rowspan")
        fill = partial(self._element, node, tag, style, "")
        return self._builder.cell(fill, across, down, is_header=tag == "th")

    def _image(self, node: LexborNode, given: _Attributes, style: str, link: str) -> None:
        address = (given.get("src") or given.get("data") or "").strip()
        stated = _PIXELS.fullmatch(given.get("width") or "")
        width, description = int(stated[1]) if stated else 0, given.get("alt") or ""
        if node.tag == "svg":
            # One with no words is an icon, which a style sheet would have sized.
            if node.css_first("text"):
                self._builder.picture(Picture((node.html or "").encode(), "", width), link)
        elif node.tag == "object" and "image" not in (given.get("type") or ""):
            self._children(node, style, link)
        elif address and width != 1:
            data = self._picture(address)
            self._builder.picture(
                Picture(data, " ".join(description.split()), width, address), link
            )


def _is_api(term: LexborNode, given: _Attributes) -> bool:
    """Older Sphinx marks a signature only by the class of its name."""
    return "id" in given and bool(term.css_first(".descname"))


def _box_look(node: LexborNode, tag: str, classes: str) -> BoxLook | None:
    if tag == "blockquote":
        return "quote"
    if "footnote" in classes.split():
        return "aside"
    if (classes or tag == "aside") and "footnote" not in classes and html.is_side_box(node):
        return "warning" if _WARNING.search(classes) else "note"
    return None
