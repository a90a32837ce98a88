"""Takes secrets out of text on its way to the disk."""

import json
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from strongroom_core.config.config import Config
from strongroom_core.config.keys import Keys
from strongroom_core.records.secret_commands import placed_secrets
from strongroom_core.records.secret_labels import is_secret_field, labelled_secrets
from strongroom_core.records.secret_looks import looks_random
from strongroom_core.records.secret_shapes import Span, shaped_secrets

MARK = "[redacted]"
_MAX_LEARNED = 200
_MIN_LEARNED_CHARS = 6
# As long as the shortest keys that have no prefix, such as Azure's.
_OPAQUE_KEY_CHARS = 32
# Servers that check no key are given a word such as these, which is no secret and is in any prose.
_STAND_IN = re.compile(r"(?i)[a-z]{1,7}|.{1,5}|password|not-needed|lm-studio|anything")


class Redactor:
    def __init__(self, config: Config, keys: Keys) -> None:
        self._config = config
        self._keys = keys
        self._learned: dict[str, None] = {}
        self._lock = threading.Lock()

    def text(self, text: str) -> str:
        pieces: list[str] = []
        done = 0
        for start, end in sorted(self._spans(text)):
            if start >= done and (start > done or not pieces):
                pieces += [text[done:start], MARK]
            done = max(done, end)
        return "".join([*pieces, text[done:]])

    def value(self, value: Any) -> Any:
        """The same JSON with every string redacted. A string that holds JSON stays valid JSON."""
        if isinstance(value, str):
            return self._string(value)
        if isinstance(value, Mapping):
            return {
                self.value(name): MARK if is_secret_field(name, each) else self.value(each)
                for name, each in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.value(each) for each in value]
        if isinstance(value, int) and value > 99_999 and self.text(str(value)) != str(value):
            return MARK
        return value

    def learn(self, text: str) -> None:
        """Remembers the secrets in `text`, so that they are known when repeated with no label."""
        found = (text[start:end] for start, end in _recognised(text))
        with self._lock:
            learned = [*self._learned, *(each for each in found if len(each) >= _MIN_LEARNED_CHARS)]
            self._learned = dict.fromkeys(learned[-_MAX_LEARNED:])

    def holds_key(self, text: str) -> bool:
        """For a value that was typed or pasted where no key belongs."""
        is_opaque = text.strip().isalnum() and looks_random(text.strip(), _OPAQUE_KEY_CHARS)
        return is_opaque or any(shaped_secrets(text)) or any(key in text for key in self._in_use())

    def _in_use(self) -> list[str]:
        return [key for key in self._keys.in_use() if not _STAND_IN.fullmatch(key)]

    def _string(self, text: str) -> str:
        if text.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                parsed = json.loads(text)
                redacted = self.value(parsed)
                return text if redacted == parsed else json.dumps(redacted, ensure_ascii=False)
        return self.text(text)

    def _spans(self, text: str) -> Iterator[Span]:
        yield from _recognised(text)
        for secret in (*self._in_use(), *self._learned):
            start = text.find(secret)
            while start >= 0:
                yield start, start + len(secret)
                start = text.find(secret, start + len(secret))
        for pattern in self._config.current.redaction.patterns:
            yield from (match.span() for match in re.finditer(pattern, text) if match.group())


def _recognised(text: str) -> Iterator[Span]:
    spans = (*shaped_secrets(text), *labelled_secrets(text), *placed_secrets(text))
    return (span for span in spans if not text.startswith(MARK, span[0]))
