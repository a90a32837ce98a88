"""Adds a check's verdicts to a Word document as comments, and changes none of its words."""

import bisect
import io
import re
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from itertools import count
from typing import Any, NamedTuple

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt, RGBColor
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from strongroom_core.base.documents.claims import Verdict
from strongroom_core.verification.drafts.word import SUMMARY_STYLE, remove_summary

AUTHOR = "Strongroom"
# The shading, the underline and its colour. An earlier check's marks are known by the colours.
_MARKS: dict[Verdict, tuple[str, str, str]] = {
    "contradicted": ("FAD3CF", "wave", "B3261E"),
    "unconfirmed": ("FDEFC3", "dotted", "825200"),
}
_SHOWN_RUNS = ".//w:r[w:t][not(ancestor::w:moveFrom or ancestor::*[local-name()='Fallback'])]"
_OPENING, _CLOSING = "\"'“‘„«([$€£¥", "\"'”’»)]%.!?。！？:"


class Comment(NamedTuple):
    """What to say, a paragraph a line, about the place in the document that has these words."""

    words: str
    verdict: Verdict
    lines: list[str]


def with_comments(
    content: bytes, comments: Sequence[Comment], summary: Sequence[str], banner: str
) -> bytes:
    """The DOCX with the comments, in their order, and with the summary above its text.

    They replace those of an earlier check. Other people's comments stay.
    """
    document = docx.Document(io.BytesIO(content))
    _remove_earlier_check(document)
    text = _Text(document)
    spans = list(text.spans_of([comment.words for comment in comments]))
    text.split_at(sorted({edge for span in spans if span for edge in span}))
    top, add_comment = _add_summary(document, summary), _comment_adder(document)
    for comment, span in zip(comments, spans, strict=True):
        # A footnote, or the description of a picture, has no run in the body to hold a comment.
        runs = text.runs_in(*span) if span else top.runs
        lines = comment.lines if span else [f"About “{comment.words}”", *comment.lines]
        runs[0].mark_comment_range(runs[-1], add_comment(lines))
        if span and comment.verdict in _MARKS:
            for run in runs:
                _mark(run, *_MARKS[comment.verdict])
    if banner.strip():
        _add_banner(document, banner)
    commented = io.BytesIO()
    document.save(commented)
    return commented.getvalue()


