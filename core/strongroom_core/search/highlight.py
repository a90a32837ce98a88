"""Highlights what a query matched in a text."""

from collections.abc import Iterator

from strongroom_core.base.text.stems import inflected_start, other_forms, stem
from strongroom_core.library.store.analyser import (
    GAP,
    WordSpan,
    joined_names,
    name_parts,
    word_spans,
    words,
)
from strongroom_core.search.query import Not, Query, query_terms
from strongroom_core.search.results import Mark


class Highlighter:
    def __init__(self, query: Query) -> None:
        terms = query_terms(query)
        quoted = {word for text in query.wanted if text.quoted for word in words(text.text)}
        loose = {word for text in query.wanted if not text.quoted for word in words(text.text)}
        single = [term for term in terms if len(term.words) == 1]
        # The words of a phrase are marked only where they make the phrase.
        alone = [term.words[0] for term in single if term.words[0] not in quoted - loose]
        self._stems = {stem(form) for word in alone for form in [word, *other_forms(word)]}
        self._initials = {each[0] for each in self._stems}
        self._starts = (
            *(term.words[0] for term in single if term.prefix),
            *filter(None, map(inflected_start, alone)),
        )
        self._runs: dict[str, set[tuple[tuple[str, ...], str]]] = {}
        runs = [(term.words, "") for term in terms if len(term.words) > 1]
        for text in query.wanted:
            run = tuple(word for word in words(text.text) if word != GAP)
            if text.quoted or len(run) > 1 or _signs(text.text) != ("", ""):
                runs.append((run, text.text))
        if any(isinstance(node, Not) for node in query.required) and len(words(query.pasted)) > 1:
            runs.append((tuple(words(query.pasted)), query.pasted))
        for run, typed in runs:
            self._runs.setdefault(run[0], set()).add((run, typed))

    def marks(self, text: str) -> list[Mark]:
        """The spans to highlight, in order and never overlapping."""
        distinct = set(words(text))
        matching = set(filter(self._matches, distinct))
        # Most of a long document has no match, and need not be gone through word by word.
        spans = word_spans(text) if matching or not distinct.isdisjoint(self._runs) else []
        whole = [(start, end) for start, end, word in spans if word in matching]
        merged: list[Mark] = []
        for start, end in sorted([*whole, *self._parts(text), *self._phrases(text, spans)]):
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
        return merged

    def _matches(self, word: str) -> bool:
        is_form = word[0] in self._initials and stem(word) in self._stems
        return is_form or word.startswith(self._starts)

    def _parts(self, text: str) -> Iterator[Mark]:
        for start, end in joined_names(text):
            for part in name_parts(text[start:end]):
                if stem(part.lower()) in self._stems:
                    yield start, start + len(part)
                start += len(part)

    def _phrases(self, text: str, spans: list[WordSpan]) -> Iterator[Mark]:
        for index in [index for index, span in enumerate(spans) if span[2] in self._runs]:
            for run, typed in self._runs[spans[index][2]]:
                found = spans[index : index + len(run)]
                if tuple(word for _, _, word in found) == run:
                    before, after = _signs(typed)
                    start, end = found[0][0], found[-1][1]
                    start -= len(before) if text.endswith(before, 0, start) else 0
                    end += len(after) if text.startswith(after, end) else 0
                    yield start, end


def _signs(typed: str) -> tuple[str, str]:
    """The signs before and after a word, as in `--force` and `C++`."""
    return typed[: len(typed) - len(typed.lstrip("-"))], typed[len(typed.rstrip("+#")) :]
