"""How text becomes index words. Documents and queries go through the same functions.

FTS5's `ascii` tokenizer splits at ASCII punctuation and takes every other character for a
letter. So ASCII text is indexed as it is, and only the rest is worked on here.

A passage's words are always indexed as they stand, less their English endings. What else finds
them goes into the column of parts: first the stem of each word in the passage's language, in
order, so that its offset is the word's. Then the parts of names and compounds, and respellings.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from strongroom_core.base.text.figure_markers import without_markers
from strongroom_core.base.text.inflection import (
    COMPOUNDING,
    SHORTEST_PART,
    SNOWBALL_VERSION,
    UNMARKED,
    compound_joints,
    language_stem,
)
from strongroom_core.base.text.languages import (
    ENGLISH,
    is_stop_word,
    languages_of,
    lower,
    written_in,
)
from strongroom_core.base.text.number_spellings import number_spellings, with_ascii_digits
from strongroom_core.base.text.scripts import UNSPACED, is_unspaced
from strongroom_core.base.text.stems import TOKENIZER

# Raise it whenever `prepare` would give other words, and the keyword index is made again.
VERSION = 5

# Each character of an unspaced script is indexed as a word, and a word is then found as a phrase.
# This stands for punctuation between two such characters, so that they do not read as one word.
GAP = "¦"
# Starts the extra word that tells `--force` from `force`, and `C++` from `C`.
SIGNED = "§"
# These stand on both sides of a stem in a language other than English, and of a compound's part.
# At the end, they keep the tokenizer from taking off what looks like an English ending.
STEM, PART = "¤", "¬"
# The extra word of a passage that has a letter such as ü.
HAS_UMLAUT = "¨"
# A document's language is that of its first passages.
LANGUAGE_PASSAGES = 8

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
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_UMLAUT = re.compile("[äöüøåÄÖÜØÅ\u0308\u030a]")
# What lies between ASCII spaces and signs. It is nearly always one word, and is worked on once.
_CHUNK = re.compile(r"[^\0-/:-@\[-`{-\x7f]{1,64}")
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
    versions = f"Snowball {SNOWBALL_VERSION}, Unicode {unicodedata.unidata_version}"
    return f"{VERSION}, {TOKENIZER}, {versions}"


def prepare(
    title: str, heading: str, text: str, table_header: str = "", language: str = ""
) -> IndexTerms:
    """A passage's index words. `language` is its document's: see `document_language`."""
    text, path = without_markers(text), heading.split(" > ")
    languages = passage_languages(text, language)
    labels = [_prepare_label(each, languages) for each in [title, *path[path[0] == title :]]]
    heading = " ".join(spaced for spaced, _ in labels[1:])
    stems, compound_parts = _inflected(text, languages)
    parts = [*stems, *(part for _, found in labels for part in found), *compound_parts]
    parts += _parts_in(text)
    # A repeated header counts for less than where it is printed, so a column's name leads there.
    parts += _prepare_label(table_header, ())[:1] if table_header else []
    return IndexTerms(_spaced(text), labels[0][0], heading, " ".join(parts))


def document_language(first_passages: Iterable[str]) -> str:
    """The language of those of its passages that show none, such as tables. "" is English."""
    text = "\n".join(first_passages)
    found = () if _is_plain_english(text) else languages_of(text)
    return found[0] if found and found[0] != ENGLISH else ""


def passage_languages(text: str, language: str = "") -> tuple[str, ...]:
    """The languages besides English by whose rules a passage's words are stemmed."""
    if not language and _is_plain_english(text):
        return ()
    found = languages_of(text)
    is_shown = found == (ENGLISH,) or language in found
    return tuple(
        each for each in (*found, "" if is_shown else language) if each not in ("", ENGLISH)
    )


def stem_of(written: str, language: str) -> str:
    """The folded stem of a word that is in lower case and has its accents."""
    stem = language_stem(fold(written) if language in UNMARKED else written, language)
    return "".join(words(stem))


def stem_word(language: str, stem: str) -> str:
    return f"{STEM}{language}{stem}{STEM}"


def part_word(language: str, stem: str) -> str:
    return f"{PART}{language}{stem}{PART}"


def as_written(text: str, span: WordSpan) -> str:
    """One of a text's words in lower case, with its accents."""
    start, end, word = span
    written = lower(text[start:end])
    return written if written == word or _words(written) == [word] else word


