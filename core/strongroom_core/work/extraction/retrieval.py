"""Finds the passages of one document that may state a field.

A search finds what a document says about revenue, which in a long one is mostly not its amount.
So its results take turns with the passages in which the field's name stands beside a value.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, zip_longest
from typing import NamedTuple

from strongroom_core.base.documents.passage import Passage, Span
from strongroom_core.base.text.amounts import ends_row, is_year
from strongroom_core.base.text.captions import scales_named
from strongroom_core.base.text.dates import dates_in
from strongroom_core.base.text.quotations import folded_words
from strongroom_core.base.text.stems import STOP_WORDS, stem
from strongroom_core.library.readers.document import BLOCK_SEPARATOR
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.extraction.plan import Extract
from strongroom_core.work.extraction.synonyms import other_names

MOST_RESULTS = 100
MOST_MENTIONS = 5000
# Of the best passages, those before and after are read ahead of the weaker results.
BEST, AHEAD_OF_NEIGHBOURS = 3, 12
HEADER_CHARS, HEADER_REACH, LABEL_CHARS = 400, 5000, 70
# How far from its name a value may stand in a sentence.
NAME_REACH = 60
# A row's label may be this much more than a name. A count of the named thing is the best sign.
LEAST_FIT, COUNT_FIT = 1 / 3, 2
_FIGURE = re.compile(r"(?<![\w.,-])\d[\d.,]*(?<=\d)(?![\w-]|, ?\d{4})")
_COUNT = re.compile(rf"(?<![$€£])({_FIGURE.pattern})(?=((?:\s[a-z][a-z-]*){{1,2}}))")
_COMPANY = re.compile(
    r"\b[A-Z][\w&]+,?\s(?:LL[PC]|Ltd|Limited|Inc|Corp(?:oration)?|plc|GmbH|AG|S\.?A|B\.?V)\b"
)
# These say what kind of value it is, and not which.
_GENERIC = STOP_WORDS | {"total", "number", "amount", "count", "name", "date", "annual", "fy"}

_Terms = frozenset[str]


class _Mention(NamedTuple):
    """A value that stands by a field's name. A `fit` of 1 is a row with that very name."""

    value: str
    passage: int
    fit: float


