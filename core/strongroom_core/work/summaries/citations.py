"""Gives each sentence that a model wrote the numbers of the passages that it comes from.

A small model drops numbers and invents them, so code finds the passages by the sentence's words and
figures. The model's own numbers decide only where those cannot, as in a translation.
"""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence

from strongroom_core.base.documents.claims import Claim, mark_position
from strongroom_core.base.text.amounts import is_year
from strongroom_core.base.text.markdown_sentences import claims_in, sentences
from strongroom_core.verification.words import Terms, terms

MOST_CITED = 3
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_FIGURE_WEIGHT = 2
# The model's choice stands unless another passage is this much better.
_BENEFIT_OF_DOUBT = 1.3
# Shares of a sentence's weight: to be cited at all, to overrule the model, and to be cited as well.
_RELATED, _SURE, _FURTHER = 0.1, 0.3, 0.2


class SourceFinder:
    """Finds the sources of sentences among `texts`, which are known by their numbers."""

    def __init__(self, texts: Mapping[int, str]) -> None:
        self._features = {number: features(text) for number, text in texts.items()}
        self._counts = Counter(each for held in self._features.values() for each in held)

    def cited(self, reply: str) -> str:
        """Returns the reply with code's markers in place of the model's."""
        text, hints = take_markers(reply, self._features)
        found = ((each, self._sources(each.text, hints[each.start])) for each in claims_in(text))
        return put_markers(text, [(Claim(each.start, each.end), cited) for each, cited in found])

    def _sources(self, sentence: str, hints: Sequence[int]) -> list[int]:
        hints = [number for number in hints if number in self._features]
        weights = {feature: self._weight(feature) for feature in features(sentence)}
        whole, wanted = sum(weights.values()), set(weights)

        def gain(number: int) -> float:
            held = math.fsum(weights[feature] for feature in wanted & self._features[number])
            return held * (_BENEFIT_OF_DOUBT if number in hints else 1)

        chosen: list[int] = []
        while self._features and len(chosen) < MOST_CITED:
            best = max(self._features, key=gain)
            needed = _FURTHER if chosen else _SURE if hints else _RELATED
            has_figure = any(map(is_telling, wanted & self._features[best]))
            if gain(best) <= needed * whole and not has_figure:
                break
            chosen.append(best)
            wanted -= self._features[best]
        return chosen or hints[:MOST_CITED]

    def _weight(self, feature: str) -> float:
        rarity = math.log(1 + len(self._features) / max(self._counts[feature], 1))
        return rarity * (_FIGURE_WEIGHT if is_telling(feature) else 1)


def take_markers(marked: str, known: Container[int]) -> tuple[str, dict[int, list[int]]]:
    """Returns the text without markers, and what each claim cited, by its start in that text."""
    pieces: list[str] = []
    starts, cites, done, length = [], [], 0, 0
    for sentence in sentences(marked, known):
        starts.append(length + sentence.start - done)
        own = [number for marker in sentence.markers for number in marker.numbers]
        cites.append(list(dict.fromkeys(own)))
        for marker in sentence.markers:
            before, done = marked[done : marker.start], marker.end
            if before.endswith("(") and marked.startswith(")", done):
                before, done = before[:-1], done + 1
            if marked[marker.start - 1 : marker.start] in ("", "\n") and marked.startswith(
                " ", done
            ):
                done += 1
            is_between = pieces and not before.strip(" ,;")
            pieces.append("" if is_between else before.rstrip(" "))
            length += len(pieces[-1])
    text = "".join([*pieces, marked[done:]])
    return text, {
        each.start: cites[max(bisect_right(starts, (each.start + each.end) // 2) - 1, 0)]
        for each in claims_in(text)
    }


def put_markers(text: str, cited: Iterable[tuple[Claim, Sequence[int]]]) -> str:
    """Returns the text with markers at the end of each claim. The claims are in order."""
    pieces, done = [], 0
    for claim, numbers in cited:
        position = mark_position(text, claim)
        pieces += [text[done:position], markers(numbers)]
        done = position
    return "".join([*pieces, text[done:]])


def markers(numbers: Sequence[int]) -> str:
    return " " * bool(numbers) + "".join(f"[{number}]" for number in numbers)


def features(text: str) -> Terms:
    """Its terms, and the digits of its figures, which a translation punctuates in its own way."""
    return terms(text) | {re.sub(r"\D", "", figure) for figure in _FIGURE.findall(text)}


def is_telling(feature: str) -> bool:
    """Whether it is a figure that two passages would hardly share by chance."""
    return feature.isdecimal() and len(feature) > 2 and not is_year(feature)
