"""Derives the terms that a query is ranked and highlighted by."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from strongroom_core.base.text.languages import stop_words_of_query
from strongroom_core.base.text.scripts import HIRAGANA, KATAKANA, is_unspaced
from strongroom_core.library.store.analyser import (
    GAP,
    as_written,
    name_parts,
    respellings,
    signed_words,
    word_spans,
    words,
)
from strongroom_core.search.query import All, Query, QueryText, wanted_in

_GROUPED = re.compile(r"\d+(?:[.,'’٬٫，]\d+)+")
_KATAKANA = re.compile(f"[{KATAKANA}]")
_HIRAGANA = re.compile(f"[{HIRAGANA}]")
_SOUTH_EAST_ASIAN = re.compile("[\u0e00-\u17ff]")
_ASCII_NAME = re.compile("[A-Za-z0-9]+")


@dataclass(frozen=True)
class QueryTerm:
    """One word, or a few in a row. `position` counts the query's words before it.

    A term with no position is another way to write something that was typed. An `unfinished`
    one is a prefix only because it is still being typed. A single word is `written` in lower
    case with its accents, if it has any. Each of the `spellings` is a word that counts as the term.
    """

    words: tuple[str, ...]
    position: int | None = None
    prefix: bool = False
    unfinished: bool = False
    written: str = ""
    spellings: tuple[str, ...] = ()
    suffix: bool = False


def query_terms(query: Query) -> list[QueryTerm]:
    """The terms to rank by. Stop words are left out unless the query has nothing else."""
    kept: list[QueryTerm] = []
    stopped: list[QueryTerm] = []
    respelt: list[QueryTerm] = []
    position = 0
    mixed_case = not query.text.isupper()
    stop_words = stop_words_of(query)
    for index, text in enumerate(query.wanted, 1):
        typed = words(text.text)
        if text.suffix:
            kept.append(QueryTerm(tuple(typed), position, text.prefix, suffix=True))
            position += 1
            continue
        is_open = query.unfinished and index == len(query.wanted)
        # Capitals tell IT and WHERE from the little words.
        stressed = mixed_case and len(text.text) > 1 and text.text.isupper()
        for start, term in terms_in(text):
            is_end = start + len(term.words) == len(typed) and not is_unspaced(term.words[-1])
            is_prefix = is_end and len(term.words) == 1 and (text.prefix or is_open)
            word = term.written or term.words[0]
            is_stop = word in stop_words or bool(_HIRAGANA.match(word))
            is_stop = is_stop and not (stressed or (text.prefix and is_end))
            (stopped if is_stop else kept).append(
                replace(
                    term,
                    position=position + start,
                    prefix=is_prefix,
                    unfinished=is_prefix and is_open,
                )
            )
            # 007 is rarer than 7, and whoever has it as it was typed comes first.
            respelt += [QueryTerm(term.words)] if term.spellings and not term.written else []
        respelt += _respellings(text, typed)
        position += len(typed)
    numbers = dict.fromkeys(number for text in query.wanted for number in text.numbers)
    return [*(kept or stopped), *respelt, *(QueryTerm((number,)) for number in numbers)]


def stop_words_of(query: Query) -> frozenset[str]:
    """The stop words of the language that the query seems to be in."""
    text = query.text
    return stop_words_of_query([text[start:end] for start, end, _ in word_spans(text)])


def plain_words(query: Query) -> list[QueryText]:
    """The words outside any condition, less the stop words unless there are no others."""
    plain = list(Counter(query.wanted) - Counter(wanted_in(All(query.required))))
    stop_words = stop_words_of(query)
    return [
        text for text in plain if text.is_wildcard or text.text.lower() not in stop_words
    ] or plain


def is_plain_word(text: QueryText) -> bool:
    """Whether it is one word that matches in any form, so that the index alone can find it."""
    typed = words(text.text)
    is_marked = text.quoted or text.prefix or signed_words(text.text)
    return len(typed) == 1 and (is_unspaced(typed[0]) or not is_marked)


def terms_in(text: QueryText) -> list[tuple[int, QueryTerm]]:
    """A text's terms, each with the index of its first word. `18,450.00` is one term."""
    runs = list(_runs(words(text.text)))
    if text.text.isascii() and text.text.isalpha():
        return [(start, QueryTerm(run, spellings=text.numbers)) for start, run in runs]
    spans = word_spans(text.text)
    written = {span[2]: as_written(text.text, span) for span in spans}
    places = [at for at, word in enumerate(words(text.text)) if word != GAP]
    firsts = dict(zip((start for start, _, _ in spans), places, strict=False))
    lasts = dict(zip((end for _, end, _ in spans), places, strict=False))
    spellings: dict[int, list[str]] = {}
    amounts: dict[int, int] = {}
    for start, end, word in respellings(text.text, whole_only=True):
        if start in firsts and end in lasts:
            if not text.prefix and _GROUPED.fullmatch(text.text, start, end):
                amounts[firsts[start]] = max(lasts[end], amounts.get(firsts[start], 0))
            for at in range(firsts[start], lasts[end] + 1):
                spellings.setdefault(at, []).append(word)
    terms: list[tuple[int, QueryTerm]] = []
    last = -1
    for start, run in runs:
        if start <= last:
            terms[-1] = terms[-1][0], replace(terms[-1][1], words=terms[-1][1].words + run)
            continue
        last = amounts.get(start, last)
        others = tuple(dict.fromkeys([*spellings.get(start, ()), *text.numbers]))
        accented = written.get(run[0], "") if len(run) == 1 else ""
        terms.append(
            (start, QueryTerm(run, written=accented * (accented != run[0]), spellings=others))
        )
    return terms


def _runs(typed: Sequence[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each word with its index. Without spaces to go by, every few characters may be a word."""
    for script, group in groupby(enumerate(typed), key=lambda entry: _script(entry[1])):
        indexes, run = zip(*group, strict=True)
        width = {"spaced": 1, "han": 2, "letters": 4}.get(script, len(run))
        for start in range(max(1, len(run) - width + 1)):
            if run[start] != GAP:
                yield indexes[start], run[start : start + width]


def _script(word: str) -> str:
    if not is_unspaced(word):
        return "spaced"
    if _KATAKANA.match(word):
        return "katakana"
    if _HIRAGANA.match(word):
        return "hiragana"
    return "letters" if _SOUTH_EAST_ASIAN.match(word) else "han"


def _respellings(text: QueryText, typed: list[str]) -> Iterator[QueryTerm]:
    """Yields other ways to write the text: `QX204` for `QX-204`, and the other way round."""
    for signed in signed_words(text.text):
        yield QueryTerm((signed,))
    for left, right in pairwise(typed):
        if not (is_unspaced(left) or is_unspaced(right) or left[-1].isdigit()):
            yield QueryTerm((left + right,))
    for name in _ASCII_NAME.findall(text.text):
        parts = name_parts(name)
        if len(parts) > 1:
            yield QueryTerm(tuple(part.lower() for part in parts))
