"""SentencePiece's unigram tokenizer, as XLM-RoBERTa uses it.

`tokenizers` takes 360 MB and a second to load 250,000 pieces, in each process that embeds.
"""

import math
import unicodedata
from array import array
from collections.abc import Iterable
from pathlib import Path

_START, _END, _UNKNOWN = 0, 2, 3
_WORD_START = "\u2581"
_UNKNOWN_PENALTY = 10
# What SentencePiece adds to NFKC: control characters go, and invisible ones are spaces.
_NMT = dict.fromkeys([*range(1, 9), 0xB, *range(0xE, 0x20), 0x7F, 0x8F, 0x9F], "") | dict.fromkeys(
    [*range(0x200B, 0x2010), ord(_WORD_START), 0xFEFF, 0xFFFD], " "
)


def pack_vocabulary(entries: Iterable[tuple[str, float]]) -> bytes:
    """Returns the file that `Unigram` reads, which has a line for each token."""
    return "".join(f"{piece}\t{score:.5f}\n" for piece, score in entries).encode()


class Unigram:
    def __init__(self, file: Path) -> None:
        self._tokens: dict[str, int] = {}
        self._scores = array("d")
        with file.open(encoding="utf-8", newline="\n") as lines:
            for token, line in enumerate(lines):
                piece, _, score = line.rpartition("\t")
                self._scores.append(float(score))
                # Special tokens score 0. No text, not even "</s>", gives one.
                if self._scores[token]:
                    self._tokens[piece] = token
        self._scores[_UNKNOWN] = min(self._scores) - _UNKNOWN_PENALTY
        self._longest = max(map(len, self._tokens))

    def encode(self, text: str) -> list[int]:
        words = unicodedata.normalize("NFKC", text.translate(_NMT)).split()
        return [_START, *(token for word in words for token in self._cut(_WORD_START + word)), _END]

    def _cut(self, word: str) -> list[int]:
        """The likeliest pieces of a word, by Viterbi. A run of unknown characters is one token."""
        # For each length of the word's start: its best score, and its last piece's start and token.
        best = [(0.0, 0, _START)]
        for end in range(1, len(word) + 1):
            found = -math.inf, 0, _UNKNOWN
            for start in range(max(0, end - self._longest), end):
                token = self._tokens.get(word[start:end], _UNKNOWN if start == end - 1 else None)
                if token and (score := best[start][0] + self._scores[token]) > found[0]:
                    found = score, start, token
            best.append(found)
        tokens: list[int] = []
        end = len(word)
        while end:
            _, end, token = best[end]
            if token != _UNKNOWN or tokens[-1:] != [_UNKNOWN]:
                tokens.append(token)
        return tokens[::-1]
