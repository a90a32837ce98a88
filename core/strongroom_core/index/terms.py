"""How text becomes index words. Documents and queries go through the same functions.

FTS5's `ascii` tokenizer splits at ASCII punctuation and takes every other character for a
letter. So ASCII text is indexed as it is, and only the rest is worked on here.
"""

import re
import string
import unicodedata
from functools import lru_cache
from typing import NamedTuple

KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff"
HIRAGANA = "\u3041-\u3096\u309d-\u309f"
# Scripts that do not put spaces around words. Each character is indexed as a word, and a word
# is then found as a phrase. Thai, Lao, Myanmar, Khmer, Han and Hangul follow the two kana.
UNSPACED = (
    f"{KATAKANA}{HIRAGANA}\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
    "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af\uac00-\ud7a3"
)
# Stands for punctuation between two such characters, so that they do not read as one word.
GAP = "¦"
# Starts the extra word that tells `--force` from `force`, and `C++` from `C`.
SIGNED = "§"

_NOT_ASCII = re.compile("([^\0-\x7f]+)")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_GAP = re.compile(rf"(?<=[{UNSPACED}])(?![ \n][{UNSPACED}])[\W_]+(?=[{UNSPACED}])")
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
# Each pattern starts with a rare character, which lets the scan skip most of the text.
_JOINT = re.compile(r"[A-Z](?:(?<=[a-z].)|[0-9]{2}|[A-Z][a-z]{2})")
_ALPHANUMERIC = string.ascii_letters + string.digits
_NOT_ALPHANUMERIC = re.compile(r"[^A-Za-z0-9]")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_OPTION = re.compile(r"--(?<![\w-]--)([A-Za-z][A-Za-z0-9]*)")
_LANGUAGE = re.compile(r"[+#](?:(?<=[A-Za-z]\+)\+|(?<=\b[A-Za-z]#))")
_LONGEST_NAME = 64


class Prepared(NamedTuple):
    """The columns of one passage in the keyword index."""

    text: str
    title: str
    heading: str
    parts: str


def prepare(title: str, heading: str, text: str) -> Prepared:
    title, heading, parts = _prepare_labels(title, heading)
    return Prepared(_spaced(text), title, heading, " ".join([*parts, *_parts_in(text)]))


def fold(text: str) -> str:
    """Without case, accents, ligatures and invisible characters. Punctuation stays."""
    if text.isascii():
        return text.lower()
    pieces = _NOT_ASCII.split(text)
    pieces[1::2] = map(_fold_run, pieces[1::2])
    return "".join(pieces).lower()


def words(text: str) -> list[str]:
    """The words of `text` as the index splits them, before stemming."""
    return _spaced(text).encode().lower().translate(_ASCII_SEPARATORS).decode().split()


def name_parts(name: str) -> list[str]:
    """`maxWalSize2` gives max, Wal, Size and 2."""
    return _PART.findall(name)


def signed_words(text: str) -> list[str]:
    """The extra index words for each `--option`, `C++` and `C#` in `text`."""
    names = _OPTION.findall(text) if "--" in text else []
    if "++" in text or "#" in text:
        names += [_name_at(text, sign.start() - 1)[0] for sign in _LANGUAGE.finditer(text)]
    return [SIGNED + name.lower() for name in names]


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED.match(word))


@lru_cache(maxsize=16)
def _prepare_labels(title: str, heading: str) -> tuple[str, str, list[str]]:
    first, _, rest = heading.partition(" > ")
    heading = rest if first == title else heading
    return _spaced(title), _spaced(heading), _parts_in(f"{title} {heading}")


def _spaced(text: str) -> str:
    if text.isascii():
        return text
    pieces = _NOT_ASCII.split(text)
    folded = list(map(_fold_run, pieces[1::2]))
    if not _UNSPACED.search("".join(folded)):
        pieces[1::2] = map(_space_run, folded)
        return "".join(pieces)
    pieces[1::2] = folded
    return f" {GAP} ".join(run.translate(_SPACING) for run in _GAP.split("".join(pieces)))


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        # Unicode would spell these two as letters, joined to the name before them.
        if character in "™℠\u200b" or category == "Cs":
            folded = " "
        elif category == "Cf":
            folded = ""
        elif category == "Nd":
            folded = str(unicodedata.digit(character))
        else:
            plain = unicodedata.normalize("NFKD", character).casefold()
            folded = "".join(_ALIKE.get(part, part) for part in _ACCENTS.sub("", plain))
        self[code] = folded
        return folded


class _Spacing(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        if is_unspaced(character):
            spaced = f" {character} "
        elif character.isascii() or unicodedata.category(character)[0] in "LNM":
            spaced = character
        else:
            spaced = " "
        self[code] = spaced
        return spaced


_FOLDING = _Folding()
_SPACING = _Spacing()


def _fold_run(run: str) -> str:
    return unicodedata.normalize("NFC", run.translate(_FOLDING))


def _space_run(run: str) -> str:
    return run.translate(_SPACING)


def _parts_in(text: str) -> list[str]:
    """Words that the tokenizer would not see: the parts of `maxWalSize` and of `QX204`."""
    names: dict[str, None] = {}
    end = 0
    while joint := _JOINT.search(text, end):
        name, end = _name_at(text, joint.start())
        if len(name) <= _LONGEST_NAME:
            names[name] = None
    return [*(" ".join(name_parts(name)) for name in names), *signed_words(text)]


def _name_at(text: str, index: int) -> tuple[str, int]:
    """The run of letters and digits around `index`, and where it ends."""
    before = text[max(0, index - _LONGEST_NAME) : index]
    start = index - len(before) + len(before.rstrip(_ALPHANUMERIC))
    after = _NOT_ALPHANUMERIC.search(text, index)
    end = after.start() if after else len(text)
    return text[start:end], end
