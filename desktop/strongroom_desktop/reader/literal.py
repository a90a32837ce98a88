"""The pattern by which Find matches what was typed. No Qt in here."""

import re
import unicodedata

from strongroom_core.library import SOFT_HYPHEN

# Signs that look alike in print, of which a keyboard has only the first.
_HYPHENS = "-‐‑‒–−"
_LOOKALIKES = ("'‘’", '"“”', _HYPHENS)
_SIGNS = {sign: f"[{group}]" for group in _LOOKALIKES for sign in group}


def literal_pattern(typed: str, *, unhyphenated: bool = False) -> re.Pattern[str]:
    """Matches `typed` anywhere, even inside a word, whatever its case, spacing and line breaks.

    With `unhyphenated`, a hyphen inside a word may be missing.
    """
    inner_hyphen = f"[{_HYPHENS}{SOFT_HYPHEN}]" + ("?" if unhyphenated else "")

    def spelt(word: str) -> str:
        return f"{SOFT_HYPHEN}?".join(
            inner_hyphen if each in _HYPHENS and _is_inside(word, at) else _spellings(each)
            for at, each in enumerate(word)
        )

    words = unicodedata.normalize("NFC", typed).split()
    return re.compile(r"\s+".join(map(spelt, words)) or "(?!)", re.IGNORECASE)


def _is_inside(word: str, at: int) -> bool:
    return word[:at][-1:].isalnum() and word[at + 1 :][:1].isalnum()


def _spellings(character: str) -> str:
    """A pattern for one character, which may be stored as a letter and its accent."""
    apart = unicodedata.normalize("NFD", character)
    if apart != character:
        return f"(?:{re.escape(character)}|{re.escape(apart)})"
    return _SIGNS.get(character) or re.escape(character)
