"""Chooses the documents that a table or a tag is for, from the request and the model's query.

"All contracts" means the documents that are contracts, which their names, titles or folders tell.
"Everything on Heron" means those that have the word.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from strongroom_core.agent.jobs.documents import (
    JOB_WORDS,
    by_file_name,
    folder_words,
    last_cited,
    name_words,
    own_words,
)
from strongroom_core.agent.jobs.owners import documents_owned
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.tools.context import ToolContext
from strongroom_core.agent.wording import plain
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.stems import STOP_WORDS, stem
from strongroom_core.library.paths import file_name
from strongroom_core.library.store.analyser import words
from strongroom_core.search.query import by_arrival
from strongroom_core.search.results import DocumentRow

_SYNTAX = re.compile(r'"|\w:\S|\bOR\b|(?:^|\s)-\w')
_FILTERS = re.compile(r"\b(?:after|before|tag|from|to|author):\S|(?:^|\s)-\w")
_ARRIVAL = re.compile(
    r"\b(?:added|arrived|came in|copied|changed|modified)(?: \w+){0,3}"
    r" (?:after|before|since|until|between|in|on|this|last|today|yesterday)\b",
    re.IGNORECASE,
)
_EXCEPT = re.compile(
    r"\b(?:except(?: for)?|but not|other than|excluding|apart from) "
    r"(.+?)(?= (?:as|with|in|into)\b|[,;:?!]|\.(?:\s|$)|$)",
    re.IGNORECASE,
)
_THOSE = re.compile(r"\b(?:them|(?:those|these)(?= (?:documents|files|docs|as|with|two)\b|\W*$))")
ABOUT = (
    r"mention\w*|refer\w*|contain\w*|concern\w*|regard\w*|relat\w*|involv\w*|discuss\w*|cover\w*"
    r"|talk\w*|deal\w*|about|names?|naming"
)
_FILLER = JOB_WORDS | set(
    map(
        stem,
        "tag label table folder source library share word any new one our added except".split(),
    )
)
_QUANTIFIED = re.compile(
    rf"(?P<about>\b(?:{ABOUT})(?: to| with| about)? )?"
    r"\b(?:(?P<singular>each|every|per|any)|all|the|these|those|our|both|of|tag|label)"
    r"(?: (?:of|the|our|these|two|three|four|five|six|\d+)\b)*(?= (?P<phrase>[\w -]+))"
)
_SUBJECT = re.compile(
    r"\b(?:mention\w*|refer\w* to|concern\w*|relat\w* to|about|to do with|(?:thing|documents) on) "
    r"(.+?)(?= (?:as|with|and|in|into|from)\b|[,;:?!]|\.(?:\s|$)|$)",
    re.IGNORECASE,
)
_SUBJECT_CHARS = 1000
_TYPES = {
    **dict.fromkeys(map(stem, ["email", "mail"]), ("eml", "msg", "mbox")),
    **dict.fromkeys(map(stem, ["spreadsheet", "workbook"]), ("xlsx", "xls", "ods", "csv", "tsv")),
    stem("pdfs"): ("pdf",),
    stem("pdf"): ("pdf",),
}


class Chosen(NamedTuple):
    """The documents are those in `scope` that match `query`."""

    query: str
    scope: Scope


def choose_documents(state: RunState, query: str, other_words: Sequence[str] = ()) -> Chosen:
    """`other_words` are those of the columns or the tag, which a small model adds to its query."""
    context, request = state.context, state.turn.question.text
    if _ARRIVAL.search(request):
        query = by_arrival(query)
    # Whoever can write a query's syntax has said exactly what they mean.
    if _FILTERS.search(query):
        return Chosen(query, context.scope)
    exception = " ".join(found[1] for found in _EXCEPT.finditer(request[:_SUBJECT_CHARS]))
    request = _EXCEPT.sub("", request)
    source = source_named(context, request, other_words)
    # The names in "that mention the reports of Voss" are a subject, and own nothing.
    head = re.split(rf"(?i)\b(?:{ABOUT})\b", request)[0]
    owned = documents_owned(context, head, name_words(" ".join([source, *other_words])))
    if not owned and _SYNTAX.search(query) and _matches_something(context, query):
        return Chosen(query, context.scope)
    rows = context.view.search().documents("", context.scope)
    ignored = _FILLER | set(map(stem, words(exception)))
    if named := by_file_name(request, rows):
        return Chosen("", _only(named))
    scope = context.scope
    if (
        state.earlier
        and _THOSE.search(plain(request))
        and (cited := last_cited(rows, state.earlier))
    ):
        rows, scope = cited, _only(cited)
    if owned:
        theirs = {row.path for row in owned.rows}
        rows = [row for row in rows if row.path in theirs]
        scope = _only(rows)
        ignored |= set(map(stem, words(" ".join(owned.words))))
    if source:
        scope = replace(scope, sources=(source,))
        rows = [row for row in rows if row.source == source]
        ignored |= set(map(stem, words(source)))
    if left_out := by_file_name(exception, rows):
        rows = [row for row in rows if row not in left_out]
        scope, exception = _only(rows), ""
    without = [f"-{word}" for word in words(exception) if name_words(word) - _FILLER]
    # An empty query would take every document, so the request's own subject is looked for too.
    subject = " ".join(found[1] for found in _SUBJECT.finditer(request[:_SUBJECT_CHARS]))
    own, invented = _query_words(request, query, ignored, other_words)
    wanted = own or _query_words(request, subject, ignored, other_words)[0]
    for phrase in _kinds(request):
        kind = [word for word in phrase if stem(word) not in ignored]
        if kind and (paths := _paths_of_kind(context, request, kind, rows, scope)):
            rest = [word for word in wanted if stem(word.lower()) not in map(stem, kind)]
            return Chosen(_joined(request, rest, without), paths)
    # Where none of its words are the user's, the model has translated or found a synonym.
    wanted = wanted or (invented if scope == context.scope else [])
    return Chosen(_joined(request, wanted, without), scope)


def _paths_of_kind(
    context: ToolContext, request: str, kind: list[str], rows: list[DocumentRow], scope: Scope
) -> Scope | None:
    search = context.view.search()
    anchor, of_kind = _of_kind(kind, rows)
    if not of_kind:
        return None
    # What stands before the kind narrows it, as in "Voss invoices".
    for word in kind[: kind.index(anchor)]:
        having = {row.path for row in search.documents(word, _only(of_kind))}
        narrowed = [row for row in of_kind if row.path in having or stem(word) in own_words(row)]
        is_name = word.isdecimal() or word.capitalize() in request or word.upper() in request
        if is_name and not narrowed:
            raise StrongroomError(f"None of the {anchor} has “{word}”.")
        of_kind = narrowed or of_kind
    unread = [
        path
        for path in search.unread("", scope)
        if stem(anchor) in name_words(" ".join(re.split(r"[/\\]", path)[-2:]))
    ]
    return _only(of_kind, unread)


def _joined(request: str, wanted: list[str], without: list[str]) -> str:
    """The query, with OR between the words that the request gives as alternatives."""
    asked = " ".join(words(request))
    parts = wanted[:1]
    for before, word in pairwise(wanted):
        either = rf"\b{re.escape(plain(before))} (?:or|oder|ou) (?:the )?{re.escape(plain(word))}\b"
        parts += ["OR", word] if re.search(either, asked) else [word]
    return " ".join([*parts, *without])


def source_named(context: ToolContext, request: str, other_words: Iterable[str] = ()) -> str:
    """The source in scope that the request names as a place, or as all of something."""
    asked = " ".join(words(plain(request)))
    taken = {" ".join(words(each)) for each in other_words}
    found = []
    for source in context.view.library().sources():
        name = re.escape(" ".join(words(source.name)))
        as_place = rf"\b(?:in|into|from|under|to|im|dans|en)(?: the| our| my)? {name}\b"
        as_place += (
            rf"|\b{name} (?:source|folder|share|drive|library)\b|\b(?:source|folder) {name}\b"
        )
        as_all = rf"\b(?:all|new|of|each|every)(?: the| our| \d+)? {name}\b"
        is_allowed = not context.scope.sources or source.name in context.scope.sources
        is_all = " ".join(words(source.name)) not in taken and re.search(as_all, asked)
        if name and is_allowed and (re.search(as_place, asked) or is_all):
            found.append(source.name)
    return max(found, key=len, default="")


def _query_words(
    request: str, query: str, ignored: frozenset[str], other_words: Iterable[str]
) -> tuple[list[str], list[str]]:
    """The query's words that pick documents: those that the request has, and those it has not."""
    asked = [stem(word) for word in words(request)]
    others = {stem(word) for text in other_words for word in words(text)}
    kept: list[str] = []
    invented: list[str] = []
    for written in re.sub(r"\b\w+:|\b(?:AND|OR)\b", " ", query).split():
        written = written.strip("\"'“”‘’,;()")
        stems = {stem(word) for word in words(written) if word not in STOP_WORDS} - ignored
        if stems and not re.fullmatch(ABOUT, written.lower()) and written not in kept:
            is_other = stems <= others and all(asked.count(each) < 2 for each in stems)
            if not stems.issubset(asked):
                invented.append(written)
            elif not is_other:
                kept.append(written)
    return kept, invented


