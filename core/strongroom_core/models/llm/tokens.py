"""Counts tokens without the model's tokenizer."""

import json
import re
from collections.abc import Sequence
from typing import Any

from strongroom_core.models.llm.messages import Message, ToolSpec

MESSAGE_OVERHEAD = 8
LARGE_CONTEXT = 16_000
# Models take from 64 tokens for a page to about this.
PICTURE_TOKENS = 1800
# Each match is about one token. Common words are one token and rare ones several; digits,
# punctuation and the letters of other scripts can each be one. So can j, k and z, which mark
# the languages that vocabularies made from English cut finest.
_TOKEN = re.compile(r"[A-Z]?[a-il-y]{1,5}|[A-Z]{1,2}|[-=_*]{4}|\n| {2,8}| (?=\d)|[^ ]")
# No tokenizer joins two words, or much more than three Chinese or Japanese characters.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,3}|\w[^\s\u3040-\u30ff\u3400-\u9fff]*")


def estimate_tokens(text: str) -> int:
    """Counts tokens erring high, since a server may cut a long prompt without saying so."""
    # A character that is missing from a vocabulary is spelled out byte by byte.
    extra_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return _TOKEN.subn("", text)[1] + extra_bytes // 2


def is_large(context_tokens: int) -> bool:
    """Whether a context is so large that its model is taken to need no leading by the hand."""
    return context_tokens >= LARGE_CONTEXT


def min_tokens(text: str) -> int:
    """Counts tokens erring low, whatever the language."""
    return _WORD.subn("", text)[1]


def estimate_prompt(messages: Sequence[Message], tools: Sequence[ToolSpec] = ()) -> int:
    """Estimates the tokens of a whole prompt, erring high."""
    texts = [
        message.reasoning + message.text + "".join(c.name + c.arguments for c in message.calls)
        for message in messages
    ]
    texts += [tool.name + tool.description + json.dumps(tool.parameters) for tool in tools]
    pictures = sum(PICTURE_TOKENS for message in messages if message.picture)
    return pictures + sum(estimate_tokens(text) + MESSAGE_OVERHEAD for text in texts)


# Below these, a count is more likely a placeholder, or only the uncached part, than a limit.
_MIN_COUNT = 256
_MIN_PLATEAU = 1024
# Ollama's smallest default.
_MIN_CONTEXT = 2048


class PromptCounts:
    """Detects silently truncated prompts from the token counts that a server reports."""

    def __init__(self) -> None:
        self._highest = 0
        self._size_at_highest = 0
        self._last_count = 0
        self._last_prompt: list[int] = []

    def context_if_truncated(self, body: dict[str, Any], size: int, count: int) -> int:
        """Notes the server's `count` of a prompt estimated at `size` tokens.

        Returns the context window that the server seems to have if it cut the prompt, else 0.
        """
        prompt = [hash(str(part)) for part in (body.get("tools"), *body["messages"])]
        last = self._last_prompt
        extends_last = len(prompt) > len(last) and prompt[: len(last)] == last
        did_not_grow = extends_last and _MIN_PLATEAU <= self._last_count >= count
        is_plateau = _MIN_PLATEAU <= count == self._highest and size > self._size_at_highest * 1.1
        words = sum(min_tokens(message["content"]) for message in body["messages"])
        is_too_few = count < words * 0.8
        self._last_count, self._last_prompt = count, prompt
        if count > self._highest:
            self._highest, self._size_at_highest = count, size
        if count < _MIN_COUNT or size <= self._highest:
            return 0
        if is_plateau:
            return count
        if is_too_few or did_not_grow:
            # Whole messages are dropped, so the count stops somewhere short of the context, which
            # is nearly always a power of two.
            return max(1 << (self._highest - 1).bit_length(), _MIN_CONTEXT)
        return 0
