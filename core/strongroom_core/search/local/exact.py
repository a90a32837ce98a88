"""Boosts the passages that hold a string exactly as it was typed, apart from case and accents.

The string is the whole query, a name in it, or an entry of a pasted list such as part numbers.
"""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from strongroom_core.library.store.analyser import signed_words, words
from strongroom_core.library.store.arrays import Floats, Integers, Mask, highest
from strongroom_core.library.store.postings import phrase
from strongroom_core.search.literals import (
    SAME_FORM,
    ExactString,
    counts_in_any_form,
    entry_spellings,
    has_literal,
)
from strongroom_core.search.local.lookup import INDEXED_WORDS, expression_for
from strongroom_core.search.local.phrase import Phrase
from strongroom_core.search.local.snapshot import IndexSnapshot
from strongroom_core.search.local.symbols import defining_passages
from strongroom_core.search.local.wildcards import passages_with_ending
from strongroom_core.search.query import QueryText, is_name
from strongroom_core.search.terms import terms_in

_MOST_READ = 64
_MOST_READ_FOR_A_NAME = 400
# Scores lie between 0 and 1, so every entry has a hit before any entry has a second.
_BEST_OF_AN_ENTRY = 1.0
_LEAST_SCORE = 1e-3


def exact_boosts(
    index: IndexSnapshot,
    literal: ExactString,
    scores: Floats,
    contents: Mask,
    limit: int,
    each: int,
) -> dict[int, float]:
    """Boosts by passage id, for the best passages with the literal in `limit` of `contents`."""
    content_of = index.catalog.content_of
    parts = [words(literal.text), *([word] for word in signed_words(literal.text))]
    if literal.boost == SAME_FORM and len(parts) == 1:
        # The best by score have the word, and a common one takes long to look up.
        passages = highest(scores, max(limit, _MOST_READ), above=0)
    else:
        passages = index.postings.matching(" AND ".join(map(phrase, parts)))
    passages = passages[contents[content_of[passages]]]
    # With signs, many passages that the index finds may turn out to have only the parts.
    has_signs = not literal.text.replace(" ", "").isalnum()
    most = max(limit, _MOST_READ_FOR_A_NAME if has_signs else _MOST_READ)
    passages = passages[highest(scores[passages], most, above=-1)]
    passages = passages[np.argsort(-scores[passages], kind="stable")]
    boosts: dict[int, float] = {}
    taken: Counter[int] = Counter()
    # A document's definition may score below its first mentions, so read a few more of each.
    unfilled = (int(p) for p in passages if taken[content_of[p]] < each + 2)
    for passage_id, passage in index.read(unfilled):
        if boost := literal.boost_in(passage):
            taken[content_of[passage_id]] += 1
            boosts[passage_id] = boost
        if len(taken) > limit + 5:
            break
    if literal.symbol:
        for passage_id, fit in defining_passages(index, literal.symbol, scores, contents).items():
            boosts[passage_id] = literal.boost_of_definition(fit)
    return boosts


@dataclass
class ListMatches:
    """A list's entries by passage id, those found nowhere, and those never found as typed."""

    entries_in: dict[int, list[QueryText]] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    inexact: list[str] = field(default_factory=list)


def score_list(
    index: IndexSnapshot,
    entries: tuple[QueryText, ...],
    scores: Floats,
    searched: Mask,
    possible: Mask,
) -> tuple[Floats, ListMatches]:
    """Keeps only the scores of passages with an entry, and boosts each entry's best passage.

    Of the `searched` contents, only the `possible` ones get a score.
    """
    content_of = index.catalog.content_of
    matches = ListMatches()
    kept = np.zeros_like(scores)
    best_passages = set()
    for entry in dict.fromkeys(entries):
        passages = _passages_with(index, entry)
        passages = passages[searched[content_of[passages]]]
        if not len(passages):
            matches.missing.append(entry.text)
            continue
        passages = passages[np.argsort(-scores[passages], kind="stable")]
        best = _first_exact(index, entry, passages[:_MOST_READ_FOR_A_NAME])
        if best is None and len(passages) <= _MOST_READ_FOR_A_NAME:
            matches.inexact.append(entry.text)
        if best is not None and possible[content_of[best]]:
            best_passages.add(best)
        kept[passages] = np.maximum(scores[passages], _LEAST_SCORE * possible[content_of[passages]])
        for passage in passages.tolist():
            matches.entries_in.setdefault(passage, []).append(entry)
    kept[list(best_passages)] += _BEST_OF_AN_ENTRY
    return kept, matches


def _passages_with(index: IndexSnapshot, entry: QueryText) -> Integers:
    typed = words(entry.text)
    if entry.suffix:
        return passages_with_ending(index, typed[0], goes_on=entry.prefix)
    if entry.quoted or entry.prefix or len(typed) > INDEXED_WORDS:
        return Phrase(index, entry).candidates
    terms = [term for _, term in terms_in(entry)]
    if not is_name(entry.text) and len(typed) == 1:
        return index.postings.matching(expression_for(index, terms[0]))
    spellings = (each[:INDEXED_WORDS] for each in entry_spellings(entry))
    return index.postings.matching(" OR ".join(dict.fromkeys(map(phrase, spellings))))


def _first_exact(index: IndexSnapshot, entry: QueryText, passages: Integers) -> int | None:
    """The first passage that has the entry as typed. A plain word counts in any of its forms."""
    if counts_in_any_form(entry):
        return int(passages[0])
    for passage_id in passages.tolist():
        passage = index.passage(passage_id)
        if passage and has_literal(passage, entry.text):
            return int(passage_id)
    return None
