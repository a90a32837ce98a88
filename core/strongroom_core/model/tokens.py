"""Counts tokens without the model's tokenizer."""

import re

# Each match is about one token. Common words are one token and rare ones several; digits,
# punctuation and the letters of other scripts can each be one. So can j, k and z, which mark
# the languages that vocabularies made from English cut finest.
_PIECE = re.compile(r"[A-Z]?[a-il-y]{1,5}|[A-Z]{1,2}|[-=_*]{4}|\n| {2,8}| (?=\d)|[^ ]")


def estimate_tokens(text: str) -> int:
    """Errs high, because a server may cut an over-long prompt without saying so."""
    # A character that is missing from a vocabulary is spelled out byte by byte.
    extra_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return _PIECE.subn("", text)[1] + extra_bytes // 2
