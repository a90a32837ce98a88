"""Boosts the passages that hold a string exactly as it was typed, apart from case and accents.

The string is the whole query, a name in it, or an entry of a pasted list such as part numbers.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.scripts import UNSPACED, is_unspaced
from strongroom_core.library.store.analyser import fold, name_parts, signed_words, words
from strongroom_core.library.store.arrays import Floats, Integers, Mask, highest
from strongroom_core.library.store.postings import phrase
from strongroom_core.search.definitions import definitions_in, symbol_parts
from strongroom_core.search.local.endings import passages_with_ending
from strongroom_core.search.local.lookup import INDEXED_WORDS, expression_for
from strongroom_core.search.local.phrase import Phrase
from strongroom_core.search.local.snapshot import IndexSnapshot
from strongroom_core.search.local.symbols import defining_passages
from strongroom_core.search.query import Query, QueryText, is_name, trimmed
from strongroom_core.search.terms import terms_in

# Scores lie between 0 and 1 before a boost, so this one puts a passage ahead of all the rest.
TOP = 1.25
# For a single word in the very form that was typed.
SAME_FORM = 0.25
# For a string that has a line or a cell to itself, or opens a signature: there it is defined.
DEFINITION_BOOST = 0.2
_SHORT_QUERY, _LONG_QUERY = 3, 10
_MOST_READ = 64
_MOST_READ_FOR_A_NAME = 400
# No passage holds a longer string.
_LONGEST_LITERAL = 4000

_SPACE_IN_A_WORD = re.compile(f"(?<=[{UNSPACED}]) | (?=[{UNSPACED}])")
# What shows that a string is only a part of a longer name: `QX-204-B`, `4.2.1.7`, `C++`.
_GOES_ON = re.compile(r"\w[-_]\w|\d\.\d|\w\+\+|\w#(?!\w)")
_CAME_BEFORE = re.compile(r"\w[-_]\w|\d\.\d")

# Scores lie between 0 and 1, so every entry has a hit before any entry has a second.
_BEST_OF_AN_ENTRY = 1.0
_LEAST_SCORE = 1e-3


class ExactString(NamedTuple):
    text: str
    boost: float
    is_whole: bool = True
    symbol: Sequence[str] = ()


def exact_strings(query: Query) -> list[ExactString]:
    """The strings to boost: the whole query, then its names, which count less in a long query."""
    whole = trimmed(query.pasted)
    if len(whole) > _LONGEST_LITERAL:
        return []
    typed = words(whole)
    if symbol := symbol_parts(query.pasted) or symbol_parts(whole):
        return [ExactString(whole, TOP, symbol=symbol)]
    if len(typed) <= 1 and not is_name(whole):
        return [ExactString(whole, SAME_FORM)] if typed else []
    boosts = {whole: TOP}
    for text in query.wanted if len(query.wanted) <= _LONG_QUERY else ():
        # The index alone tells a name of one piece, such as EC2, from anything else.
        if is_name(text.text) and not (name := trimmed(text.text)).isalnum():
            boosts.setdefault(name, TOP * min(1, _SHORT_QUERY / len(query.wanted)) ** 2)
    return [
        ExactString(text, boost, text == whole, symbol_parts(text))
        for text, boost in boosts.items()
    ]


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
        if _has_literal(passage, literal.text):
            taken[content_of[passage_id]] += 1
            is_defined = literal.is_whole and any(definitions_in(passage.text, literal.text))
            boosts[passage_id] = literal.boost + (DEFINITION_BOOST if is_defined else 0)
        if len(taken) > limit + 5:
            break
    if literal.symbol:
        for passage_id, fit in defining_passages(index, literal.symbol, scores, contents).items():
            # Alone, a symbol asks for its definition. In a question, that is only likelier.
            lift = 1 + DEFINITION_BOOST + 2 * fit if literal.is_whole else DEFINITION_BOOST * fit
            boosts[passage_id] = literal.boost + lift
    return boosts


def _has_literal(passage: Passage, literal: str) -> bool:
    return _contains(passage.text, literal) or _contains(passage.title, literal)


def _contains(text: str, literal: str) -> bool:
    # In `a NOT b`, only capitals tell a pasted line from the operator.
    if "NOT" in literal.split() and "NOT" not in text:
        return False
    text, literal = f"  {_plain(text)}  ", _plain(literal)
    start = text.find(literal)
    while start >= 0 and not _stands_alone(text, start, start + len(literal)):
        start = text.find(literal, start + 1)
    return start >= 0


def _plain(text: str) -> str:
    plain = " ".join(fold(text).split())
    return plain if plain.isascii() else _SPACE_IN_A_WORD.sub("", plain)


def _stands_alone(text: str, start: int, end: int) -> bool:
    is_version = text[start].isdigit() and text[start - 1] == "v" and not text[start - 2].isalnum()
    if not is_unspaced(text[start]) and not is_version:
        if _is_letter(text[start - 1]) or _CAME_BEFORE.match(text, start - 2):
            return False
        if text[start] == text[start - 1] == "-":
            return False
    if is_unspaced(text[end - 1]) or not text[end - 1].isalnum():
        return True
    return not (_is_letter(text[end]) or _GOES_ON.match(text, end - 1))


def _is_letter(character: str) -> bool:
    return character.isalnum() and not is_unspaced(character)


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
    spellings = [typed, *([each] for each in terms[0].spellings if each in terms[-1].spellings)]
    if entry.text.isascii():
        # QX-204 may be written QX204, and the other way round. But 12-34 is not 1234.
        spellings.append([part.lower() for part in name_parts(entry.text)[:INDEXED_WORDS]])
        if not any(word[-1].isdigit() for word in typed[:-1]):
            spellings.append(["".join(typed)])
    return index.postings.matching(" OR ".join(dict.fromkeys(map(phrase, spellings))))


def _first_exact(index: IndexSnapshot, entry: QueryText, passages: Integers) -> int | None:
    """The first passage that has the entry as typed. A plain word counts in any of its forms."""
    if entry.is_wildcard or not (is_name(entry.text) or entry.text.isdigit()):
        return int(passages[0])
    for passage_id in passages.tolist():
        passage = index.passage(passage_id)
        if passage and _has_literal(passage, entry.text):
            return int(passage_id)
    return None
