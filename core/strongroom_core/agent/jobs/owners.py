"""Finds the documents that a request gives by whose they are, as "the 2022 reports of A and B".

A document is someone's if it is named after them, or has their name in its first passage, where a
cover, a letterhead or the parties stand. One that only mentions them further on is not.
"""

import re
from collections.abc import Container
from typing import NamedTuple

from strongroom_core.agent.jobs.documents import name_words, own_words
from strongroom_core.agent.research.catalogue import (
    Catalogue,
    Subject,
    latest_year,
    mentions,
    name_lists,
    of_years,
    years_in,
)
from strongroom_core.agent.tools.context import ToolContext
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.quotations import folded_words
from strongroom_core.base.text.stems import STOP_WORDS
from strongroom_core.library.paths import file_name
from strongroom_core.search.results import DocumentRow

_PREPOSITION = r"\b(?:of|from|for|by)(?: the)? "
_POSSESSIVE = r"['’]s? "
_MAY_NAME_OWNER = re.compile(rf"{_PREPOSITION}\d*[A-Z]|[A-Z]\w*{_POSSESSIVE}")
_KIND_WORDS = 4


class Owned(NamedTuple):
    """The documents, and the request's words that chose them."""

    rows: list[DocumentRow]
    words: list[str]


def documents_owned(context: ToolContext, request: str, taken: Container[str]) -> Owned | None:
    """None if the request names no owner that a document is named after.

    A word in `taken` names something else, such as a column or a source.
    """
    if not _MAY_NAME_OWNER.search(request):
        return None
    catalogue = Catalogue(context.view.search(), context.scope)
    subjects = [
        each
        for each in catalogue.subjects(request)
        if not all(word in taken for word in name_words(each.name))
    ]
    for listed in name_lists(request, [each.name for each in subjects]):
        owners = [each for each in subjects if name_lists(listed, [each.name])]
        kind = _kind_beside(request, listed)
        if kind is not None and any(each.paths for each in owners):
            owned = [_of_owner(context, each, kind, request) for each in owners]
            return Owned(
                list(dict.fromkeys(row for each in owned for row in each.rows)),
                [word for each in owned for word in each.words],
            )
    return None


def _kind_beside(request: str, listed: str) -> list[str] | None:
    """The words for what the names own, as "10-K filings". None if they own nothing."""
    before, _, after = request.partition(listed)
    if re.match(_POSSESSIVE, after):
        beside = after.split()[1:]
    elif preposition := re.search(rf"{_PREPOSITION}\Z", before):
        beside = before[: preposition.start()].split()[::-1]
    else:
        return None
    beside = [word.strip(",.;:") for word in beside[:_KIND_WORDS]]
    end = next((at for at, word in enumerate(beside) if word.lower() in STOP_WORDS), len(beside))
    return beside[:end]


def _of_owner(context: ToolContext, owner: Subject, kind: list[str], request: str) -> Owned:
    search, library = context.view.search(), context.view.library()
    rows = search.documents("", Scope(paths=tuple(owner.paths))) if owner.paths else []
    rows += [
        row
        for row in search.documents(f'"{owner.name}"', context.scope)
        if row.path not in owner.paths
        and mentions(library.document(row.path).passages[0].text, owner.name)
    ]
    if not rows:
        raise StrongroomError(f"No document is named after {owner.name}, or begins with that name.")
    words = [owner.name]
    for word in kind:
        if not years_in(word) and (fitting := [row for row in rows if _is_named(row, word)]):
            rows = fitting
            words.append(word)
    paths = [row.path for row in rows]
    dated = set(of_years(paths, years_in(request) or latest_year(request, paths)))
    named_years = years_in(" ".join(map(file_name, dated)))
    words += [*map(str, named_years), *(word for word in kind if latest_year(word, paths))]
    return Owned([row for row in rows if row.path in dated], words)


def _is_named(row: DocumentRow, word: str) -> bool:
    """Whether its name or title has the word. The parts of one such as "10-Q" must be together."""
    joined = "".join(folded_words(f"{file_name(row.path)} {row.title}"))
    is_together = word.isalpha() or "".join(folded_words(word)) in joined
    return is_together and name_words(word) <= own_words(row)
