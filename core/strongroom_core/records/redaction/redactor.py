"""Redacts secrets from text before it is stored."""

import json
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from strongroom_core.base.config.config import Config
from strongroom_core.base.documents.passage import REDACTED, Passage, Span
from strongroom_core.base.secrets.api_keys import Keys
from strongroom_core.records.redaction.heuristics import looks_random
from strongroom_core.records.redaction.labels import is_secret_field, labelled_secrets
from strongroom_core.records.redaction.patterns import secrets_by_context, secrets_by_format
from strongroom_core.records.redaction.private_keys import (
    MAX_KEY_CHARS,
    key_shingles,
    private_keys,
    quoted_keys,
)

# How much of a document on either side of an excerpt can show that it holds a secret.
CONTEXT_CHARS = MAX_KEY_CHARS
_LABEL_CONTEXT_CHARS = 2000
_MAX_LEARNED = 200
# Some 60 RSA-4096 keys.
_MAX_SHINGLES = 40_000
_MIN_LEARNED_CHARS = 6
# As long as the shortest keys that have no prefix, such as Azure's.
_OPAQUE_KEY_CHARS = 32
# Servers that check no key are given a word such as these, which is no secret and is in any prose.
_PLACEHOLDER_KEY = re.compile(r"(?i)[a-z]{1,7}|.{1,5}|password|not-needed|lm-studio|anything")


class BuiltInRedactor:
    """Applies the built-in rules, which need no settings and no keyring."""

    def __init__(self) -> None:
        self._learned: dict[str, None] = {}
        self._shingles: dict[str, None] = {}
        self._lock = threading.Lock()

    def text(self, text: str) -> str:
        return masked(text, self.spans(text))

    def spans(self, text: str) -> list[Span]:
        """Where the secrets are, in order. No two spans touch."""
        return _merged([*private_keys(text), *_recognised(text), *self._known(text)])

    def value(self, value: Any) -> Any:
        """The same JSON with every string redacted. A string that holds JSON stays valid JSON."""
        if isinstance(value, str):
            return self._string(value)
        if isinstance(value, Mapping):
            return {
                self.value(name): REDACTED if is_secret_field(name, each) else self.value(each)
                for name, each in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.value(each) for each in value]
        if isinstance(value, int) and value > 99_999 and self.text(str(value)) != str(value):
            return REDACTED
        return value

    def learn(self, document: str, start: int = 0, end: int | None = None) -> None:
        """Remembers the secrets in `document[start:end]`, to know them again with no label.

        The text round the excerpt counts too, since it may hold all that marks a secret.
        """
        text = document[start:end]
        keys, others = _secrets_in_excerpt(document, start, start + len(text))
        parts = [text[first:last] for first, last in keys]
        shingles = [shingle for part in parts for shingle in key_shingles(part)]
        parts += (text[first:last] for first, last in others)
        found = (part for part in parts if len(part) >= _MIN_LEARNED_CHARS)
        with self._lock:
            self._learned = _latest(self._learned, found, _MAX_LEARNED)
            if shingles:
                self._shingles = _latest(self._shingles, shingles, _MAX_SHINGLES)

    def learn_around(
        self, passage: Passage, around: Callable[[Passage, int], tuple[str, int]]
    ) -> None:
        """Learns from the text round a passage, where the mark of a secret may lie."""
        text, start = around(passage, CONTEXT_CHARS)
        if text.startswith(passage.text, start):
            self.learn(text, start, start + len(passage.text))

    def passage(self, passage: Passage, document: str) -> Passage:
        """Redacts a passage, also of the secrets that only the document's text round it shows."""
        self.learn(document, passage.start, passage.end)
        return passage.redacted(self.text)

    def _string(self, text: str) -> str:
        if text.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                parsed = json.loads(text)
                redacted = self.value(parsed)
                return text if redacted == parsed else json.dumps(redacted, ensure_ascii=False)
        return self.text(text)

    def _known(self, text: str) -> Iterator[Span]:
        yield from _occurrences(self._learned, text)
        yield from quoted_keys(text, self._shingles)


class Redactor(BuiltInRedactor):
    """Applies the built-in rules, and also redacts the keys in use and the site's patterns."""

    def __init__(self, config: Config, keys: Keys) -> None:
        super().__init__()
        self._config = config
        self._keys = keys

    def holds_key(self, text: str) -> bool:
        """Whether a value, typed or pasted where no key belongs, looks like one or holds one."""
        is_opaque = text.strip().isalnum() and looks_random(text.strip(), _OPAQUE_KEY_CHARS)
        has_key_format = any(secrets_by_format(text)) or any(private_keys(text))
        return is_opaque or has_key_format or any(key in text for key in self._in_use())

    def _in_use(self) -> list[str]:
        return [key for key in self._keys.in_use() if not _PLACEHOLDER_KEY.fullmatch(key)]

    def _known(self, text: str) -> Iterator[Span]:
        yield from super()._known(text)
        yield from _occurrences(self._in_use(), text)
        for pattern in self._config.current.redaction.patterns:
            yield from (match.span() for match in re.finditer(pattern, text) if match.group())


def masked(text: str, spans: Iterable[Span]) -> str:
    """Replaces each span with REDACTED. The spans must be in order and not overlap."""
    parts: list[str] = []
    done = 0
    for start, end in spans:
        parts += [text[done:start], REDACTED]
        done = end
    return "".join([*parts, text[done:]])


def clipped(spans: Iterable[Span], start: int, end: int) -> list[Span]:
    """The parts of `spans` that lie between `start` and `end`, counted from `start`."""
    inside = ((max(first, start), min(last, end)) for first, last in spans)
    return [(first - start, last - start) for first, last in inside if first < last]


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged


def _recognised(text: str) -> Iterator[Span]:
    spans = (*secrets_by_format(text), *labelled_secrets(text), *secrets_by_context(text))
    return (span for span in spans if not text.startswith(REDACTED, span[0]))


def _secrets_in_excerpt(document: str, start: int, end: int) -> tuple[list[Span], list[Span]]:
    """The private keys and the other secrets of an excerpt, as spans of that excerpt."""
    found = []
    for scan, context in ((private_keys, CONTEXT_CHARS), (_recognised, _LABEL_CONTEXT_CHARS)):
        offset = max(0, start - context)
        found.append(clipped(scan(document[offset : end + context]), start - offset, end - offset))
    return _merged(found[0]), found[1]


def _occurrences(secrets: Iterable[str], text: str) -> Iterator[Span]:
    for secret in secrets:
        start = text.find(secret)
        while start >= 0:
            yield start, start + len(secret)
            start = text.find(secret, start + len(secret))


def _latest(known: Iterable[str], new: Iterable[str], limit: int) -> dict[str, None]:
    """The newest `limit` items, oldest first. It is a copy, as other threads may be reading."""
    newest_first = list(dict.fromkeys(reversed([*known, *new])))
    return dict.fromkeys(reversed(newest_first[:limit]))
