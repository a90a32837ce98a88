"""Works out whom a claim is about when it says only "it" or "the company".

An answer's citation says whose figure it gives. A draft's claim has none, so without this one
firm's report could confirm a sentence that stands under another firm's name.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain
from pathlib import PurePath
from typing import NamedTuple

from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.text.dates import month_number
from strongroom_core.base.text.markdown_sentences import Sentence
from strongroom_core.base.text.stems import STOP_WORDS
from strongroom_core.library.paths import file_name
from strongroom_core.search.service import Search

_MOST_NAMES, _TITLE_CHARS, _SAMPLED_PASSAGES = 6, 200, 10
_LETTERS = re.compile(r"[^\W_]+")
_WORD_OR_BREAK = re.compile(r"[^\W_]{2,}|\S")
# Many files are named with a period or a firm's legal form, and are not about it.
_NO_SUBJECT = re.compile(r"[QH]\d|FY\d*|Inc|Corp|Co|Ltd|LLC|plc|GmbH|AG|SA", re.I)
_POINTS_BACK = re.compile(r"(?:That|This|These|Those)\b")
_HEADING = re.compile(r"^(#{1,6}) (.*)", re.M)


class Context(NamedTuple):
    """The names in a claim, earlier in its paragraph, and in each heading, from near to far.

    `continues` says that a sentence of its paragraph stands before it. `antecedent` is that
    sentence, if the claim begins with a word such as "That".
    """

    own: list[str]
    around: list[list[str]]
    continues: bool
    antecedent: str

    @property
    def names(self) -> list[str]:
        """The nearest few that the claim does not have itself."""
        names = dict.fromkeys(name for level in self.around for name in level)
        return [name for name in names if name not in self.own][:_MOST_NAMES]


def contexts(text: str, claims: Sequence[Sentence]) -> Iterator[Context]:
    headings = list(_HEADING.finditer(text))[::-1]
    above: dict[int, list[str]] = {}
    earlier: list[list[str]] = []
    paragraph, previous = -1, ""
    for claim in claims:
        while headings and headings[-1].end() <= claim.start:
            signs, words = headings.pop().groups()
            above = {level: names for level, names in above.items() if level < len(signs)}
            above[len(signs)] = _names(words[:_TITLE_CHARS])
        # Items and rows stand side by side, and do not speak of one another.
        if claim.paragraph != paragraph or text[claim.start - 1] == "\n":
            paragraph, earlier = claim.paragraph, []
        own = _names(claim.text)
        around = [*earlier, _names(claim.lead), *reversed(above.values())]
        antecedent = previous if earlier and _POINTS_BACK.match(claim.text) else ""
        yield Context(own, around, bool(earlier), antecedent)
        earlier, previous = [own, *earlier][:_MOST_NAMES], claim.text


class ClaimSubject(NamedTuple):
    """Its names, and the paths of the documents that mention one of them."""

    names: list[str]
    paths: set[str]


class Subjects:
    """Takes a name for a subject if a document is named after it, and it is no ordinary word."""

    def __init__(self, search: Search, scope: Scope, draft_digest: str) -> None:
        self._search, self._scope, self._draft_digest = search, scope, draft_digest
        self._documents_on = cache(self._find)

    def of(self, context: Context) -> ClaimSubject | None:
        """The claim's own subjects, or else the nearest ones before it."""
        names = next(filter(None, map(self._among, [context.own, *context.around])), [])
        return ClaimSubject(names, set().union(*map(self._documents_on, names))) if names else None

    def _among(self, names: list[str]) -> list[str]:
        """Those that are subjects, whole or else by a word, as "Adobe" in "Adobe Acrobat"."""
        parts = ([name] if self._documents_on(name) else name.split() for name in names)
        return list(dict.fromkeys(filter(self._documents_on, chain.from_iterable(parts))))

    @cached_property
    def _named_after(self) -> dict[str, set[str]]:
        """The paths of the documents that have each word, or pair of words, in their names."""
        found: dict[str, set[str]] = {}
        for row in self._search.documents("", self._scope):
            if row.digest != self._draft_digest:
                name = f"{PurePath(file_name(row.path)).stem} {row.title}"
                words = _LETTERS.findall(name.casefold())
                for key in (*words, *map(str.__add__, words, words[1:])):
                    found.setdefault(key, set()).update((row.path, *row.copies))
        return found

    def _find(self, name: str) -> set[str]:
        named = self._named_after.get(name.casefold().replace(" ", ""))
        if not named or month_number(name) or _NO_SUBJECT.fullmatch(name):
            return set()
        query = f'"{name}"'
        sample = self._search.passages(query, limit=_SAMPLED_PASSAGES, scope=self._scope)
        # Not inside an address, where a name is in lower case too.
        ordinary = re.compile(rf"(?<!\S){re.escape(name.lower())}(?![^\s.,]|\.\w)")
        if any(ordinary.search(passage.text) for passage in sample):
            return set()
        rows = self._search.documents(query, self._scope)
        return named | {path for row in rows for path in (row.path, *row.copies)}


def _names(text: str) -> list[str]:
    """Each run of words with a capital, such as "Foot Locker" or "3M"."""
    runs: list[list[str]] = [[]]
    for word in _WORD_OR_BREAK.findall(text):
        if word.lstrip("0123456789")[:1].isupper() and word.lower() not in STOP_WORDS:
            runs[-1].append(word)
        elif runs[-1]:
            runs.append([])
    return [" ".join(run) for run in runs if run]
