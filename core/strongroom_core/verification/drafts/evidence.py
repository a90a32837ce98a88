"""Finds the passages that may bear on each claim of a draft, and never the draft itself."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import NotFoundError
from strongroom_core.base.sequences import interleaved
from strongroom_core.base.text.markdown_sentences import Sentence
from strongroom_core.base.text.quotations import folded_words
from strongroom_core.library.library import Library
from strongroom_core.library.paths import file_name
from strongroom_core.search.service import Search
from strongroom_core.verification.drafts.draft import Draft
from strongroom_core.verification.drafts.review import wording
from strongroom_core.verification.drafts.subjects import Context, Subjects

# How an export of a checked draft begins. It is known by this even after it has been edited.
EXPORT_STAMP = "Checked by Strongroom on"
PASSAGES_PER_CLAIM = 5
_QUERY_CHARS, _STAMP_REACH = 1000, 1000
_SHINGLE_WORDS = 4
# Two texts are versions of each other if each has this share of the other's shingles.
_VERSION_SHARE = 0.5
# Fewer shingles in common than this may be a short source that the draft quotes.
_VERSION_SHINGLES = 60
# Even in a question, search takes "in:" or "type:" before a word for a filter.
_FILTER_COLON = re.compile(r"(?<=[A-Za-z]):")

_Shingle = tuple[str, ...]


class Found(NamedTuple):
    """A claim's passages. `others` are from documents that never mention its `subject`."""

    passages: list[Passage]
    others: list[Passage]
    subject: list[str]


class EvidenceFinder:
    """Searches for one draft's claims. `left_out` has the paths that were found and passed over."""

    def __init__(
        self,
        draft: Draft,
        scope: Scope,
        search: Search,
        library: Library,
        is_export: Callable[[str], bool],
    ) -> None:
        self._draft, self._scope = draft, scope
        self._search, self._library, self._is_export = search, library, is_export
        self._subjects = Subjects(search, scope, draft.digest)
        self._shingles = _shingles(draft.text)
        self._is_version: dict[str, bool] = {}
        self.left_out: set[str] = set()

    def find(self, sentence: Sentence, context: Context, carried: list[Passage]) -> Found:
        """The best passages for the claim's own words, and for them in their context, by turns.

        The `carried` ones are added to any that are found, if they can be about its subject.
        """
        subject, words = self._subjects.of(context), wording(sentence)
        scope = replace(self._scope, paths=tuple(subject.paths)) if subject else self._scope
        queries = dict.fromkeys([words, " ".join([*context.names, sentence.lead, words]).strip()])
        # Without a subject to limit the search, only the context says whom the words are about.
        rankings = [self._best(query, scope) for query in list(queries)[:: 1 if subject else -1]]
        passages = interleaved(rankings)[:PASSAGES_PER_CLAIM]
        if passages:
            fitting = (each for each in carried if subject is None or each.path in subject.paths)
            passages += [each for each in fitting if each not in passages]
        if subject is None:
            return Found(passages, [], [])
        others = [each for each in self._best(words, self._scope) if each.path not in subject.paths]
        return Found(passages, others[:PASSAGES_PER_CLAIM], subject.names)

    def _best(self, query: str, scope: Scope) -> list[Passage]:
        query, limit = _FILTER_COLON.sub(" ", query[:_QUERY_CHARS]), PASSAGES_PER_CLAIM
        while True:
            found = self._search.passages(
                query,
                limit=limit,
                scope=scope,
                per_document=PASSAGES_PER_CLAIM,
                question=True,
            )
            own = [passage for passage in found if self._is_own(passage)]
            self.left_out.update(passage.path for passage in own)
            if len(found) < limit or len(found) - len(own) >= PASSAGES_PER_CLAIM:
                return [passage for passage in found if passage not in own]
            limit *= 3

    def _is_own(self, passage: Passage) -> bool:
        """Whether it is from the draft's file, another version of it, or an export of ours."""
        draft = self._draft
        if passage.digest == draft.digest or PurePath(passage.path) == PurePath(draft.path):
            return True
        if self._is_export(passage.digest):
            return True
        # A whole document is read only once one of its passages has words of the draft's.
        is_new = passage.digest not in self._is_version
        if is_new and not self._shingles.isdisjoint(_shingles(passage.text)):
            self._is_version[passage.digest] = self._compare(passage)
        return self._is_version.get(passage.digest, False)

    def _compare(self, passage: Passage) -> bool:
        try:
            text = self._library.document(passage.path, passage.digest).text
        except NotFoundError:  # It has left the library since the search.
            return True
        if EXPORT_STAMP in text[:_STAMP_REACH]:
            return True
        if len(text) > 10 * len(self._draft.text) + _STAMP_REACH:
            return False
        ours, theirs = self._shingles, _shingles(text)
        shared = len(ours & theirs)
        if _stem(passage.path) == _stem(self._draft.path) or shared >= _VERSION_SHINGLES:
            return shared >= _VERSION_SHARE * max(len(ours), len(theirs))
        return ours == theirs


def _shingles(text: str) -> set[_Shingle]:
    words = folded_words(text)
    return set(zip(*(words[skip:] for skip in range(_SHINGLE_WORDS)), strict=False))


def _stem(path: str) -> str:
    return PurePath(file_name(path)).stem.casefold()
