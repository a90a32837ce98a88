"""A paragraph's Markdown as styled spans, and back. No Qt in here."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from strongroom_core.base import MARKER
from strongroom_core.work import inert_parser

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# A bracket with this after it is only text, as in a quotation that has references of its own.
NO_CITATION = "\u2060"
LINE_BREAK = "\u2028"
DELIMITERS = {"strong": "**", "em": "*", "s": "~~"}
_LITERAL = re.compile(rf"\[{NO_CITATION}([^\[\]]*)\]")
_MARKUP = re.compile(r"[\\`*~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
# What would begin another kind of block at the start of a line. The sign after it is escaped.
_BLOCK_START = re.compile(
    r"^(?:\d{1,9}(?=[.)](?: |$))|(?=#{1,6}(?: |$)|>|[-+*](?: |$)|[-=_*|: ]+$|```|~~~))", re.M
)
_EDGES = re.compile(r"(\s*)(.*?)(\s*)", re.DOTALL)


class StyledText(NamedTuple):
    """A run of text. `styles` has some of "strong", "em", "s" and "code"."""

    text: str
    styles: frozenset[str] = frozenset()


@cache
def parser() -> "MarkdownIt":
    # Unjoined, a bracket that was escaped stays apart from the text round it.
    return inert_parser().disable(["text_join", "align_numbers"])


def without_citations(text: str) -> str:
    return MARKER.sub(lambda marker: marker[0].replace("[", f"[{NO_CITATION}", 1), text)


def spans_of(tokens: Sequence["Token"]) -> tuple[StyledText, ...]:
    spans, styles = [], list[str]()
    for at, token in enumerate(tokens):
        if token.nesting > 0:
            styles.append(token.tag)
        elif token.nesting < 0:
            styles.pop()
        else:
            text = LINE_BREAK if token.type.endswith("break") else token.content
            if token.markup == "\\[" and MARKER.match(
                "".join(t.content for t in tokens[at : at + 3])
            ):
                text += NO_CITATION
            code = ["code"] * (token.type == "code_inline")
            spans.append(StyledText(text, frozenset(styles + code)))
    return joined(spans)


def joined(spans: Sequence[StyledText]) -> tuple[StyledText, ...]:
    groups = groupby((span for span in spans if span.text), lambda span: span.styles)
    return tuple(StyledText("".join(s.text for s in group), styles) for styles, group in groups)


@lru_cache(maxsize=4096)
def markdown_of(spans: tuple[StyledText, ...], *, in_cell: bool = False) -> str:
    """Writes spans as Markdown with few escapes. Styles that cannot be spelt are dropped."""
    words = _letters(spans)
    plain = joined([StyledText(span.text) for span in spans])
    for own, escapes in ((spans, False), (spans, True), (plain, True)):
        written = "".join(_written(own, escapes)).replace(LINE_BREAK, " " if in_cell else "\n")
        written = "\n".join(filter(None, (line.strip() for line in written.split("\n"))))
        written = written if in_cell else _BLOCK_START.sub(lambda found: f"{found[0]}\\", written)
        read = spans_of(parser().parseInline(written)[0].children or ()) if written else ()
        if _letters(read) == words:
            break
    return written.replace("|", "\\|") if in_cell else written


def _letters(spans: Sequence[StyledText]) -> list[tuple[str, frozenset[str]]]:
    shown = ((c, span.styles) for span in spans for c in span.text if c != NO_CITATION)
    return [each for each in shown if not each[0].isspace()]


def _written(spans: Sequence[StyledText], escapes: bool) -> Iterator[str]:
    opened: list[str] = []
    space = ""
    for text, styles in spans:
        before, words, after = _EDGES.fullmatch(text).groups()  # type: ignore[union-attr]
        if not words:
            space += text
            continue
        while not styles.issuperset(opened):
            yield DELIMITERS[opened.pop()]
        yield space + before
        for style in (each for each in DELIMITERS if each in styles and each not in opened):
            opened.append(style)
            yield DELIMITERS[style]
        yield _code(words) if "code" in styles else _prose(words, escapes)
        space = after
    yield from map(DELIMITERS.__getitem__, reversed(opened))


def _code(words: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    gap = " " * ("`" in words)
    return f"{ticks}{gap}{words.replace(NO_CITATION, '')}{gap}{ticks}"


def _prose(words: str, escapes: bool) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", words) if escapes else words
    return _LITERAL.sub(r"\\[\1\\]", escaped).replace(NO_CITATION, "")
