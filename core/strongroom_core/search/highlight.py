"""Highlights what a query matched in a text."""

import re
from collections.abc import Iterator

from strongroom_core.base.text.languages import written_in
from strongroom_core.base.text.stems import stem
from strongroom_core.library.store.analyser import (
    GAP,
    WordSpan,
    as_written,
    document_language,
    inflected_words,
    joined_names,
    name_parts,
    passage_languages,
    respellings,
    word_spans,
    words,
)
from strongroom_core.search.forms import forms_in
from strongroom_core.search.query import Not, Query
from strongroom_core.search.respelt import RespeltPhrase, has_umlaut
from strongroom_core.search.results import Mark
from strongroom_core.search.terms import query_terms

# A long text is taken in parts of about a passage's size, each in its own language.
_WHOLE_CHARS = 2000
_PART = re.compile(r"\S.{0,999}(?:\n|$)|\S.{0,999}(?:\s|$)|\S{1,1000}", re.DOTALL)


class Highlighter:
    def __init__(self, query: Query) -> None:
        terms = query_terms(query)
        self._ends = tuple(term.words[0] for term in terms if term.suffix and not term.prefix)
        self._middles = [term.words[0] for term in terms if term.suffix and term.prefix]
        terms = [term for term in terms if not term.suffix]
        quoted = {word for text in query.wanted if text.quoted for word in words(text.text)}
        loose = {word for text in query.wanted if not text.quoted for word in words(text.text)}
        single = [term for term in terms if len(term.words) == 1]
        # The words of a phrase are marked only where they make the phrase.
        exact = quoted - loose
        alone = [term for term in single if term.words[0] not in exact]
        spellings = [s for term in terms if term.words[0] not in exact for s in term.spellings]
        self._stems = {stem(word) for word in [*(term.words[0] for term in alone), *spellings]}
        self._initials = {each[0] for each in self._stems}
        self._written = {
            term.written or term.words[0]
            for term in alone
            if term.position is not None and (term.unfinished or not term.prefix)
        }
        prefixes = [term for term in single if term.prefix]
        self._starts = (
            *(term.words[0] for term in prefixes),
            *(each for term in prefixes if term.written for each in term.spellings),
        )
        self._is_respelt = any(
            not word.isalpha() or has_umlaut(word) for word in [*loose, *spellings]
        )
        phrases = (RespeltPhrase(text.text) for text in query.wanted if text.quoted)
        self._respelt = [each for each in phrases if each.is_possible]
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

    def marks(self, text: str, language: str = "") -> list[Mark]:
        """The spans to highlight, in order and never overlapping. `language` is the document's."""
        distinct = set(words(text))
        matching = set(filter(self._matches, distinct))
        # Most of a long document has no match, and need not be gone through word by word.
        spans = word_spans(text) if matching or not distinct.isdisjoint(self._runs) else []
        whole = [(start, end) for start, end, word in spans if word in matching]
        whole += (
            [span[:2] for span in respellings(text) if self._matches(span[2])]
            if self._is_respelt
            else []
        )
        whole += [mark for each in self._respelt for mark in each.places_in(text)]
        whole += self._inflected(text, language)
        merged: list[Mark] = []
        for start, end in sorted([*whole, *self._parts(text), *self._phrases(text, spans)]):
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
        return merged

    def _matches(self, word: str) -> bool:
        is_form = word[0] in self._initials and stem(word) in self._stems
        if is_form or word.startswith(self._starts) or word.endswith(self._ends):
            return True
        return any(middle in word for middle in self._middles)

    def _inflected(self, text: str, language: str) -> Iterator[Mark]:
        parts = [(0, text)]
        if len(text) > _WHOLE_CHARS:
            language = language or document_language([text])
            parts = [(found.start(), found[0]) for found in _PART.finditer(text)]
        for offset, part in parts if self._written else ():
            for each in passage_languages(part, language):
                yield from ((offset + a, offset + b) for a, b in self._forms(part, each))

    def _forms(self, text: str, language: str) -> Iterator[Mark]:
        """The words that are a form of a typed one, a compound with it, or one of its halves."""
        wanted = [forms_in(language, w) for w in self._written if written_in(w, [language])]
        spans = word_spans(text) if wanted else []
        found = [inflected_words(as_written(text, span), language) for span in spans]
        present = {each for each, _ in found}
        stems = {each for forms in wanted for each in forms.stems}
        stems.update(*(pair for forms in wanted for pair in forms.halves if present >= set(pair)))
        starts = tuple(forms.part for forms in wanted if forms.part)
        for (start, end, _), (its_stem, parts) in zip(spans, found, strict=True):
            if its_stem in stems or any(part.startswith(starts) for part in parts):
                yield start, end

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
