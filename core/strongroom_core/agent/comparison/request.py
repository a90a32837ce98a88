"""Reads from a request's words which part to compare, and what the user cares about."""

import re
from dataclasses import dataclass

from strongroom_core.agent.comparison.differences import Comparer
from strongroom_core.agent.comparison.numbering import PART_LEVELS
from strongroom_core.agent.comparison.outline import title_terms
from strongroom_core.agent.comparison.subject import Selection
from strongroom_core.base.text.quotations import folded_words
from strongroom_core.library.paths import file_name

_AND = r"(?: ?(?:-|–|,) ?| (?:to|through|and) )"
_PAGES = re.compile(rf"\b(?:pages?|pp?\.) ?(\d{{1,5}}(?:{_AND}\d{{1,3}}(?![\d.]\d))*)\b", re.I)
_NUMBER = r"(?:\d{1,3}(?:\.\d{1,3})*[A-Za-z]?|[IVX]{1,6}|[A-H])\b(?!['’])"
_NUMBERED = re.compile(
    rf"(?<!\w)(?P<word>(?i:{'|'.join([*PART_LEVELS, 'paragraph'])}))(?P<plural>s)? ?"
    rf"(?P<numbers>{_NUMBER}(?(plural)(?:{_AND}{_NUMBER})*))"
)
_TITLED = re.compile(
    r"(?:section|chapter|heading|sheet)(?: called| named| titled)? [\"“‘']([^\"”’']{1,100})[\"”’']"
    r"|[\"“‘']([^\"”’']{1,100})[\"”’'] (?:section|chapter|sheet)",
    re.I,
)
_NAMES_A_PART = re.compile(r"\b(?:section|chapter|sheet|tab|clause|heading|part|only)s?\b", re.I)
_ABOUT_THE_TEXT = re.compile(
    r"\bwhat(?:['’]s| (?:has|have|had|is|was|were|are|got))? (?:been )?(?:changed|different|new)\b"
    r"|\b(?:changes|differences?|diff|redline|wording|text|added|removed|deleted|amended|revised"
    r"|versions?|revisions?|drafts?)\b",
    re.I,
)
# The words of any request to compare, which say nothing of its subject.
_ASKING = title_terms(
    """
    compare comparison change changed differ difference different diff redline between against
    versus vs version revision rev draft edition old older new newer latest previous earlier later
    last first second current original final updated update amended revised added removed deleted
    moved document file report filing copy pdf docx two both all every each anything everything
    please tell show list give find see look know want need let side section chapter sheet tab
    page clause heading part only just regarding concerning since now up out exactly main key
    important biggest major summarise summarize summary explain highlight one ones other year
    annual 10 k q text wording thanks not no same made make get got happened v ignore ignoring
    renumbering numbering contract agreement policy manual handbook procedure specification spec
    spreadsheet workbook
    """
)


@dataclass(frozen=True)
class ComparisonRequest:
    """`focus` holds the words that say what the user cares about, beyond the part."""

    old: Selection
    new: Selection
    focus: tuple[str, ...]
    is_about_the_text: bool


def asks_about_text(request: str) -> bool:
    """Whether it asks what changed in the wording, and not how two things compare."""
    return _ABOUT_THE_TEXT.search(request) is not None


def read_request(text: str, comparer: Comparer) -> ComparisonRequest:
    """Two parts go to the documents in the order in which the request names those."""
    documents = [outline.text.document for outline in (comparer.old, comparer.new)]
    names = [file_name(document.path) for document in documents]
    is_reversed = _names_new_first(text, *names)
    for name in sorted(names, key=len, reverse=True):
        text = re.sub(rf"(?<!\S)(?:\S*[/\\\"“'])?{re.escape(name)}", " ", text, flags=re.I)
    is_about_the_text = asks_about_text(text)
    may_be_titled = is_about_the_text or _NAMES_A_PART.search(text) is not None
    pages = [found[1].replace("through", "to") for found in _PAGES.finditer(text)]
    text = _PAGES.sub(" ", text)
    sections = [found[1] or found[2] for found in _TITLED.finditer(text)]
    text = _TITLED.sub(" ", text)
    naming = title_terms(" ".join([*names, *(each.title for each in documents)]).replace("_", " "))
    numbered = (f"{found['word']} {found['numbers']}" for found in _NUMBERED.finditer(text))
    # "Schedule 2" can be what the documents are called.
    sections += [each for each in numbered if not title_terms(each) <= naming]
    text = _NUMBERED.sub(" ", text)
    words = [word for word in folded_words(text) if not any(map(str.isdigit, word))]
    focus = tuple(word for word in words if title_terms(word) - _ASKING - naming)
    if focus and not sections:
        title = _section_meant(
            comparer, title_terms(" ".join(focus)), title_terms(text), may_be_titled
        )
        sections, focus = ([title], ()) if title else ([], focus)
    old, new = map(Selection, _for_each(sections, is_reversed), _for_each(pages, is_reversed))
    return ComparisonRequest(old, new, focus, is_about_the_text)


def _names_new_first(text: str, old: str, new: str) -> bool:
    """Judged by the first word of the request that is in only one of the two names."""
    before, after = (set(folded_words(name.replace("_", " "))) for name in (old, new))
    telling = (word for word in folded_words(text.replace("_", " ")) if word in before ^ after)
    return next(telling, "") in after


def _for_each(parts: list[str], is_reversed: bool) -> tuple[str, str]:
    if len(parts) == 2:
        return (parts[1], parts[0]) if is_reversed else (parts[0], parts[1])
    return ", ".join(parts), ", ".join(parts)


def _section_meant(
    comparer: Comparer, focus: frozenset[str], asked: frozenset[str], may_be_titled: bool
) -> str:
    """The title that holds all of the focus, and has no word that the request lacks."""
    fitting = [
        section
        for outline in (comparer.old, comparer.new)
        for section in outline.sections
        if focus <= section.terms <= asked
        # "Compare the revenue" is a question, even where some heading is called that.
        and (may_be_titled or (section.is_major and len(section.terms) > 1))
    ]
    best = min(fitting, key=lambda section: section.level, default=None)
    return best.head.written[best.head.label.length if best.head.label else 0 :] if best else ""
