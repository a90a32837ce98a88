"""A note or a conversation with its verdicts and sources, and its Markdown form."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from strongroom_core.base.documents.claims import (
    NOT_CHECKED,
    VERDICT_WORDS,
    Claim,
    Verdict,
    mark_position,
    tally,
    with_verdicts,
    without_own_verdicts,
)
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.citation_markers import rewrite_prose
from strongroom_core.work.workspace.verdicts import wording

_MARKUP = re.compile(r"[\\`*\[\]<>#|~&]|(?<![^\W_])_|_(?![^\W_])")
# What makes a Markdown viewer fetch something: an image, or HTML. Backslashes before it count.
_FETCHES = re.compile(r"(?<!\\)(\\*)(!(?=\[)|<(?=[A-Za-z/!?]))")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
# XML cannot hold these, and no reader wants them.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# In the order in which a reader needs them.
_MEANINGS: dict[Verdict, str] = {
    "contradicted": "The source says otherwise.",
    "unconfirmed": "These were checked, and not found in their source.",
    "unchecked": "No check could judge these.",
    "supported": "A check found these in the words that are quoted.",
}


@dataclass(frozen=True)
class Report:
    """Markdown and the passages that it cites. `caveats` say why any may be out of date.

    `claims` are in order, with offsets into `markdown`. `sources` must hold their evidence too.
    """

    title: str
    markdown: str
    sources: dict[int, Passage]
    caveats: dict[int, str] = field(default_factory=dict)
    claims: Sequence[Claim] = ()

    @property
    def is_unsourced(self) -> bool:
        """Whether it is only someone's own words, where a mark on each claim would say nothing."""
        return not self.sources and all(claim.verdict == "unchecked" for claim in self.claims)


def to_markdown(report: Report, banner: str) -> str:
    """Returns Markdown that loads no image or page in any viewer. Other formats start from it."""
    return "\n\n".join(filter(None, body_and_appendix(report, banner))) + "\n"


def body_and_appendix(report: Report, banner: str) -> tuple[str, str]:
    """The two halves of the Markdown. The checks and the sources are the second."""
    mark = f"**{escape(banner)}**" if banner.strip() else ""
    body = _inert(closed(_whole_rows(printable(_marked(report))).strip("\n")))
    heading = f"# {escape(report.title)}"
    first, _, rest = body.partition("\n")
    text = [mark, heading, _summary(report), rest.lstrip("\n") if first == heading else body]
    blocks = []
    if checks := list(_checks(report)):
        blocks += ["## Checks", *checks]
    if report.sources:
        blocks.append("## Sources")
        blocks += (
            _source(number, passage, report.caveats.get(number, ""))
            for number, passage in sorted(report.sources.items())
        )
    main, appendix = (
        printable("\n\n".join(filter(None, each))) for each in (text, [*blocks, mark])
    )
    return main, appendix


def escape(text: str) -> str:
    """Returns plain text as one line of Markdown."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def printable(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def inert_cell(text: str) -> str:
    """Returns text that a spreadsheet will not run as a formula when it is opened or pasted."""
    is_formula = text.lstrip().startswith(tuple("=+-@＝＋－＠")) or text.startswith(("\t", "\r"))
    return f"'{text}" if is_formula else text


def _marked(report: Report) -> str:
    """Writes each claim's verdict after it, in bold where it must not be missed."""
    text, parts, done = report.markdown, [], 0
    for claim in () if report.is_unsourced else report.claims:
        position = mark_position(text, claim)
        words = with_verdicts("", [replace(claim, start=0, end=0)]).strip()
        if caveat := next(filter(None, map(report.caveats.get, claim.numbers)), ""):
            words = f"{words[:-1]}; {caveat[0].lower()}{caveat[1:]})"
        # Bold cannot end between a bracket and a letter, as it would in a script with no spaces.
        gap = " " if text[position : position + 1].isalnum() else ""
        parts += [
            without_own_verdicts(text[done:position]),
            f" **{words}**{gap}" if claim.is_doubted else f" {words}",
        ]
        done = position
    return "".join([*parts, without_own_verdicts(text[done:])])


