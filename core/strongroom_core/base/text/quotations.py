"""Finds quotations in prose, and where a quotation stands in its source."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from difflib import SequenceMatcher
from functools import lru_cache, partial

from strongroom_core.base.text.amounts import amounts_in, split_columns
from strongroom_core.base.text.scripts import HAN_AND_KANA, UNSPACED
from strongroom_core.base.text.sentences import sentence_spans
from strongroom_core.base.text.units import normalise

# Words in quotation marks, or a Markdown block quote. The last group that matched holds them.
QUOTATION = re.compile(
    r'(?<!\w)"([^"\n]{1,2000})"|„([^„“”\n]{1,2000})[“”]|“([^“”\n]{1,2000})”|«([^«»\n]{1,2000})»'
    r"|「([^「」\n]{1,2000})」|^> ?([^\n]+)"
    # Apostrophes look the same, so single quotes count only round several words.
    r"|(?<!\w)['‘]([^\s'‘’]{1,80} [^'‘’\n]{1,500})['’](?!\w)",
    re.M,
)
_LONGEST_QUOTE = 1500
_SHORT_QUOTE_WORDS = 4
_SENTENCE_REACH = 250
_MOST_ELLIPSES, _MOST_SKIPPED = 2, 400
_NEAR_SHARE, _NEAR_CHARS = 0.6, 20
_ELLIPSIS = re.compile(r"\.{3}|…")
_EDITORIAL = re.compile(r"\[[^\[\]]{0,40}\]")
_WORD = re.compile(rf"[{HAN_AND_KANA}]|[^\W{HAN_AND_KANA}]+")
_INSIDE_WORD = re.compile(rf"(?<=[^\W_{UNSPACED}])\xad?[^\W_{UNSPACED}]")
_WORD_TAIL = re.compile(r"\S{0,40}(?:\s(?:thousand|million|billion)\b\S?)?")
_WORD_HEAD = re.compile(r"\S{0,40}\Z")

_Span = tuple[int, int]


def find_exact(quote: str, text: str, *, ignore_case: bool = False) -> list[_Span]:
    """Each span that holds the quotation's very characters, apart from white space."""
    pattern = r"\s*".join(map(re.escape, "".join(quote.split())))
    flags = re.IGNORECASE if ignore_case else re.NOFLAG
    return [match.span() for match in re.finditer(pattern, text, flags)] if pattern else []


def folded_words(text: str) -> list[str]:
    """The words of a text without their case. Each Han or kana character counts as one."""
    return _WORD.findall(normalise(text).replace("\xad", ""))


def whole_words(text: str, span: _Span) -> _Span:
    """Widened so that "30" cannot be cut out of "130", nor "1.2" out of "1.2 million"."""
    start, end = span
    head, tail = _WORD_HEAD.search(text, max(0, start - 40), start), _WORD_TAIL.match(text, end)
    return head.start() if head else start, tail.end() if tail else end


