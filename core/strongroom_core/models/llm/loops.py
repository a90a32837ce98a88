"""Notices, while a text arrives, that it has begun to repeat itself.

It follows one earlier place in the text for as long as the words agree, as a compressor does, so
rows or sentences that are merely alike are no loop.
"""

import re
from collections.abc import Container, Iterator

from strongroom_core.base.text.scripts import UNSPACED

# How many bytes may repeat: exactly; but for citations or a list's numbering; but for a counter.
_EXACT, _RELABELLED, _COUNTED = 600, 1200, 2000
# Tables, code and JSON repeat more than prose does.
_STRUCTURE_FACTOR = 3
_STRUCTURE = frozenset("|{=")
# However long a text is, it may be written twice.
_REPEATS = 2
_CONTEXT_TOKENS = 8
_TOKEN = re.compile(
    r"(?P<label>\n[ \t#*]{0,12}\d{1,4}[.)、](?!\d)"
    r"|(?: ?[\[【]\d{1,4}[\]】]){1,8}| ?\[\d{1,3}(?:, ?\d{1,3}){1,8}\](?=[.。]))"
    rf"|\s{{0,16}}(?:(?P<number>\d{{1,9}})|[^\W\d{UNSPACED}]{{1,12}}|\S)|\s{{1,16}}"
)
_LONGEST_TOKEN = 64
_LABEL, _NUMBER = "[#]", "##"


class LoopDetector:
    """Watches one text for a loop. Counting through the prompt's `known_numbers` is none."""

    def __init__(self, known_numbers: Container[int], patience: int = 1) -> None:
        self._known_numbers = known_numbers
        self._patience = patience
        self._pending = ""
        self._written: list[str] = []
        self._words: list[str] = []
        self._shapes: list[str] = []
        self._last_seen: dict[int, int] = {}
        self._period = self._repeated_tokens = self._repeated_bytes = 0
        self._allowed = _EXACT
        self._is_structured = False

    def feed(self, chunk: str) -> bool:
        """Takes the next piece of the text, and returns whether the text is in a loop."""
        return any(self._add(token) for token in self._whole_tokens(chunk))

    def _whole_tokens(self, chunk: str) -> Iterator[re.Match[str]]:
        text, end = self._pending + chunk, 0
        for token in _TOKEN.finditer(text):
            if token.start() + _LONGEST_TOKEN > len(text):
                break
            end = token.end()
            yield token
        self._pending = text[end:]

    def _add(self, token: re.Match[str]) -> bool:
        written = token[0].strip()
        word = _LABEL if token["label"] else written
        self._written.append(written)
        self._words.append(word)
        self._shapes.append(_NUMBER if token["number"] else word)
        here = len(self._words) - 1
        contexts = [hash(tuple(each[-_CONTEXT_TOKENS:])) for each in (self._words, self._shapes)]
        if allowed := self._allowance():
            self._allowed = max(self._allowed, allowed)
            self._is_structured |= word in _STRUCTURE
            self._repeated_tokens += 1
            self._repeated_bytes += len(token[0].encode(errors="replace"))
        else:
            seen = (self._last_seen[each] for each in contexts if each in self._last_seen)
            self._follow(here - next(seen, here))
        self._last_seen.update(dict.fromkeys(contexts, here))
        patience = max(self._patience, _STRUCTURE_FACTOR if self._is_structured else 1)
        return (
            self._repeated_bytes > self._allowed * patience
            and self._repeated_tokens >= self._period * _REPEATS
        )

    def _follow(self, period: int) -> None:
        """Begins to compare each token with the one that came `period` tokens before it."""
        self._period = period
        self._repeated_tokens = self._repeated_bytes = 0
        self._allowed = _EXACT
        self._is_structured = False

    def _allowance(self) -> int:
        """The bytes allowed to the way in which the last token repeats, or 0 if it is new."""
        before = -1 - self._period
        if not self._period or self._shapes[-1] != self._shapes[before]:
            return 0
        if self._written[-1] == self._written[before]:
            return _EXACT
        if self._shapes[-1] == _LABEL:
            return _RELABELLED
        last, this = int(self._written[before]), int(self._written[-1])
        is_data = last in self._known_numbers and this in self._known_numbers
        return _COUNTED if this == last + 1 and not is_data else 0
