"""Tells text that a font maps wrongly, which looks right on the page and cannot be searched."""

import re

from strongroom_core.base.text.languages import is_any_stop_word

_UNMAPPED = "\ufffd\ue000-\uf8ff"
_UNMAPPED_RUN = re.compile(f"[{_UNMAPPED}]{{2,}}")
# As where a ligature is unmapped. A sign on its own is a bullet.
_BROKEN_WORD = re.compile(
    rf"[a-zA-Z]*(?:[a-z][{_UNMAPPED}][a-z]|[{_UNMAPPED}][a-z]{{2}})[a-z{_UNMAPPED}]*"
)
_ANY_UNMAPPED = re.compile(f"[{_UNMAPPED}]")
_LATIN_WORD = re.compile(r"[!-~\xa1-\xff]{3,20}")
_SPEAKABLE = re.compile(r"(?!.*[^aeiouy\xe0-\xff]{5})(?=.*[aeiouy\xe0-\xff])[a-z\xdf-\xff'-]+")
_AROUND = "\"'()[].,:;!?*"
_FEWEST_WORDS, _SAMPLED_CHARS = 12, 1500


def is_garbage(text: str) -> bool:
    """Whether it is mostly signs with no meaning, or words that no language could have."""
    text = text[:_SAMPLED_CHARS]
    if " the " in text or " and " in text:
        return False
    unmapped = sum(map(len, _UNMAPPED_RUN.findall(text)))
    if unmapped >= _FEWEST_WORDS and 2 * unmapped > len("".join(text.split())):
        return True
    chunks = [chunk.strip(_AROUND).lower() for chunk in text.split()]
    words = [w for w in chunks if _LATIN_WORD.fullmatch(w) and sum(map(str.isdigit, w)) < 2]
    if len(words) < max(_FEWEST_WORDS, len(chunks) / 2):
        return False
    speakable = sum(bool(_SPEAKABLE.fullmatch(word)) for word in words)
    return speakable < 0.5 * len(words) and sum(map(is_any_stop_word, words)) < 0.02 * len(words)


def has_broken_words(text: str) -> bool:
    return bool(not text.isascii() and _ANY_UNMAPPED.search(text) and _BROKEN_WORD.search(text))


def with_words_from(seen: str, text: str) -> str:
    """The text with each broken word as OCR has `seen` it."""

    def word(broken: re.Match[str]) -> str:
        pattern = "[a-z]{1,3}".join(_ANY_UNMAPPED.split(broken[0]))
        return found[0] if (found := re.search(rf"\b{pattern}\b", seen)) else broken[0]

    return _BROKEN_WORD.sub(word, text)