class QuotationFinder:
    """Finds a model's quotations in the spans of a text that it was shown, or in all of it.

    Only letters and digits are compared, since models change spacing, dashes and quotation marks.
    An ellipsis may skip text, but never from one span to another.
    """

    def __init__(self, text: str, spans: Sequence[_Span] | None = None) -> None:
        self._text = text
        letters: list[str] = []
        self._offsets: list[int] = []
        for start, end in [(0, len(text))] if spans is None else spans:
            for offset in range(start, end):
                folded = _letters(text[offset])
                letters.append(folded)
                self._offsets += [offset] * len(folded)
            letters.append("|")
            self._offsets.append(end)
        self._letters = "".join(letters)

    def find_verbatim(self, quote: str) -> _Span | None:
        """The first span with the same whole words and accents. [Brackets] count as an ellipsis."""
        parts = _parts(_EDITORIAL.sub("…", quote))
        if not parts:
            return 0, 0
        return next(self._matches(parts, len(self._letters), self._has_words), None)

    def find(self, quote: str) -> list[_Span]:
        """Each span where it stands, widened to whole words, or a short one to its sentence."""
        parts = _parts(quote)
        if not parts or len(quote) > _LONGEST_QUOTE:
            return []
        max_gap = _MOST_SKIPPED if len(parts) <= _MOST_ELLIPSES + 1 else 0
        spans = self._matches(parts, max_gap, lambda part, span: True)
        is_short = len(quote.split()) < _SHORT_QUOTE_WORDS
        widen = self._sentence if is_short else partial(whole_words, self._text)
        return list(dict.fromkeys(map(widen, spans)))

    def find_near(self, quote: str) -> list[_Span]:
        """The sentence that holds most of a quotation which the model did not copy exactly."""
        wanted = _letters(quote[:_LONGEST_QUOTE])
        run = SequenceMatcher(None, self._letters, wanted, autojunk=False).find_longest_match()
        if run.size < max(_NEAR_CHARS, _NEAR_SHARE * len(wanted)):
            return []
        return [self._sentence(self._span(run.a, run.a + run.size))]

    def _matches(
        self, parts: list[str], max_gap: int, accepts: Callable[[str, _Span], bool]
    ) -> Iterator[_Span]:
        """Each span that holds the parts in order, with at most `max_gap` letters between two."""
        position = 0
        while first := self._next(parts[0], position, len(self._letters), accepts):
            last: _Span | None = first
            for part in parts[1:]:
                last = last and self._next(part, last[1], last[1] + max_gap, accepts)
            if last and "|" not in self._letters[first[0] : last[1]]:
                yield self._span(first[0], last[1])
                position = last[1]
            else:
                position = first[0] + 1

    def _next(
        self, part: str, earliest: int, latest: int, accepts: Callable[[str, _Span], bool]
    ) -> _Span | None:
        """The first accepted match that starts between two positions, counted in letters."""
        letters = _letters(part)
        while (at := self._letters.find(letters, earliest, latest + len(letters))) >= 0:
            if accepts(part, self._span(at, at + len(letters))):
                return at, at + len(letters)
            earliest = at + 1
        return None

    def _span(self, first: int, after: int) -> _Span:
        """From positions in the letters to offsets in the text, with the last letter's accents."""
        end = self._offsets[after - 1] + 1
        while end < len(self._text) and unicodedata.category(self._text[end]).startswith("M"):
            end += 1
        return self._offsets[first], end

    def _has_words(self, part: str, span: _Span) -> bool:
        cuts_a_word = any(_INSIDE_WORD.match(self._text, edge) for edge in span)
        return not cuts_a_word and folded_words(self._text[slice(*span)]) == folded_words(
            part.strip("_ ")
        )

    def _sentence(self, span: _Span) -> _Span:
        start, end = span
        earliest = max(0, start - _SENTENCE_REACH)
        for first, after in sentence_spans(self._text[earliest : end + _SENTENCE_REACH]):
            if earliest + first < span[1] and earliest + after > span[0]:
                start, end = min(start, earliest + first), max(end, earliest + after)
        return start, end


# Each quotation of a text is looked for in the same few sources.
_finder = lru_cache(maxsize=32)(QuotationFinder)


def holds_quotation(text: str, quotation: str) -> bool:
    """Whether it has these words and figures. Case, spacing and punctuation may differ."""
    # The words alone would find "opens at 7" in "opens at 7.5", and -5 in 5.
    return bool(_finder(text).find_verbatim(quotation)) and all(
        amount.bare & _values(text) for amount in amounts_in(split_columns(quotation))
    )


@lru_cache(maxsize=32)
def _values(text: str) -> frozenset[Decimal]:
    """Every value that a text can be read to state, before any "million"."""
    # A row's spaces may part its cells, and a quotation has tabs and line breaks as spaces.
    versions = {text, split_columns(text), " ".join(text.split())}
    amounts = [amount for version in versions for amount in amounts_in(version)]
    # The (4,935) of accounts may be quoted without its brackets.
    unsigned = (abs(value) for each in amounts if not each.has_minus for value in each.bare)
    return frozenset(unsigned).union(*(amount.bare for amount in amounts))


def _parts(quote: str) -> list[str]:
    return [part for part in _ELLIPSIS.split(quote) if _letters(part)]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
