"""Decides which documents meet a query's filters, phrases, exclusions and operators.

Each is judged on the whole document: `a AND b` may be met pages apart, and `-c` leaves out a
document with `c` anywhere in it.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.scripts import is_unspaced
from strongroom_core.library.store.analyser import GAP, HAS_UMLAUT, respellings, signed_words, words
from strongroom_core.library.store.arrays import Floats, Integers, Mask
from strongroom_core.library.store.postings import phrase
from strongroom_core.search.local.filters import Filters
from strongroom_core.search.local.lookup import INDEXED_WORDS, expression_for, shorter_stems
from strongroom_core.search.local.snapshot import IndexSnapshot
from strongroom_core.search.phrases import RespeltPhrase, has_umlaut
from strongroom_core.search.query import (
    All,
    Either,
    Filter,
    Node,
    Not,
    QueryText,
    leaves,
    terms_in,
    wanted_in,
)

# This many words on each side of a cut are enough to narrow the passages down.
_EDGE_WORDS = 6


class Bounds(NamedTuple):
    """The documents that are known to meet a condition, and those that may."""

    sure: Mask
    possible: Mask


class _TextsByContent:
    """Tells which of many texts a content may hold, without going through them all."""

    def __init__(self, contents: dict[QueryText, Integers]) -> None:
        self._texts = list(contents)
        ids = np.concatenate([np.zeros(0, np.int64), *contents.values()])
        texts = np.repeat(np.arange(len(contents)), [*map(len, contents.values())])
        order = np.argsort(ids, kind="stable")
        self._contents, self._text_of = ids[order], texts[order]

    def in_content(self, content: int) -> list[QueryText]:
        low, high = self._contents.searchsorted([content, content + 1])
        return [self._texts[text] for text in self._text_of[low:high].tolist()]


class Conditions:
    """Evaluates a query tree. Phrases are checked against a document's text only by `admits`."""

    def __init__(self, index: IndexSnapshot, filters: Filters, nodes: Sequence[Node]) -> None:
        self._index = index
        self._root = All(tuple(nodes))
        self._phrases: dict[QueryText, Phrase] = {}
        distinct = dict.fromkeys(leaves(self._root))
        self._passing = {f: filters.passing(f) for f in distinct if isinstance(f, Filter)}
        self._contents = {t: self._contents_with(t) for t in distinct if isinstance(t, QueryText)}
        # By the id of an All or Either, since hashing one goes through all its parts.
        self._groups: dict[int, tuple[_TextsByContent, list[Node]]] = {}
        self.sure, self.possible = self._bounds(self._root)

    def admits(self, document: int, scores: Floats | None = None) -> bool:
        """Whether a document, given by its index in the catalog, meets the conditions."""
        if self.sure[document] or not self.possible[document]:
            return bool(self.sure[document])
        return self._holds(self._root, document, scores)

    def quoted_passage(self, content: int, scores: Floats) -> int | None:
        """The content's best passage with one of the quoted phrases that are asked for."""
        phrases = (self._phrases[text] for text in self._quoted.in_content(content))
        found = [each for phrase in phrases if (each := phrase.passage_in(content, scores))]
        return max(found, key=lambda passage: scores[passage], default=None)

    @cached_property
    def _quoted(self) -> _TextsByContent:
        wanted = wanted_in(self._root)
        return self._by_content(text for text in wanted if text.quoted and text in self._phrases)

    def _by_content(self, texts: Iterable[QueryText]) -> _TextsByContent:
        return _TextsByContent({text: self._contents[text] for text in texts})

    def _contents_with(self, text: QueryText) -> Integers:
        """The sorted ids of the contents that hold a plain word, or may hold a phrase."""
        if _is_plain_word(text):
            [(_, term)] = terms_in(text)
            passages = self._index.postings.matching(expression_for(self._index, term))
        else:
            self._phrases[text] = Phrase(self._index, text)
            passages = self._phrases[text].candidates
        return np.flatnonzero(self._index.catalog.contents_with(passages))

    def _bounds(self, node: Node) -> Bounds:
        if isinstance(node, Filter):
            return Bounds(self._passing[node], self._passing[node])
        if isinstance(node, QueryText):
            return self._bounds_of_any([node])
        if isinstance(node, Not):
            sure, possible = self._bounds(node.part)
            return Bounds(~possible, ~sure)
        texts, others = _deciding_texts(node)
        sure, possible = self._bounds_of_any(texts)
        if isinstance(node, All):
            sure, possible = ~possible, ~sure
        join = np.logical_and if isinstance(node, All) else np.logical_or
        for part in map(self._bounds, others):
            sure, possible = join(sure, part.sure), join(possible, part.possible)
        return Bounds(sure, possible)

    def _bounds_of_any(self, texts: Sequence[QueryText]) -> Bounds:
        catalog = self._index.catalog
        if not texts:
            return Bounds(*np.zeros((2, len(catalog.document_ids)), np.bool_))
        sure, possible = np.zeros((2, len(catalog.first_passage)), np.bool_)
        for text in texts:
            (possible if text in self._phrases else sure)[self._contents[text]] = True
        return Bounds(sure[catalog.document_contents], (sure | possible)[catalog.document_contents])

    def _holds(self, node: Node, document: int, scores: Floats | None) -> bool:
        content = int(self._index.catalog.document_contents[document])
        if isinstance(node, Filter):
            return bool(self._passing[node][document])
        if isinstance(node, QueryText) and node in self._phrases:
            return self._phrases[node].passage_in(content, scores) is not None
        if isinstance(node, QueryText):
            low, high = self._contents[node].searchsorted([content, content + 1])
            return bool(high > low)
        if isinstance(node, Not):
            return not self._holds(node.part, document, scores)
        if id(node) not in self._groups:
            texts, others = _deciding_texts(node)
            self._groups[id(node)] = self._by_content(texts), others
        by_content, others = self._groups[id(node)]
        if any(self._holds(text, document, scores) for text in by_content.in_content(content)):
            return isinstance(node, Either)
        join = all if isinstance(node, All) else any
        return join(self._holds(part, document, scores) for part in others)


