"""Reads from a request's words which part to compare, and what the user cares about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from strongroom_core.agent.comparison.differences import Comparer
from strongroom_core.agent.comparison.numbering import PART_LEVELS
from strongroom_core.agent.comparison.outline import title_terms
from strongroom_core.agent.comparison.subject import Selection
from strongroom_core.agent.wording import read_wording
from strongroom_core.base.documents.passage import Span
from strongroom_core.base.text.quotations import folded_words
from strongroom_core.library.paths import file_name
from strongroom_core.library.store.documents import StoredDocument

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
# "The part I care about" is no Part I.
_PRONOUN = re.compile(r"(?i:\b((?:the|an?|any|each|every|which|one) \w+)) I\b(?= [a-z])(?! of| in)")
# What a user leaves out must not become all that is compared.
_LEAVES_OUT = re.compile(
    r"\b(?:ignor\w+|exclud\w+|except|skip\w*|omit\w*|leav\w+ (?:out|aside)|besides|outside|beyond"
    r"|(?:apart|aside) from|other than|but|without|not|don['’]t|never mind)\b"
    r"(?:[^,;.?!]|[.,] ?(?=\d))*",
    re.I,
)
# Between two parts that are both meant in both documents.
_LISTED = re.compile(r"\W*(?:(?:and|or|also|plus|then|as well as|in|on|the)\b\W*)*", re.I)
# "About payment" is a subject, which other sections than Payment can bear on.
_NAMES_A_SUBJECT = re.compile(
    r"\b(?:about|regarding|concern\w*|affect\w*|mention\w*|relat\w+|involv\w+|to do with)\b", re.I
)
_MANNER = re.compile(
    r"\bin (?:more |full )?(?:detail|general|brief|short|full|plain \w+)\b"
    r"|\ban? (?:\w+ ){0,2}(?:overview|introduction|description|outline|table|account) (?:of|to)\b",
    re.I,
)
# Stands where a file was named, and is one of the words of any request.
_A_FILE = " file "
_NAMES_A_PART = re.compile(r"\b(?:section|chapter|sheet|tab|clause|heading|part|only)s?\b", re.I)
_ABOUT_THE_TEXT = re.compile(
    r"\bwhat(?:['’]s| (?:has|have|had|is|was|were|are|got))? (?:been )?(?:changed|different|new)\b"
    r"|\b(?:changes|differences?|diff|redline|wording|text|added|removed|deleted|amended|revised"
    r"|versions?|revisions?|drafts?)\b",
    re.I,
)
_OLD, _NEW = "old|older|earlier|previous|original", "new|newer|later|latest|revised"
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_IS = r"(?:is |\()(?:the )?"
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
    """What a request asks to compare.

    `focus` holds the words that say what the user cares about, beyond the part.
    """

    old: Selection
    new: Selection
    focus: tuple[str, ...]
    is_about_the_text: bool


def asks_about_text(request: str) -> bool:
    """Whether it asks what changed in the wording, and not how two things compare."""
    return _ABOUT_THE_TEXT.search(request) is not None


def old_and_new(text: str, documents: Sequence[StoredDocument]) -> Sequence[StoredDocument]:
    """Puts two documents in order, the old one first.

    As the request says, as in "from b.md to a.md"; else by their names' years; else as given.
    """
    names = [file_name(each.path) for each in documents]
    if _says_order(text, *names):
        return documents
    before, after = (max(_YEAR.findall(name), default="") for name in names)
    is_reversed = _says_order(text, *names[::-1]) or "" < after < before
    return documents[::-1] if is_reversed else documents


def _says_order(text: str, old: str, new: str) -> bool:
    first, second = re.escape(old), re.escape(new)
    said = (
        rf"\bfrom \W?{first}\W? to \W?{second}|\b(?:{_OLD}) \W?{first}|\b(?:{_NEW}) \W?{second}"
        rf"|(?<![\w.-])(?:{first}\W? {_IS}(?:{_OLD})|{second}\W? {_IS}(?:{_NEW}))\b"
    )
    return re.search(said, text, re.I) is not None


def read_request(text: str, comparer: Comparer) -> ComparisonRequest:
    """Reads a request's parts and focus.

    Two parts go to the documents in the order in which the request names those.
    """
    documents = [outline.text.document for outline in (comparer.old, comparer.new)]
    names = [file_name(document.path) for document in documents]
    is_reversed = _names_new_first(_NUMBERED.sub(" ", _PAGES.sub(" ", text)), *names)
    for name in sorted(names, key=len, reverse=True):
        text = re.sub(rf"(?<!\S)(?:\S*[/\\\"“'])?{re.escape(name)}", _A_FILE, text, flags=re.I)
    is_about_the_text, is_order = asks_about_text(text), not read_wording(text).is_question
    text = _MANNER.sub(" ", _LEAVES_OUT.sub(" ", _PRONOUN.sub(r"\1", text)))
    may_be_titled = is_about_the_text or _NAMES_A_PART.search(text) is not None
    is_subject = _NAMES_A_SUBJECT.search(text) and not _NAMES_A_PART.search(text)
    naming = title_terms(" ".join([*names, *(each.title for each in documents)]).replace("_", " "))
    pages = {found.span(): found[1].replace("through", "to") for found in _PAGES.finditer(text)}
    sections = {found.span(): found[1] or found[2] for found in _TITLED.finditer(text)}
    for found in _NUMBERED.finditer(_TITLED.sub(lambda title: " " * len(title[0]), text)):
        numbered = f"{found['word']} {found['numbers']}"
        # "Schedule 2" can be what the documents are called.
        if not title_terms(numbered) <= naming:
            sections[found.span()] = numbered
    chosen_sections, chosen_pages = (_for_each(x, text, is_reversed) for x in (sections, pages))
    text = _NUMBERED.sub(" ", _TITLED.sub(" ", _PAGES.sub(" ", text)))
    words = [word for word in folded_words(text) if not any(map(str.isdigit, word))]
    focus = tuple(word for word in words if title_terms(word) - _ASKING - naming)
    if focus and not (sections or is_subject):
        title = _section_meant(
            comparer, title_terms(" ".join(focus)), title_terms(text), may_be_titled, is_order
        )
        chosen_sections, focus = (title, title), () if title else focus
    old, new = map(Selection, chosen_sections, chosen_pages)
    return ComparisonRequest(old, new, focus, is_about_the_text)


def _names_new_first(text: str, old: str, new: str) -> bool:
    """Whether the request names the new document first.

    Judged by the first word of the request that is in only one of the two names.
    """
    before, after = (set(folded_words(name.replace("_", " "))) for name in (old, new))
    telling = (word for word in folded_words(text.replace("_", " ")) if word in before ^ after)
    return next(telling, "") in after


def _for_each(named: dict[Span, str], text: str, is_reversed: bool) -> tuple[str, str]:
    """The old document's part and the new one's. Parts that are only listed are meant in both."""
    places = sorted(named)
    parts = [named[place] for place in places]
    if len(parts) == 2 and not _LISTED.fullmatch(text, places[0][1], places[1][0]):
        return (parts[1], parts[0]) if is_reversed else (parts[0], parts[1])
    return ", ".join(parts), ", ".join(parts)


def _section_meant(
    comparer: Comparer,
    focus: frozenset[str],
    asked: frozenset[str],
    may_be_titled: bool,
    is_order: bool,
) -> str:
    """The title that holds all of the focus, and has no word that the request lacks."""
    fitting = [
        section
        for outline in (comparer.old, comparer.new)
        for section in outline.sections
        if focus <= section.terms <= asked
        # "Compare the revenue" is a question, even where some heading is called that. So is
        # "How do the net sales compare?"
        and (may_be_titled or (is_order and section.is_major and len(section.terms) > 1))
    ]
    best = min(fitting, key=lambda section: section.level, default=None)
    return best.head.written[best.head.label.length if best.head.label else 0 :] if best else ""
