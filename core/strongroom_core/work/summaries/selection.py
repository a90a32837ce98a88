"""Finds the pages or the section of a document that a request asks for."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from strongroom_core.base.documents.passage import Passage, Span
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.wording import counted
from strongroom_core.library.readers.document import BLOCK_SEPARATOR
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.verification.words import terms

_RANGE = r"(\d{1,6})(?: ?(?:-|–|—|to|through|thru|bis|à) ?(?:page )?(\d{1,6}))?"
_PAGES = re.compile(
    rf"(?<![\w-])(?<!one )(?:pages? |pp?\. ?|seiten? )({_RANGE}(?:(?:, ?|,? and ){_RANGE})*)"
    r"(?![\w-]| (?:bullet|point|sentence|paragraph|word))",
    re.I,
)
_END_PAGES = re.compile(r"\b(first|last) (?:(\d{1,6}) pages|page)\b", re.I)
_LABEL = "section|chapter|part|article|clause|item|appendix|annex|note|schedule|exhibit"
_NUMBER = r"\d{1,3}(?:\.\d{1,3})*[A-Za-z]?|(?-i:[IVX]{1,5}|[A-Z])"
_NUMBERED = re.compile(
    rf"\b({_LABEL})s? ({_NUMBER})(?:(?: ?[-–] ?| to | through | and )({_NUMBER}))?(?!\w|\.\w)", re.I
)
_NAMED = re.compile(
    r"\b(?:section|chapter) (?:(?:called|named|titled|headed|on|about) )?[\"“']([^\"”']{2,80})"
    r"|\b(?:section|chapter) (?:called|named|titled|headed|on|about) (.{2,80}?)(?: of | in |[,.]|$)"
    r"|\bthe ((?:(?!the )\S+ ){1,8}?)(?:section|chapter)\b(?! \d)",
    re.I,
)
_TITLE = re.compile(
    rf"(?:({_LABEL}) +({_NUMBER})|(\d{{1,2}}(?:\.\d{{1,3}})*))"
    r"(?:[.:)]?(?:\s+|$)|[.:](?=(?-i:[A-Z])))",
    re.I,
)
# What ends a line of a table of contents.
_PAGE_NUMBER = re.compile(r"[ .]\d{1,3}\s*$")
_SHORT_LINE = re.compile(r"^[ \t]*(\S.{0,159})$", re.M)


class SelectedPassages(NamedTuple):
    """The passages to read. `name` is empty for a whole document, which `remark` may explain."""

    passages: list[Passage]
    name: str = ""
    remark: str = ""


class _Heading(NamedTuple):
    """A heading. A section runs to the next heading of the same `series` that is not deeper."""

    start: int
    text: str
    is_marked: bool
    series: str
    depth: int
    label: str
    number: str
    title: str


def select(document: StoredDocument, request: str) -> SelectedPassages:
    """Returns the passages that a request asks for.

    Raises StrongroomError for pages that the document does not have.
    """
    request = re.sub(re.escape(PurePath(document.path).name), "it", request, flags=re.I)
    if _PAGES.search(request) or _END_PAGES.search(request):
        return _pages(document, request)
    numbered, named = _NUMBERED.search(request), _NAMED.search(request)
    if not (asked := numbered or named):
        return SelectedPassages(document.passages)
    # Most PDFs mark no headings, so lines that look like numbered ones come next.
    for outline in (_marked_headings, _numbered_lines):
        headings = list(outline(document))
        if found := _section(headings, asked, len(document.text)):
            (start, end), name = found
            return SelectedPassages(_between(document.passages, start, end), name)
    wanted = asked[0] if numbered else next(filter(None, asked.groups())).strip("\"“”' ")
    remark = f"No heading was found for “{wanted}”, so it was looked for in the whole document."
    return SelectedPassages(document.passages, remark=remark)


def without_pages(request: str) -> str:
    """The request for a model that is shown only those pages, and would take passages for them."""
    return _END_PAGES.sub("text", _PAGES.sub("this text", request))


def _pages(document: StoredDocument, request: str) -> SelectedPassages:
    name, last = PurePath(document.path).name, document.pages
    if not last:
        raise StrongroomError(f"{name} has no page numbers. Ask for a section, or for all of it.")
    if found := _PAGES.search(request):
        ranges = [sorted((int(a), int(b or a))) for a, b in re.findall(_RANGE, found[1], re.I)]
    else:
        end, count = _END_PAGES.findall(request)[0]
        size = min(int(count or 1), last)
        ranges = [[1, size] if end.lower() == "first" else [last - size + 1, last]]
    pages = {page for low, high in ranges for page in range(max(low, 1), min(high, last) + 1)}
    if not pages:
        raise StrongroomError(f"{name} has only {counted(last, 'page')}.")
    passages = [passage for passage in document.passages if passage.page in pages]
    return SelectedPassages(passages, page_list(pages))


def page_list(pages: set[int]) -> str:
    """Such as "page 4" and "pages 2–5, 9"."""
    firsts = sorted(page for page in pages if page - 1 not in pages)
    lasts = sorted(page for page in pages if page + 1 not in pages)
    runs = (f"{a}–{b}" if a < b else str(a) for a, b in zip(firsts, lasts, strict=True))
    return f"{'pages' if len(pages) > 1 else 'page'} {', '.join(runs)}"


def _heading(start: int, text: str, level: int = 0) -> _Heading:
    found = _TITLE.match(text)
    label = (found[1] or "").lower() if found else ""
    number = (found[2] or found[3]).lower() if found else ""
    title = text[found.end() :] if found else text
    series, depth = ("", level) if level else (label, number.count("."))
    return _Heading(start, " ".join(text.split()), level > 0, series, depth, label, number, title)


def _marked_headings(document: StoredDocument) -> Iterator[_Heading]:
    start = 0
    for block in document.blocks:
        if block.kind == "heading":
            yield _heading(start, block.text, max(block.level, 1))
        start += len(block.text) + len(BLOCK_SEPARATOR)


def _numbered_lines(document: StoredDocument) -> Iterator[_Heading]:
    for line in _SHORT_LINE.finditer(document.text):
        heading = _heading(line.start(1), line[1])
        # A wrapped sentence can begin "Item 7 of this report", and a table's row with a number.
        is_title = heading.title.lstrip("-–— ")[:1].isupper() or (
            heading.label and not heading.title
        )
        is_listed = _PAGE_NUMBER.search(heading.title)
        if heading.number and is_title and not is_listed and "\t" not in heading.title:
            yield heading


def _section(headings: list[_Heading], asked: re.Match[str], end: int) -> tuple[Span, str] | None:
    """The span and the name of the sections that were asked for."""

    def longest(indexes: list[int]) -> tuple[Span, str] | None:
        # A table of contents has the same headings, with next to nothing under them.
        found = [(_span(headings, index, end), f"“{headings[index].text}”") for index in indexes]
        return max(found, key=lambda each: each[0][1] - each[0][0], default=None)

    def numbered(number: str) -> tuple[Span, str] | None:
        same = [index for index, each in enumerate(headings) if each.number == number.lower()]
        labelled = [index for index in same if headings[index].label == asked[1].lower()]
        return longest(labelled or [index for index in same if not headings[index].label])

    if asked.re is _NAMED:
        wanted = terms(next(filter(None, asked.groups())))
        holding = [i for i, each in enumerate(headings) if wanted and wanted <= terms(each.title)]
        return longest([i for i in holding if terms(headings[i].title) == wanted] or holding)
    first, last = numbered(asked[2]), numbered(asked[3] or asked[2])
    if not (first and last) or last[0] < first[0]:
        return None
    return first if first == last else ((first[0][0], last[0][1]), f"{first[1]} to {last[1]}")


def _span(headings: list[_Heading], index: int, end: int) -> Span:
    own = headings[index]
    for other in (headings[at] for at in range(index + 1, len(headings))):
        # A page's header may repeat the heading of the section that it is in.
        is_repeat = own.number and (other.label, other.number) == (own.label, own.number)
        # A line with a lower number is a list's item, or a reference to an earlier section.
        is_inside = is_repeat or (not own.is_marked and _order(other) < _order(own))
        if other.series == own.series and other.depth <= own.depth and not is_inside:
            return own.start, other.start
    return own.start, end


def _order(heading: _Heading) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", heading.number)]


def _between(passages: list[Passage], start: int, end: int) -> list[Passage]:
    """The passages, cut down to what lies between these offsets."""
    cut = []
    for each in passages:
        first, last = max(each.start, start), min(each.end, end)
        if first < last and (text := each.text[first - each.start : last - each.start].rstrip()):
            cut.append(replace(each, text=text, start=first, end=first + len(text)))
    return cut
