"""Makes hits of documents, unread files and notes, and puts them into one list."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from strongroom_core.base.documents.passage import Passage
from strongroom_core.library.store.analyser import fold, words
from strongroom_core.search.backend import Candidate, UnreadMatch
from strongroom_core.search.notes import NoteMatch
from strongroom_core.search.query import Query
from strongroom_core.search.results import NOTE, Hit, Kind, Sort
from strongroom_core.search.snippets import Snippets
from strongroom_core.search.sorting import row_key

# Scores of documents, notes and names cannot be compared. So many documents with a matching word
# lead, then come so many notes and so many unread files that have every word, and then the rest.
_LEADING_DOCUMENTS, _LEADING_OTHERS = 3, 2
_NOTE_CHARS = 5000
_STEM_CHARS = 4
_MARKUP = re.compile(r"^ {0,8}(?:#{1,6}|[-*>]) |\*\*|`| ?\[\d{1,4}\]", re.MULTILINE)

_Found = Hit | UnreadMatch | NoteMatch


def document_hits(query: Query, candidates: Iterable[Candidate]) -> list[Hit]:
    """Gives each candidate its snippet. Of a list, only the entries that it has are highlighted."""
    shared = None if query.is_list else Snippets(query)

    def hit(each: Candidate) -> Hit:
        snippets = shared or Snippets(Query(each.entries, (), (), ""))
        snippet, marks = snippets.of(each.passage.text, each.passage.language)
        others = tuple(map(hit, each.others))
        return Hit(each.passage, each.document, each.score, snippet, marks, each.more, others)

    return list(map(hit, candidates))


def merged(
    documents: Sequence[Hit],
    others: Iterable[Sequence[UnreadMatch | NoteMatch]],
    query: Query,
    sort: Sort,
    limit: int,
) -> list[Hit]:
    """The first `limit` of lists that are each in order."""
    leading: list[_Found] = []
    trailing: list[_Found] = []
    for matches in others:
        whole = sum(each.fit == 1 for each in matches[:_LEADING_OTHERS])
        leading += matches[:whole]
        trailing += matches[whole:]
    top = documents[:_LEADING_DOCUMENTS]
    place = max((at for at, hit in enumerate(top, 1) if hit.marks), default=0)
    found: list[_Found] = [*documents[:place], *leading, *documents[place:], *trailing]
    if sort != "relevance":
        found.sort(key=lambda each: row_key(sort, each.document))
    return [_as_hit(each, query) for each in found[:limit]]


def _as_hit(found: _Found, query: Query) -> Hit:
    if isinstance(found, Hit):
        return found
    row = found.document
    passage = Passage(row.path, row.title, "", None, "", 0, 0, "")
    if isinstance(found, UnreadMatch):
        return Hit(passage, row, 0, "", [], kind="unread", problem=found.problem)
    kind: Kind = "note" if row.type == NOTE else "highlight"
    snippet, marks = Snippets(query).of(_MARKUP.sub("", _likely_part(found.text, query)))
    return Hit(replace(passage, text=snippet), row, 0, snippet, marks, kind=kind)


def _likely_part(text: str, query: Query) -> str:
    """Of a long note, the lines with the start of a typed word, since highlighting is slow."""
    if len(text) <= _NOTE_CHARS:
        return text
    starts = {word[:_STEM_CHARS] for word in islice(words(query.text), 20)}
    lines = text.splitlines()
    found = [sum(start in line for start in starts) for line in map(fold, lines)]
    return "\n".join(lines[found.index(max(found)) :])[:_NOTE_CHARS]