def _deciding_texts(node: All | Either) -> tuple[list[QueryText], list[Node]]:
    """The texts of which any one settles it, and its other parts.

    These are the alternatives of an Either and the exclusions of an All: thousands, in a list.
    """
    texts, others = [], []
    for part in node.parts:
        if isinstance(node, Either) and isinstance(part, QueryText):
            texts.append(part)
        elif isinstance(node, All) and isinstance(part, Not) and isinstance(part.part, QueryText):
            texts.append(part.part)
        else:
            others.append(part)
    return texts, others


class Phrase:
    """Finds words in a row. The index knows only stems, so each match is checked in the text.

    Case, accents, punctuation and line breaks are ignored. The signs of `C++` are not.
    A number or an umlaut may be spelt in another way.
    The index finds the start of a long phrase. The rest may run through any number of passages.
    """

    def __init__(self, index: IndexSnapshot, text: QueryText) -> None:
        self._index = index
        self._text = text
        self._prefix = text.prefix
        # A space in Chinese stands for any break: a space, a new line or punctuation.
        self._words = words(",".join(text.text.split()))
        self._signed = signed_words(text.text)
        self._is_long = len(self._words) > INDEXED_WORDS
        self._found: dict[int, int | None] = {}

    @cached_property
    def candidates(self) -> Integers:
        """Every passage in which the phrase may start."""
        return np.unique(np.concatenate([self._within, self._across, self._respelt]))

    def passage_in(self, content: int, scores: Floats | None = None) -> int | None:
        """The content's passage with the phrase that scores best, or its first."""
        if content not in self._found:
            catalog = self._index.catalog
            first = catalog.first_passage[content]
            low, high = self.candidates.searchsorted(
                [first, first + catalog.passage_count[content]]
            )
            passages = self.candidates[low:high]
            if scores is not None:
                passages = passages[np.argsort(-scores[passages], kind="stable")]
            self._found[content] = self._first_with_phrase(passages)
        return self._found[content]

    def _first_with_phrase(self, passages: Integers) -> int | None:
        in_title = None
        for passage_id in passages.tolist():
            passage = self._index.passage(passage_id)
            if passage is None:
                continue
            runs_on = self._runs_on_from if self._is_long else self._crosses_end_of
            if self._is_in(passage.text) or runs_on(passage_id, passage):
                return int(passage_id)
            if in_title is None and self._is_in(passage.title):
                in_title = passage_id
        return in_title

    def _is_in(self, text: str) -> bool:
        if self._signed and not set(self._signed) <= set(signed_words(text)):
            return False
        if self._pattern.search(f" {' '.join(words(text))} "):
            return True
        if numbers := self._text.numbers:
            written = [*words(text), *(word for _, _, word in respellings(text))]
            if not set(numbers).isdisjoint(written):
                return True
        return len(self._respelt) > 0 and any(self._respelt_phrase.places_in(text))

    def _crosses_end_of(self, passage_id: int, passage: Passage) -> bool:
        following = self._index.passage(passage_id + 1) if passage_id in self._across else None
        if following is None or self._is_in(following.text):
            return False
        return self._is_in(_joined([passage, following]))

    def _runs_on_from(self, passage_id: int, passage: Passage) -> bool:
        catalog = self._index.catalog
        content = catalog.content_of[passage_id]
        end = catalog.first_passage[content] + catalog.passage_count[content]
        later, count = [], 0
        for _, following in self._index.read(range(passage_id + 1, end)):
            later.append(following)
            count += len(words(following.text))
            if count >= len(self._words):
                break
        return self._is_in(_joined([passage, *later]))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        pattern = "".join(f"(?: {GAP})?" if word == GAP else f" {word}" for word in self._words)
        return re.compile(pattern if self._prefix else f"{pattern} ")

    @cached_property
    def _within(self) -> Integers:
        runs = [run.split() for run in " ".join(self._words[:INDEXED_WORDS]).split(GAP)]
        expressions = [phrase(run) for run in runs if run]
        if self._prefix and not self._is_long:
            expressions[-1] = self._ending_in_prefix(runs[-1])
        labelled = [f"{{b t}}: ({expression})" for expression in expressions]
        signed = [phrase([word]) for word in self._signed if not self._is_long]
        return self._index.postings.matching(" AND ".join(labelled + signed))

    @cached_property
    def _respelt_phrase(self) -> RespeltPhrase:
        return RespeltPhrase(self._text.text)

    @cached_property
    def _respelt(self) -> Integers:
        """Passages that have all the words, and some number or umlaut in another spelling."""
        terms = [term for _, term in terms_in(self._text)][:INDEXED_WORDS]
        signs = [phrase([each]) for term in terms for each in term.spellings]
        signs += [f"p: {phrase(t.words)}" for t in terms if not t.words[0].isalpha()]
        signs += [phrase([HAS_UMLAUT])] if has_umlaut(self._text.text) else []
        if self._prefix or not signs:
            return np.zeros(0, np.int64)
        ways = ([phrase(term.words), *(phrase([s]) for s in term.spellings)] for term in terms)
        groups = [" OR ".join(dict.fromkeys(each)) for each in [signs, *ways]]
        return self._index.postings.matching(" AND ".join(f"({group})" for group in groups))

    def _ending_in_prefix(self, run: list[str]) -> str:
        *before, start = run
        longer = shorter_stems(self._index, start).values()
        return " OR ".join([f"{phrase(run)} *", *(phrase([*before, word]) for word in longer)])

    @cached_property
    def _across(self) -> Integers:
        """Passages with the start of the phrase, whose next passage opens with the rest."""
        postings, content_of = self._index.postings, self._index.catalog.content_of
        found = [np.zeros(0, np.int64)]
        start = self._words[:INDEXED_WORDS]
        for cut in range(1, 0 if self._prefix else len(start)):
            before = _edge(start[:cut][::-1])[::-1]
            after = _edge(self._words[cut : cut + _EDGE_WORDS])
            opening = postings.matching(f"b: ^{phrase(after)}")
            if len(opening):
                opening = opening[content_of[opening] == content_of[opening - 1]]
                found.append(np.intersect1d(opening - 1, postings.matching(phrase(before)), True))
        return np.concatenate(found)


def _is_plain_word(text: QueryText) -> bool:
    """Whether it is one word that matches in any form, so that the index alone can find it."""
    typed = words(text.text)
    is_marked = text.quoted or text.prefix or signed_words(text.text)
    return len(typed) == 1 and (is_unspaced(typed[0]) or not is_marked)


def _joined(passages: list[Passage]) -> str:
    """The text of passages that follow each other."""
    later = (" " * (one.start != before.end) + one.text for before, one in pairwise(passages))
    return passages[0].text + "".join(later)


def _edge(run: list[str]) -> list[str]:
    """The first words, up to a break that may or may not be in the index."""
    return " ".join(run[:_EDGE_WORDS]).strip(f"{GAP} ").partition(GAP)[0].split()
