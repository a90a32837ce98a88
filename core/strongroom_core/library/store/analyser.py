"""How text becomes index words. Documents and queries go through the same functions.

FTS5's `ascii` tokenizer splits at ASCII punctuation and takes every other character for a
letter. So ASCII text is indexed as it is, and only the rest is worked on here.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from strongroom_core.base.text.figure_markers import without_markers
from strongroom_core.base.text.scripts import UNSPACED, is_unspaced
from strongroom_core.base.text.stems import TOKENIZER

# Raise it whenever `prepare` would give other words, and the keyword index is made again.
VERSION = 3

# Each character of an unspaced script is indexed as a word, and a word is then found as a phrase.
# This stands for punctuation between two such characters, so that they do not read as one word.
GAP = "¦"
# Starts the extra word that tells `--force` from `force`, and `C++` from `C`.
SIGNED = "§"

_NOT_ASCII = re.compile("([^\0-\x7f]+)")
_GAP = re.compile(rf"(?<=[{UNSPACED}])(?![ \n][{UNSPACED}])[^\w{UNSPACED}]+(?=[{UNSPACED}])")
_ASCII_SEPARATORS = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))
# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and glyph selectors.
_ACCENTS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670"
    "\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
_ALIKE = {
    **dict(zip("øłđðħıىیکةٱ", "olddhiييكها", strict=True)),
    **{"æ": "ae", "œ": "oe", "þ": "th"},
    **dict.fromkeys("‘’‚ʼ′", "'"),
    **dict.fromkeys("“”„«»", '"'),
    **dict.fromkeys("‐‒–−", "-"),
}
_ASCII = bytes(range(128))
_FEW = 8
# Each pattern below starts with a rare character, which lets the scan skip most of the text.
# To that end `_JOINT` reads text in which every capital is A, every other letter a, and so on.
_SHAPES = b"".join(
    b"A" if byte.isupper() else b"a" if byte.islower() else b"0" if byte.isdigit() else b" "
    for byte in (bytes([code]) for code in range(256))
)
_JOINT = re.compile(b"A(?:(?<=aA)|00|Aaa)[^ ]*")
_VERSION = re.compile(r"v(?<!\wv)([0-9]+(?:\.[0-9]+)+)")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_OPTION = re.compile(r"--(?<![A-Za-z0-9-]--)([A-Za-z][A-Za-z0-9]*)")
_PLUS_PLUS = re.compile(r"\+\+(?<=([A-Za-z])\+\+)")
_SHARP = re.compile(r"#(?<=(?<![A-Za-z0-9])([A-Za-z])#)")
_LONGEST_NAME = 64
# Over a string with one letter for the kind of each character: see `_kind`.
_WORD = re.compile("um*|w[wm]*")
_ASCII_WORD = re.compile("[a-z0-9]+")
_VOICING_MARKS = "\u3099\u309a\uff9e\uff9f"

# Start, end and word.
WordSpan = tuple[int, int, str]


class IndexTerms(NamedTuple):
    """The columns of one passage in the keyword index."""

    text: str
    title: str
    heading: str
    parts: str


def analyser() -> str:
    """Names all that decides a text's index words. Folding follows Python's Unicode tables."""
    return f"{VERSION}, {TOKENIZER}, Unicode {unicodedata.unidata_version}"


def prepare(title: str, heading: str, text: str, table_header: str = "") -> IndexTerms:
    text, path = without_markers(text), heading.split(" > ")
    labels = [_prepare_label(label) for label in [title, *path[path[0] == title :]]]
    heading = " ".join(spaced for spaced, _ in labels[1:])
    parts = [part for _, found in labels for part in found] + _parts_in(text)
    # A repeated header counts for less than where it is printed, so a column's name leads there.
    parts += _prepare_label(table_header)[:1] if table_header else []
    return IndexTerms(_spaced(text), labels[0][0], heading, " ".join(parts))


def fold(text: str) -> str:
    """Without case, accents, ligatures and invisible characters. Punctuation stays."""
    if text.isascii():
        return text.lower()
    runs = _NOT_ASCII.split(text)
    runs[1::2] = map(_fold_run, runs[1::2])
    return "".join(runs).lower()


def words(text: str) -> list[str]:
    """The words of `text` as the index splits them, before stemming."""
    return _spaced(text).encode().lower().translate(_ASCII_SEPARATORS).decode().split()


def word_spans(text: str) -> list[WordSpan]:
    """The index's words in text as it was written, so that they can be marked or quoted."""
    if text.isascii():
        return [(*found.span(), found[0]) for found in _ASCII_WORD.finditer(text.lower())]
    spans = (found.span() for found in _WORD.finditer(text.translate(_KINDS)))
    return [(start, end, word) for start, end in spans for word in _words(text[start:end])]


