"""A note or a conversation with its sources, and its Markdown form."""

import re
import textwrap
from dataclasses import dataclass

from strongroom_core.passage import Passage
from strongroom_core.workspace.references import rewrite_prose

EXCERPT_CHARS = 400
_MARKUP = re.compile(r"[\\`*\[\]<>#|~&]|(?<![^\W_])_|_(?![^\W_])")
# What makes a Markdown viewer fetch something: an image, or HTML. Backslashes before it count.
_FETCHES = re.compile(r"(?<!\\)(\\*)(!(?=\[)|<(?=[A-Za-z/!?]))")
# XML cannot hold these, and no reader wants them.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Report:
    title: str
    markdown: str
    sources: dict[int, Passage]


def to_markdown(report: Report, banner: str) -> str:
    """The other formats are made from this. No viewer of it will load an image or a page."""
    mark = f"**{escape(banner)}**" if banner.strip() else ""
    body = _inert(report.markdown.strip("\n"))
    heading = f"# {escape(report.title)}"
    blocks = [mark, "" if body.partition("\n")[0] == heading else heading, _closed(body)]
    if report.sources:
        blocks.append("## Sources")
        blocks += (_source(*numbered) for numbered in sorted(report.sources.items()))
    return printable("\n\n".join(filter(None, [*blocks, mark]))) + "\n"


def escape(text: str) -> str:
    """Plain text as one line of Markdown."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def printable(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def inert_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula when it is opened or pasted."""
    is_formula = text.lstrip().startswith(tuple("=+-@＝＋－＠")) or text.startswith(("\t", "\r"))
    return f"'{text}" if is_formula else text


def _inert(markdown: str) -> str:
    """Code is spared, unless a real parser shows that what looked like code was not."""
    from markdown_it import MarkdownIt

    spared = rewrite_prose(markdown, _without_fetches)
    tokens = (t for block in MarkdownIt().parse(spared) for t in (block, *(block.children or ())))
    fetches = any(token.type in ("image", "html_inline", "html_block") for token in tokens)
    return _without_fetches(spared) if fetches else spared


def _without_fetches(prose: str) -> str:
    return _FETCHES.sub(lambda m: m[0] if len(m[1]) % 2 else f"{m[1]}\\{m[2]}", prose)


def _closed(markdown: str) -> str:
    """A code block left open would swallow the sources and the banner."""
    fences = len(re.findall(r"^ {0,3}```", markdown, re.MULTILINE))
    return markdown + "\n```" * (fences % 2)


def _source(number: int, passage: Passage) -> str:
    lines = textwrap.wrap(" ".join(passage.text.split()), EXCERPT_CHARS)
    excerpt = "".join(lines[:1]) + (" …" if len(lines) > 1 else "")
    place = f"[{number}] {escape(passage.label)}  \n`{passage.path.replace('`', 'ˋ')}`"
    return f"{place}\n\n> “{escape(excerpt)}”" if excerpt else place