@lru_cache(maxsize=100_000)
def inflected_words(written: str, language: str) -> tuple[str, tuple[str, ...]]:
    """A word's stem, and the parts that it may be a compound of, as index words.

    Without a dictionary, a part is the rest of the word from wherever one could start. The first
    lacks the last letters, so that only a word that is clearly shorter is found at its start.
    """
    if is_stop_word(written, language) or not written_in(written, [language]):
        return GAP, ()
    stem, word = stem_of(written, language), fold(written)
    parts = []
    if language in COMPOUNDING:
        parts = [stem[:-3]] if len(stem) - 3 >= SHORTEST_PART else []
        joints = (at for at in compound_joints(word) if at + 3 <= len(stem))
        parts += [stem_of(word[at:], language) for at in joints]
    return stem_word(language, stem), tuple(part_word(language, part) for part in parts)


def respellings(text: str, whole_only: bool = False) -> list[WordSpan]:
    """The words by which a text's numbers and umlauts are found too: 18450, 5831, krueger."""
    numbers = number_spellings(with_ascii_digits(text))
    found = [each[:3] for each in numbers if each.is_whole or not whole_only]
    return found if text.isascii() else found + _umlaut_words(text)


def spelt_out(written: str) -> str:
    """A word in lower case as it is written without umlauts, folded: krüger gives krueger."""
    return fold(written.translate(_SPELT_OUT))


def fold(text: str) -> str:
    """Without case, accents, ligatures and invisible characters. Punctuation stays."""
    if text.isascii():
        return text.lower()
    runs = _NOT_ASCII.split(text)
    runs[1::2] = map(_fold_run, runs[1::2])
    return "".join(runs).lower()


def words(text: str) -> list[str]:
    """The words of `text` as the index splits them, before stemming."""
    return tokenised(_spaced(text)).split()


def tokenised(prepared: str) -> str:
    """A column of `IndexTerms` with only spaces between its words, as FTS5 would split it."""
    return prepared.encode().lower().translate(_ASCII_SEPARATORS).decode()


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
def _prepare_label(label: str, languages: tuple[str, ...]) -> tuple[str, list[str]]:
    stems, compound_parts = _inflected(label, languages)
    return " ".join([_spaced(label), *stems]), compound_parts + _parts_in(label)


def _is_plain_english(text: str) -> bool:
    """A quick test that spares most English text the search for its language."""
    return (" the " in text or " and " in text) and not any(map(str.isalpha, _not_ascii(text)))


def _inflected(text: str, languages: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The stems of a text's words in each language, and the parts of its compounds."""
    chunks = _CHUNK.findall(text) if languages else []
    found = [_inflected_chunk(chunk, language) for language in languages for chunk in chunks]
    return [stems for stems, _ in found], [parts for _, parts in found if parts]


@lru_cache(maxsize=100_000)
def _inflected_chunk(chunk: str, language: str) -> tuple[str, str]:
    found = [inflected_words(as_written(chunk, span), language) for span in word_spans(chunk)]
    return " ".join(stem for stem, _ in found), " ".join(p for _, parts in found for p in parts)


@lru_cache(maxsize=2)
def _not_ascii(text: str) -> frozenset[str]:
    if text.isascii():
        return frozenset()
    return frozenset(
        text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")
    )


def _spaced(text: str) -> str:
    """Folded where it is not ASCII, with a space wherever a word ends unseen by the tokenizer."""
    if text.isascii():
        return text
    others = _not_ascii(text)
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
    """Words that the tokenizer would not see: the parts of `maxWalSize` and `v4.2`, and more."""
    names = dict.fromkeys(text[start:end] for start, end in joined_names(text))
    parts = [*map(_split_name, names), *_VERSION.findall(text), *signed_words(text)]
    others = "".join(_not_ascii(text))
    numbers = number_spellings(with_ascii_digits(text) if any(map(str.isdecimal, others)) else text)
    parts += dict.fromkeys(number.word for number in numbers)
    if "\xad" in others:
        parts += (_spaced(word.replace("\xad", " ")) for word in text.split() if "\xad" in word)
    if _UMLAUT.search(others):
        parts += [HAS_UMLAUT, *map(_spelt_out_chunk, filter(_UMLAUT.search, _CHUNK.findall(text)))]
    return parts


@lru_cache(maxsize=20_000)
def _spelt_out_chunk(chunk: str) -> str:
    return " ".join(word for _, _, word in _umlaut_words(chunk))


def _umlaut_words(text: str) -> list[WordSpan]:
    spans = word_spans(text) if _UMLAUT.search(text) else []
    marked = (span for span in spans if _UMLAUT.search(text, span[0], span[1]))
    return [(span[0], span[1], spelt_out(as_written(text, span))) for span in marked]


@lru_cache(maxsize=4096)
def _split_name(name: str) -> str:
    return " ".join(name_parts(name))
