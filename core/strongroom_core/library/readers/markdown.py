"""Markdown as HTML, with the words that a renderer would drop."""

import html
import re
from collections.abc import Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph, table
from markdown_it.token import Token

from strongroom_core.library.readers.figures import is_named_as_decoration
from strongroom_core.library.readers.html import FIGURE_ATTRIBUTE

# The parser recurses for each level of nesting, and a list takes two levels.
_DEEPEST = 40
# Any other "<word" is a placeholder such as <name> or List<int>, and must stay in the text.
_NOT_A_TAG = re.compile(
    r"<(?!!--|/?(?:a|b|blockquote|br|center|code|d[dlt]|del|details|div|em|font|h[1-6r]|i|img|kbd"
    r"|li|[ou]l|p|picture|pre|s|small|source|span|strong|su[bp]|summary|t[dhr]|table|tbody|thead|u)"
    r"[\s/>])",
    re.IGNORECASE,
)
# Left open, either would hide all that follows it.
_OPEN_COMMENT = re.compile(r"<(?=!--)(?!(?:(?!<!--).)*?-->)", re.DOTALL)
_OPEN_DELETION = re.compile(r"<(?=del\b)(?!(?:(?!<del\b).)*?</del>)", re.DOTALL | re.IGNORECASE)
_BAR = re.compile(r"(?<!\\)\|")


def as_html(source: str, *, keeps_pictures: bool = False) -> str:
    """Renders Markdown. Unless it `keeps_pictures`, each becomes its description."""
    page: str = _parser(keeps_pictures).render(source)
    for pattern in (_NOT_A_TAG, _OPEN_COMMENT, _OPEN_DELETION):
        page = pattern.sub("&lt;", page)
    return page


@cache
def _parser(keeps_pictures: bool) -> MarkdownIt:
    # At its own limit the parser skips the rest of the file, so that must never be reached.
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST + 5}).enable("table")
    parser.block.ruler.before("blockquote", "as_paragraph", _as_paragraph)
    parser.block.ruler.at("table", _whole_table, {"alt": ["paragraph", "reference"]})
    if not keeps_pictures:
        parser.add_render_rule("image", _description)
    return parser


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _as_paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Takes what is nested too deep, and a footnote, which can pass for a link's definition."""
    is_wanted = state.level >= _DEEPEST or _line(state, start).startswith("[^")
    return is_wanted and paragraph(state, start, end, silent)


def _whole_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keeps the cells of a row that is longer than the header."""
    first = len(state.tokens)
    if not table(state, start, end, silent):
        return False
    line, width = start, 0
    for token in state.tokens[first:]:
        if token.type == "tr_open" and token.map:
            line, width = token.map[0], 0
        elif token.type == "inline":
            width += 1
        elif token.type == "tr_close":
            row = _BAR.split(_line(state, line).strip().removeprefix("|"))
            token.type = "html_block"
            token.content = "".join(f"<td>{html.escape(cell)}</td>" for cell in row[width:] if cell)
            token.content += "</tr>"
    return True


def _description(renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    """A picture's alternative text. On a line of its own, a picture is a figure."""
    picture = tokens[index]
    beside = [*tokens[max(index - 1, 0) : index], *tokens[index + 1 : index + 2]]
    is_alone = all(each.type in ("softbreak", "hardbreak") for each in beside)
    words = html.escape(picture.content)
    if is_alone and not is_named_as_decoration(picture.content, str(picture.attrs["src"])[:200]):
        return f"<span {FIGURE_ATTRIBUTE}> {words} </span>"
    return f" {words} "