_words = lru_cache(maxsize=50_000)(words)


def joined_names(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each name that has parts with nothing between them."""
    shapes = text.encode("ascii", "replace").translate(_SHAPES)
    for joint in _JOINT.finditer(shapes):
        start = shapes.rfind(b" ", 0, joint.start()) + 1
        if joint.end() - start <= _LONGEST_NAME:
            yield start, joint.end()


def name_parts(name: str) -> list[str]:
    """`maxWalSize2` gives max, Wal, Size and 2."""
    return _PART.findall(name)


def signed_words(text: str) -> list[str]:
    """The extra index words for each `--option`, `C++` and `C#` in `text`."""
    names = _OPTION.findall(text)
    names += [f"{letter}plus" for letter in _PLUS_PLUS.findall(text)] if "+" in text else []
    names += [f"{letter}sharp" for letter in _SHARP.findall(text)] if "#" in text else []
    return [SIGNED + name.lower() for name in names]


@lru_cache(maxsize=64)
def _prepare_label(label: str) -> tuple[str, list[str]]:
    return _spaced(label), _parts_in(label)


def _spaced(text: str) -> str:
    """Folded where it is not ASCII, with a space wherever a word ends unseen by the tokenizer."""
    if text.isascii():
        return text
    others = set(
        text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")
    )
    # Most such text is English with a few dashes and quotes, which are quickest replaced.
    if len(others) <= _FEW and all(map(_is_separator, others)):
        for character in others:
            text = text.replace(character, " ")
        return text
    return f" {GAP} ".join(run.translate(_SPACING) for run in _GAP.split(fold(text)))


@lru_cache(maxsize=4096)
def _is_separator(character: str) -> bool:
    spaced = fold(character).translate(_SPACING)
    return bool(spaced) and not spaced.encode().translate(_ASCII_SEPARATORS).strip()


class _Translation(dict[int, str]):
    """A table for `str.translate` that works out each character when it is first met."""

    def __init__(self, translate: Callable[[str], str]) -> None:
        self._translate = translate

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self._translate(chr(code)))


def _folded(character: str) -> str:
    category = unicodedata.category(character)
    # Unicode would spell these two as letters, joined to the name before them.
    if character in "™℠\u200b" or category == "Cs":
        return " "
    if category == "Cf":
        return ""
    if category == "Nd":
        return str(unicodedata.digit(character))
    plain = unicodedata.normalize("NFKD", character).casefold()
    return "".join(_ALIKE.get(part, part) for part in _ACCENTS.sub("", plain))


def _spacing(character: str) -> str:
    if is_unspaced(character):
        return f" {character} "
    return character if character.isascii() or unicodedata.category(character)[0] in "LNM" else " "


def _kind(character: str) -> str:
    """A character's kind: part of a word (w), a word alone (u), a mark (m) or a space."""
    if character in _VOICING_MARKS or not fold(character):
        return "m"
    if folded := words(character):
        return "u" if is_unspaced(folded[0]) else "w"
    return " "


_KINDS = _Translation(_kind)
_FOLDING = _Translation(_folded)
_SPACING = _Translation(_spacing)


def _fold_run(run: str) -> str:
    return unicodedata.normalize("NFC", run.translate(_FOLDING))


def _parts_in(text: str) -> list[str]:
    """Words that the tokenizer would not see: the parts of `maxWalSize`, `QX204` and `v4.2`."""
    names = dict.fromkeys(text[start:end] for start, end in joined_names(text))
    return [*map(_split_name, names), *_VERSION.findall(text), *signed_words(text)]


@lru_cache(maxsize=4096)
def _split_name(name: str) -> str:
    return " ".join(name_parts(name))