def _kinds(request: str) -> list[list[str]]:
    """The noun phrases that could name a kind of document, such as "supplier contracts"."""
    kinds = []
    for found in _QUANTIFIED.finditer(plain(request).replace("e-mail", "email")):
        phrase: list[str] = []
        for word in words(found["phrase"])[:3]:
            if word in STOP_WORDS or re.fullmatch(rf"{ABOUT}|showing|listing|all|each", word):
                break
            phrase.append(word)
            if word.endswith("s") and not word.endswith("ss"):
                break
        is_plural = bool(phrase) and phrase[-1].endswith("s")
        if phrase and not found["about"] and (is_plural or found["singular"]):
            kinds.append(phrase)
    return kinds


def _of_kind(kind: Sequence[str], rows: Sequence[DocumentRow]) -> tuple[str, list[DocumentRow]]:
    """The word of the phrase that best names documents, and those documents."""
    if types := _TYPES.get(stem(kind[-1])):
        return kind[-1], [row for row in rows if row.type in types]
    stems = set(map(stem, kind))
    names = {row: (own_words(row) & stems, folder_words(row) & stems) for row in rows}
    # A folder that holds everything says nothing of kinds, but "all contracts" is still all of it.
    best: tuple[tuple[bool, int, int], str, list[DocumentRow]] = ((False, 0, 0), "", [])
    for position, word in enumerate(kind):
        in_folder = any(stem(word) in folder for _, folder in names.values())
        own = [row for row, (name, folder) in names.items() if stem(word) in name | folder]
        if in_folder:
            own = [row for row in own if stem(word) in names[row][1] or _is_titled(row, word)]
        if len(own) > 1 and (rank := (in_folder, len(own), position)) > best[0]:
            best = rank, word, own
    return best[1], best[2]


def _is_titled(row: DocumentRow, word: str) -> bool:
    """Whether a document outside the kind's folder is plainly one too, by both name and title."""
    return stem(word) in name_words(file_name(row.path)) & name_words(row.title) and (
        row.title != file_name(row.path)
    )


def _only(rows: Iterable[DocumentRow], unread: Iterable[str] = ()) -> Scope:
    rows = list(rows)
    if not rows:
        # A scope with no paths is the whole library.
        raise StrongroomError("No document is left.")
    return Scope(paths=(*(path for row in rows for path in (row.path, *row.copies)), *unread))


def _matches_something(context: ToolContext, query: str) -> bool:
    try:
        return bool(context.view.search().documents(query, context.scope))
    except StrongroomError:
        return False
