"""The rule by which a query's words are found in the names of files and folders.

Names are written unlike prose: `PumpManual_v2`, `AMERICANWATERWORKS_2020_10K`, `invoice-0042`.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from strongroom_core.base.text.scripts import is_unspaced
from strongroom_core.base.text.stems import STOP_WORDS, stem
from strongroom_core.library.paths import file_name
from strongroom_core.library.store.analyser import GAP, word_spans, words
from strongroom_core.search.query import Query

# No name is looked for in more of a query than this.
_QUERY_CHARS = 2000
_MOST_JOINED = 4
# A word stands for a longer one that starts with it, as "Lockheed" does for LOCKHEEDMARTIN,
# if it has this many letters, or the second number in capitals, and the third number follow.
_START_LETTERS, _START_CAPITALS, _REST_LETTERS = 5, 3, 3
_JOINT = re.compile(r"(?<=[a-zß-ÿа-я])(?=[A-ZÀ-ÞА-Я])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_PART = re.compile(r"\D+|\d+")
_EXTENSION = re.compile(r"(?<=[^\s/])\.([A-Za-z][A-Za-z0-9]{0,4})(?=!?/|$)")
_BETWEEN_PIECES = re.compile(r"[ _,()-]+")
YEARS = range(1900, 2100)
_FISCAL_YEAR = re.compile(r"[fc]y(\d\d)?(\d\d)(?:q\d)?")


class TypedWord(NamedTuple):
    """A word of a query, and how a name may write it.

    A name has the word if it has all the terms of one of the `spellings`, or a term of at least
    `longer` characters that begins with `start`.
    """

    word: str
    spellings: tuple[frozenset[str], ...]
    start: str = ""
    longer: int = 0

    def is_in(self, terms: frozenset[str]) -> bool:
        return any(each <= terms for each in self.spellings) or any(map(self.begins, terms))

    def begins(self, term: str) -> bool:
        return bool(self.start) and len(term) >= self.longer and term.startswith(self.start)


def searched_name(path: str, source: str) -> str:
    """The part of a path that is searched: from the source's own folder or file on.

    What lies above the source, such as the user's home, says nothing about a document.
    """
    source = source.rstrip("/\\")
    if path.startswith(source):
        return (file_name(source) + path[len(source) :]).replace("\\", "/")
    # A pack's documents have the paths of another computer.
    return "/".join(path.replace("\\", "/").split("/")[-2:])


def words_in_name(typed: Sequence[TypedWord], name: str) -> list[str]:
    """Those of a query's `typed_words` that a file name, a `searched_name` or a title has."""
    terms = name_terms(name)
    return [each.word for each in typed if each.is_in(terms)]


def typed_words(query: Query) -> list[TypedWord]:
    """The words to look for in names, each once. Stop words are left out."""
    text = query.text[:_QUERY_CHARS]
    spans = word_spans(text)
    prefixes = {words(each.text)[-1] for each in query.wanted if each.prefix}
    if query.unfinished and spans:
        prefixes.add(spans[-1][2])
    typed: dict[str, TypedWord] = {}
    for at, (start, end, word) in enumerate(spans):
        written = text[start:end]
        if word in STOP_WORDS and not (len(word) > 1 and written.isupper()):
            continue
        near = [each for *_, each in spans[max(0, at + 1 - _MOST_JOINED) : at + _MOST_JOINED]]
        spellings = [frozenset([each]) for each in _joined(near, min(at, _MOST_JOINED - 1))]
        if not is_unspaced(word) or len(spans) == 1:
            spellings += _spellings(word, written, text[start - 1 : start] == ".")
        spellings += typed[word].spellings if word in typed else ()
        typed[word] = TypedWord(word, tuple(dict.fromkeys(spellings)))
        least = _START_CAPITALS if written.isupper() else _START_LETTERS
        if word in prefixes:
            typed[word] = typed[word]._replace(start=word)
        elif word.isalpha() and len(word) >= least:
            typed[word] = typed[word]._replace(start=word, longer=len(word) + _REST_LETTERS)
    return list(typed.values())


def name_terms(name: str) -> frozenset[str]:
    """What a name is found by: its words, and the parts of each, alone and with the next."""
    terms = {f".{found.lower()}" for found in _EXTENSION.findall(name)}
    name = _EXTENSION.sub("", name)
    spans = word_spans(name)
    for start, end, word in spans:
        terms.update(_word_terms(word, name[start:end]))
    if not name.isascii():
        terms.update(a + b for (*_, a), (*_, b) in pairwise(spans) if is_unspaced(a))
    return frozenset(terms)


def name_pieces(name: str) -> list[str]:
    """Cuts a name into pieces that other names share, and whose `name_terms` are the name's."""
    folder, slash, file = name.rpartition("/")
    folder += slash
    if not file.isascii():
        return [folder, file]
    bare, _, extension = file.rpartition(".")
    if not _EXTENSION.match(file, len(bare)):
        return [folder, *_BETWEEN_PIECES.split(file)]
    return [folder, f"_.{extension}", *_BETWEEN_PIECES.split(bare)]


def year_in(word: str) -> int | None:
    """The year that a folded word stands for: 2018, fy2018 or fy18."""
    [digits] = _year(word) or [word]
    return int(digits) if len(digits) == 4 and digits.isdecimal() and int(digits) in YEARS else None


def first_year(text: str) -> int | None:
    return next(filter(None, map(year_in, words(text))), None)


def word_parts(text: str) -> list[str]:
    """The folded words of a text, cut where the case changes and between letters and digits."""
    spaced = words(_JOINT.sub(" ", text))
    return [part for word in spaced if word != GAP for part in _PART.findall(word)]


@lru_cache(maxsize=50_000)
def _word_terms(word: str, written: str) -> frozenset[str]:
    parts = word_parts(written)
    pairs = map("".join, pairwise(parts))
    return frozenset(map(_term, [word, *parts, *pairs, *_year(word)]))


def _spellings(word: str, written: str, follows_dot: bool) -> Iterator[frozenset[str]]:
    yield frozenset([_term(word)])
    yield frozenset(map(_term, _year(word) or word_parts(written) or [word]))
    if follows_dot:
        yield frozenset([f".{word}"])


def _joined(near: list[str], at: int) -> Iterator[str]:
    """The terms for a word run together with its neighbours. `at` is its place in `near`."""
    for first in range(at + 1):
        for last in range(max(at, first + 1), min(len(near), first + _MOST_JOINED)):
            # "a long" is not "along", and "1 2" is not "12".
            joined = "".join(near[first : last + 1])
            if not ({near[first], near[last]} & STOP_WORDS or joined.isdecimal()):
                yield _term(joined)


def _year(word: str) -> list[str]:
    """The year that FY2018 or FY18 stands for."""
    found = _FISCAL_YEAR.fullmatch(word)
    return [(found[1] or "20") + found[2]] if found else []


def _term(word: str) -> str:
    return (word.lstrip("0") or "0") if word.isdecimal() else stem(word)