def _whole_rows(markdown: str) -> str:
    """Joins a row's surplus cells to its last. A viewer drops them, with the row's verdict."""
    from markdown_it import MarkdownIt

    if "|" not in markdown:
        return markdown
    lines, columns = re.findall(r"[^\r\n]*(?:\r\n?|\n|\Z)", markdown), 0
    for token in MarkdownIt("commonmark", {"html": False}).enable("table").parse(markdown):
        columns = 0 if token.type == "table_open" else columns + (token.type == "th_open")
        if token.type == "tr_open" and token.map and columns:
            line = lines[token.map[0]]
            first, last = len(line) - len(line.lstrip(" \t>")), len(line.rstrip()) - 1
            borders = [each.start() for each in _CELL_BORDER.finditer(line, first + 1, last)]
            for border in reversed(borders[columns - 1 :]):
                line = f"{line[:border]}\\{line[border:]}"
            lines[token.map[0]] = line
    return "".join(lines)


def _summary(report: Report) -> str:
    if not report.claims:
        return ""
    if report.is_unsourced:
        return "*This cites no source, and is not checked.*"
    return f"**Claims: {tally(report.claims)}.** Each has its verdict after it, in brackets."


def _checks(report: Report) -> Iterator[str]:
    """Yields the reason and the evidence for each claim that has any, the doubted ones first."""
    for verdict, meaning in _MEANINGS.items():
        claims = [c for c in report.claims if c.verdict == verdict and c.reason != NOT_CHECKED]
        if claims:
            yield f"### {VERDICT_WORDS[verdict].capitalize()}\n\n*{meaning}*"
            yield from (_check(report, claim) for claim in claims)


def _check(report: Report, claim: Claim) -> str:
    # A reason may begin with a document's words, so it never begins a line, where "1." is markup.
    blocks = [f"**“{escape(wording(report.markdown, claim))}”** {escape(claim.reason)}"]
    for each in claim.evidence:
        passage = report.sources.get(each.number)
        place = f"[{each.number}] {escape(passage.label)}" if passage else "Strongroom's own report"
        blocks.append(f"> “{escape(each.quote)}” — {place}")
    return "\n\n".join(blocks)


def _inert(markdown: str) -> str:
    """Escapes images and HTML. Code is spared, unless a real parser shows that it is not code."""
    from markdown_it import MarkdownIt

    spared = rewrite_prose(markdown, _without_fetches)
    tokens = (t for block in MarkdownIt().parse(spared) for t in (block, *(block.children or ())))
    fetches = any(token.type in ("image", "html_inline", "html_block") for token in tokens)
    return _without_fetches(spared) if fetches else spared


def _without_fetches(prose: str) -> str:
    return _FETCHES.sub(lambda m: m[0] if len(m[1]) % 2 else f"{m[1]}\\{m[2]}", prose)


def closed(markdown: str) -> str:
    """Closes a code block that is left open, which would swallow all that follows it."""
    from markdown_it import MarkdownIt

    # With a line after it, an open block shows by running to the very end.
    last = MarkdownIt("commonmark", {"html": False}).parse(f"{markdown}\n\nend")[-1]
    return f"{markdown}\n{last.markup}" if last.type == "fence" else markdown


def _source(number: int, passage: Passage, caveat: str) -> str:
    lines = [f"[{number}] {escape(passage.label)}"]
    if not passage.is_calculation:
        lines.append(f"`{passage.path.replace('`', 'ˋ')}`")
    if caveat:
        lines.append(f"**{caveat}.** These are the words as they were cited.")
    place = "  \n".join(lines)
    if not passage.text.strip():
        return place
    # The header stands further up in the document, so it is a quotation of its own.
    quoted = filter(None, [passage.table_header, passage.text])
    return f"{place}\n\n> " + " … ".join(f"“{escape(part)}”" for part in quoted)