class _Text:
    """The text of the body's runs as one string, with a line break after each paragraph."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._index()

    def spans_of(self, sentences: Sequence[str]) -> Iterator[tuple[int, int] | None]:
        """Where each stands, after the one before if it can. Only letters and digits count."""
        offsets = [at for at, character in enumerate(self._text) if character.isalnum()]
        letters, done = _letters(self._text), 0
        for sentence in sentences:
            # Word draws a heading's or an item's number, which is in no run.
            unnumbered = re.sub(r"\A\S*[\d.)] ", "", sentence)
            forms = [form for form in map(_letters, (sentence, unnumbered)) if form]
            found = (
                (first, first + len(form))
                for start in (done, 0)
                for form in forms
                if (first := letters.find(form, start)) >= 0
            )
            if span := next(found, None):
                done = span[1]
                yield self._with_punctuation(offsets[span[0]], offsets[span[1] - 1] + 1)
            else:
                yield None

    def split_at(self, offsets: Sequence[int]) -> None:
        """Makes a run begin at each of these offsets, which are in rising order."""
        for offset in reversed(offsets):
            number = bisect.bisect_right(self._starts, offset) - 1
            _split(self._runs[number], offset - self._starts[number])
        self._index()

    def runs_in(self, start: int, end: int) -> list[Run]:
        first, last = (bisect.bisect_left(self._starts, edge) for edge in (start, end))
        return [Run(element, self._document) for element in self._runs[first:last]]

    def _index(self) -> None:
        self._runs = self._document.element.body.xpath(_SHOWN_RUNS)
        self._starts, parts, length, previous = [], [], 0, None
        for run in self._runs:
            paragraph = next(run.iterancestors(qn("w:p")), None)
            gap = "" if paragraph is previous else "\n"
            words = "".join(each.text or "" for each in run.findall(qn("w:t")))
            self._starts.append(length + len(gap))
            parts += [gap, words]
            length, previous = length + len(gap) + len(words), paragraph
        self._text = "".join(parts)

    def _with_punctuation(self, start: int, end: int) -> tuple[int, int]:
        while start and self._text[start - 1] in _OPENING:
            start -= 1
        while end < len(self._text) and self._text[end] in _CLOSING:
            end += 1
        return start, end


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _split(run: Any, offset: int) -> None:
    """Moves what follows the first `offset` characters of a run into a new one like it."""
    texts = run.findall(qn("w:t"))
    if not 0 < offset < sum(len(each.text or "") for each in texts):
        return
    for text in texts:
        words = text.text or ""
        if offset < len(words):
            break
        offset -= len(words)
    rest, tail = OxmlElement("w:r"), OxmlElement("w:t")
    text.text, tail.text = words[:offset], words[offset:]
    for part in (text, tail):
        part.set(qn("xml:space"), "preserve")
    rest.extend([*map(deepcopy, run.findall(qn("w:rPr"))), tail, *text.itersiblings()])
    run.addnext(rest)


def _comment_adder(document: Document) -> Callable[[list[str]], int]:
    """A function that adds a comment and returns its id.

    It copies one blank comment, since python-docx reads all of the others to number each new one.
    """
    blank: Any = document.comments.add_comment("", AUTHOR, "SR")._comment_elm
    comments, ids = blank.getparent(), count(blank.id)
    comments.remove(blank)

    def add(lines: list[str]) -> int:
        comment = deepcopy(blank)
        comment.id = next(ids)
        for number, line in enumerate(lines):
            (comment.add_p() if number else comment.p_lst[0]).add_r().text = line
        comments.append(comment)
        return int(comment.id)

    return add


def _mark(run: Run, fill: str, underline: str, colour: str) -> None:
    """Shades and underlines a run, where its author has not."""
    properties: Any = run._r.get_or_add_rPr()
    if properties.u is None:
        line = properties.get_or_add_u()
        line.set(qn("w:val"), underline)
        line.set(qn("w:color"), colour)
    if properties.find(qn("w:shd")) is None:
        shading = OxmlElement("w:shd", {qn("w:val"): "clear", qn("w:fill"): fill})
        # Word refuses properties that are out of the schema's order.
        [properties.u, *properties.xpath("w:effect|w:bdr")][-1].addnext(shading)


def _remove_earlier_check(document: Document) -> None:
    remove_summary(document)
    body = document.element.body
    ours = {str(each.comment_id): each for each in document.comments if each.author == AUTHOR}
    stale = [comment._comment_elm for comment in ours.values()]
    marks = body.xpath(".//w:commentRangeStart|.//w:commentRangeEnd|.//w:commentReference")
    stale += (mark for mark in marks if mark.get(qn("w:id")) in ours)
    for fill, _, colour in _MARKS.values():
        stale += body.xpath(f".//w:rPr/w:shd[@w:fill='{fill}']|.//w:u[@w:color='{colour}']")
    for element in stale:
        element.getparent().remove(element)


def _add_summary(document: Document, lines: Sequence[str]) -> Paragraph:
    """Puts the lines before all else, and returns the first."""
    if SUMMARY_STYLE not in document.styles:
        style: Any = document.styles.add_style(SUMMARY_STYLE, WD_STYLE_TYPE.PARAGRAPH)
        style.font.size, style.font.color.rgb = Pt(9), RGBColor(0x59, 0x61, 0x6F)
        style.paragraph_format.space_after = Pt(4)
    added = [document.add_paragraph(line, SUMMARY_STYLE) for line in lines]
    document.element.body[:0] = [paragraph._p for paragraph in added]
    added[0].runs[0].bold = True
    return added[0]


def _add_banner(document: Document, banner: str) -> None:
    """Puts the banner in each header and footer that is in use and lacks it."""
    for section in document.sections:
        margins = [section.header, section.footer]
        if section.different_first_page_header_footer:
            margins += [section.first_page_header, section.first_page_footer]
        if document.settings.odd_and_even_pages_header_footer:
            margins += [section.even_page_header, section.even_page_footer]
        for margin in margins:
            if not any(each.text == banner for each in margin.paragraphs):
                paragraph = margin.add_paragraph()
                paragraph.add_run(banner).bold = True
                paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