class PassageFinder:
    """Ranks a document's passages for each field.

    `search` takes some words and a limit, and gives the document's best passages. It blocks.
    """

    def __init__(
        self, document: StoredDocument, search: Callable[[str, int], Sequence[Passage]]
    ) -> None:
        self._document = document
        self._text = document.text
        self._search = search
        self._starts = [passage.start for passage in document.passages]
        self._found: dict[Field, list[Extract]] = {}

    def extracts(self, field: Field) -> list[Extract]:
        """Returns the passages, the best first, each with the header of a table that it is in."""
        if field not in self._found:
            passages = (self._document.passages[at] for at in self._ranked(field))
            self._found[field] = [[(p.start, p.end), *self.header(p.start)] for p in passages]
        return self._found[field]

    def header(self, position: int) -> list[Span]:
        """Returns the first lines of a table that began before this position and goes on at it."""
        start = self._table_start(position)
        if start >= position:
            return []
        end = self._text.find("\n", start + HEADER_CHARS // 2, start + HEADER_CHARS)
        return [(start, min(end if end > 0 else start + HEADER_CHARS, position))]

    def _ranked(self, field: Field) -> list[int]:
        names = [field.label, *other_names(field.label)]
        asked = self._searched(f"{field.label} {field.description}")
        reworded = self._searched(" ".join(names[1:])) if names[1:] else []
        if field.type == "date":
            dated = self._dated(names)
            rankings = [dated, asked, reworded]
        else:
            rows, sentences = self._with_values(names, is_number=field.type == "number")
            rankings = [rows, sentences, asked, reworded]
        ranked = _distinct(at for turn in zip_longest(*rankings) for at in turn if at is not None)
        # The opening names the parties, the date and the subject, often without those words.
        ranked = _distinct([*ranked[:1], 0, *ranked[1:]])
        near = [at + step for at in ranked[:BEST] for step in (1, -1)]
        last = len(self._starts) - 1
        ordered = [*ranked[:AHEAD_OF_NEIGHBOURS], *near, last, *ranked[AHEAD_OF_NEIGHBOURS:]]
        return _distinct(at for at in ordered if 0 <= at <= last)

    def _searched(self, words: str) -> list[int]:
        found = self._search(words, MOST_RESULTS)
        return [self._at(each.start) for each in found if each.digest == self._document.digest]

    def _dated(self, names: Sequence[str]) -> list[int]:
        """Returns the passages with a date: first those where most of a name stands before it."""
        wanted = [terms for name in names if (terms := _terms(name))]
        fits: dict[int, float] = {}
        for start in self._dates:
            before = _terms(self._text[max(0, start - NAME_REACH) : start])
            fit = max((len(terms & before) / len(terms) for terms in wanted), default=0)
            fits[self._at(start)] = max(fit, fits.get(self._at(start), 0))
        return sorted(fits, key=lambda at: -fits[at])[:MOST_RESULTS]

    def _with_values(self, names: Sequence[str], is_number: bool) -> tuple[list[int], list[int]]:
        """Returns the passages where a name labels a row of figures, and those where it stands by
        a value in a sentence."""
        wanted = {terms for name in names if (terms := _terms(name))}
        rows: list[_Mention] = []
        sentences: set[_Mention] = set()
        for start, end in self._lines_with(wanted):
            line, at = self._text[start:end], self._at(start)
            if first := _first_cell(line):
                label = _terms(re.sub(r"\([^()]*\)", "", line[: first.start()]))
                fit = max((len(t) / len(label) for t in wanted if t <= label), default=0)
                if fit >= LEAST_FIT:
                    rows.append(_Mention(first[0], at, fit))
            else:
                near = max(0, start - NAME_REACH), end + NAME_REACH
                sentences.update(self._counts(near, wanted))
                sentences.update(self._beside(_FIGURE if is_number else _COMPANY, near, wanted))
        return self._by_value(rows), self._by_value(sorted(sentences))

    def _counts(self, span: Span, wanted: set[_Terms]) -> Iterator[_Mention]:
        """Yields the figures that count what is named, as in "1,853 full-time employees"."""
        for count in _COUNT.finditer(self._text, *span):
            if not is_year(count[1]) and any(terms <= _terms(count[2]) for terms in wanted):
                yield _Mention(count[1], self._at(count.start()), COUNT_FIT)

    def _beside(self, kind: re.Pattern[str], span: Span, wanted: set[_Terms]) -> Iterator[_Mention]:
        for value in (each for each in kind.finditer(self._text, *span) if not is_year(each[0])):
            for reach, fit in ((NAME_REACH // 2, 1), (NAME_REACH, 0.5)):
                near = _terms(self._text[max(0, value.start() - reach) : value.end() + reach])
                if any(terms <= near for terms in wanted):
                    yield _Mention(value[0].lower(), self._at(value.start()), fit)
                    break

    def _by_value(self, mentions: Sequence[_Mention]) -> list[int]:
        """Ranks the values, and returns a passage for each before a second for any.

        A document repeats its main figures, and a whole is larger than its parts.
        """
        by_value: dict[str, set[_Mention]] = defaultdict(set)
        for mention in mentions:
            by_value[mention.value].add(mention)

        def weight(value: str) -> tuple[float, int]:
            fits = sorted((mention.fit**2 for mention in by_value[value]), reverse=True)
            digits = len(re.sub(r"\..*|\D", "", value))
            return min(digits or 3, 3) * sum(fit / n for n, fit in enumerate(fits, 1)), digits

        def clarity(mention: _Mention) -> tuple[float, bool, int]:
            has_scale = bool(scales_named(self._document.passages[mention.passage].text.lower()))
            return -mention.fit, not has_scale, mention.passage

        values = sorted(by_value, key=weight, reverse=True)[:MOST_RESULTS]
        places = [sorted(by_value[value], key=clarity)[:2] for value in values]
        return _distinct(each.passage for each in chain(*zip_longest(*places)) if each)

    def _lines_with(self, wanted: set[_Terms]) -> Iterator[Span]:
        """Yields the lines that may have the longest term of a name, without stemming them all."""
        # A stem's last letter need not be its word's, as in "liabiliti".
        starts = {term[: max(3, len(term) - 1)] for term in (max(t, key=len) for t in wanted)}
        pattern = re.compile(rf"(?i)\b(?:{'|'.join(map(re.escape, sorted(starts)))})")
        position = 0
        for _ in range(MOST_MENTIONS if starts else 0):
            if not (found := pattern.search(self._text, position)):
                return
            # A paragraph can be one line of any length.
            low, high = max(position, found.start() - 2 * LABEL_CHARS), found.end() + HEADER_CHARS
            end = self._text.find("\n", found.end(), high)
            position = end if end > 0 else min(high, len(self._text))
            yield max(low, self._text.rfind("\n", low, found.start()) + 1), position

    def _table_start(self, position: int) -> int:
        block = bisect_right(self._block_starts, position) - 1
        if self._document.blocks[block].kind == "table":
            return self._block_starts[block]
        # In a PDF, a table is a run of lines that end in figures or are short.
        if not any(map(_first_cell, self._text[position : position + HEADER_CHARS].split("\n"))):
            return position
        start = position
        lines = self._text[max(0, position - HEADER_REACH) : position].splitlines(keepends=True)
        for line in reversed(lines):
            start -= len(line)
            if scales_named(line.lower()):
                return start
            if len(line) > LABEL_CHARS and not _first_cell(line.rstrip()):
                is_table = any(map(_first_cell, self._text[start:position].split("\n")))
                return start if is_table else position
        return start

    @cached_property
    def _block_starts(self) -> list[int]:
        lengths = (len(block.text) + len(BLOCK_SEPARATOR) for block in self._document.blocks[:-1])
        return list(accumulate(lengths, initial=0))

    @cached_property
    def _dates(self) -> list[int]:
        """Where each date begins. Only the text round a year is parsed, which is far quicker."""
        years = re.finditer(r"(?<!\d)(?:19|20)\d\d(?!\d)", self._text)
        near = (max(0, year.start() - 30) for year in years)
        found = {low + d.start for low in near for d in dates_in(self._text[low : low + 42])}
        return sorted(found)

    def _at(self, position: int) -> int:
        return max(0, bisect_right(self._starts, position) - 1)


def is_table_row(line: str) -> bool:
    return "\t" in line or line.count("|") > 1 or _first_cell(line) is not None


def _first_cell(line: str) -> re.Match[str] | None:
    """Returns the first figure of a line that is a label and then only figures."""
    for figure in _FIGURE.finditer(line):
        is_note = line[: figure.start()].endswith("(") and len(figure[0]) == 1
        if not is_year(figure[0]) and not is_note and ends_row(line, figure.end()):
            return figure
    return None


def _terms(words: str) -> _Terms:
    found = (word for word in folded_words(words.replace("_", " ")) if word not in _GENERIC)
    return frozenset(stem(word) for word in found if not any(map(str.isdigit, word)))


def _distinct(numbers: Iterable[int]) -> list[int]:
    return list(dict.fromkeys(numbers))
