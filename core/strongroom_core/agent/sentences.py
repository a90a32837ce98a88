"""Reads an answer as sentences, with the numbers that each cites and the words it quotes."""

import bisect
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`", re.S)
_NUMBER = r"(?:(?:source|passage) ?|\^)?\d{1,6}"
_MARKER = re.compile(rf"[\[【]{_NUMBER}(?: ?(?:[,;–-]|and) ?{_NUMBER}){{0,20}}[\]】]", re.I)
_QUOTE = re.compile(
    r'(?<!\w)"([^"\n]{1,2000})"|„([^„“”\n]{1,2000})[“”]|“([^“”\n]{1,2000})”|«([^«»\n]{1,2000})»'
    r"|「([^「」\n]{1,2000})」|^> ?([^\n]+)"
    # Apostrophes look the same, so single quotes count only round several words.
    r"|(?<!\w)['‘]([^\s'‘’]{1,80} [^'‘’\n]{1,500})['’](?!\w)",
    re.M,
)
_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?=\s)|[。！？\n]")
_ONLY_NUMBERING = re.compile(r"\W*\d{0,3}\W*")
_BETWEEN_MARKERS = re.compile(r"[ \t(,]*")
_YEARS = range(1900, 2100)
_LONGEST_RANGE = 30


@dataclass(frozen=True)
class Marker:
    numbers: list[int]
    start: int
    end: int


@dataclass
class Sentence:
    """`text` is without its markers."""

    start: int
    end: int
    text: str
    paragraph: int
    markers: list[Marker] = field(default_factory=list)
    quotes: list[str] = field(default_factory=list)


def sentences(answer: str, given: Container[int]) -> list[Sentence]:
    prose = _blanked(_CODE, answer, "x")
    markers = {marker.start: marker for marker in _markers(prose, given)}
    found = []
    paragraph = previous_end = 0
    for start, end in _spans(prose, markers):
        paragraph += "\n\n" in answer[previous_end:start]
        previous_end = end
        found.append(Sentence(start, end, _MARKER.sub("", answer[start:end]), paragraph))
    starts = [sentence.start for sentence in found]
    for marker in markers.values():
        found[bisect.bisect_right(starts, marker.start) - 1].markers.append(marker)
    for quote in _QUOTE.finditer(prose):
        start, end = quote.span(quote.lastindex or 0)
        words = _MARKER.sub("", answer[start:end])
        found[bisect.bisect_right(starts, quote.start()) - 1].quotes.append(words)
    return found


def _blanked(pattern: re.Pattern[str], text: str, filler: str) -> str:
    return pattern.sub(lambda found: filler * len(found[0]), text)


def _markers(prose: str, given: Container[int]) -> Iterator[Marker]:
    for found in _MARKER.finditer(prose):
        numbers: list[int] = []
        for first, last in re.findall(r"(\d+)(?: ?[–-] ?(\d+))?", found[0]):
            span = range(int(first), int(last or first) + 1)
            numbers += span if 0 < len(span) <= _LONGEST_RANGE else [int(first), int(last)]
        if numbers[0] in given or numbers[0] not in _YEARS:
            yield Marker(numbers, *found.span())


def _spans(prose: str, markers: dict[int, Marker]) -> Iterator[tuple[int, int]]:
    """A sentence never ends inside a quotation, and keeps the markers after its full stop."""
    # A quotation's own full stop ends the sentence only where a new one plainly follows.
    text = _QUOTE.sub(lambda quote: _unpunctuated(quote, prose), prose)
    start = 0
    for boundary in _END.finditer(text + "\n"):
        end = min(boundary.end(), len(text))
        if end <= start:
            continue
        while (gap := _BETWEEN_MARKERS.match(text, end)) and gap.end() in markers:
            end = markers[gap.end()].end
        piece = text[start:end]
        if boundary[0] == "." and _ONLY_NUMBERING.fullmatch(piece) and not _MARKER.search(piece):
            continue
        if piece.strip():
            yield start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
        start = end


def _unpunctuated(quote: re.Match[str], prose: str) -> str:
    following = _MARKER.sub("", prose[quote.end() : quote.end() + 60]).lstrip()
    closes = quote[0][-2:-1] in ".!?" and following[:1].isupper()
    return "x" * (len(quote[0]) - 1) + ("." if closes else "x")
