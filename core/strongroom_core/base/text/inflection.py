"""Stems words by the rules of a language other than English, and cuts compounds.

The keyword index depends on all that is here: a change needs a higher VERSION in its analyser.
"""

import re
import threading
from collections.abc import Iterator
from functools import cache

import Stemmer

SNOWBALL_VERSION: str = Stemmer.version()
COMPOUNDING = frozenset(["de", "nl", "sv", "da", "no"])
# Their marks are written or not as the writer likes, so their words are stemmed without.
UNMARKED = frozenset(["ar", "he"])
# A shorter stem is too often that of other words as well.
_SHORTEST_STEM = 3
# Snowball takes some nouns of these for verbs, and so cuts one form shorter than another.
_STEMMED_AGAIN = frozenset(["ru", "el"])
_SHORTEST_STEMMED_AGAIN = 4
# What Snowball leaves different between the forms of a noun: vowels that drop out, as in
# "станок, станка", and consonants that change, as in "luz, luces".
_ALTERNATIONS = {
    code: [(re.compile(f"(?<=..){ending}$"), same) for ending, same in rules.items()]
    for code, rules in {
        "ru": {"(?<=[^аеиоуыэюя])[оеь](?=[кцнлр]$)(.)": r"\1"},
        "pl": {"i?e([kc])": r"\1", "c": "k", "rz": "r"},
        "cs": {"e([kcň])": r"\1"},
        "fr": {"a(?:u|il)": "al", "(?<=u)x": "", "ee?": ""},
        "es": {"z": "c"},
    }.items()
}

_HEBREW_FINALS = str.maketrans("ךםןףץ", "כמנפצ")
_HEBREW_ENDING = re.compile("(?<=...)(?:ימ|ות|ה|ת)$")
# And, that or when, and a preposition or the article, in this order.
_HEBREW_PREFIXES = [
    conjunction + relative + last
    for conjunction in ("", "ו")
    for relative in ("", "ש", "כש")
    for last in ("", "ה", "ב", "כ", "ל", "מ", "מה")
]
# מ, ש and כ start too many words of their own to be taken off a word that was typed.
_TYPED_HEBREW_PREFIX = re.compile("ו?(?:[שמ]?ה|[בל])?(?=...)")
_ARABIC_ARTICLE = re.compile("^(?:[وفبك]?ال|و?لل)(?=...)")
_ARABIC_PARTICLES = ("", "و", "ب", "ل")
_ARABIC_PLURAL = re.compile("(?<=...)ات$")

SHORTEST_PART = 4
_SHORTEST_COMPOUND, _LONGEST_COMPOUND = 6, 64
_VOWEL = re.compile("[aeiouy]")
# How a word can start. One of three letters must start with a consonant, or "ung" would be one.
_PART = re.compile(
    "(?:[bfgkp][lr]|[dtw]r|[gk]n|[bfghkmst]j|pf[lr]?|qu|sch[lmnrw]?|s[kpt][lr]?|s[lmnv]|[ptc]h|[ktd]v"
    "|zw|v[lr]|[^aeiouy])[aeiouy].|[aeiouy]..."
)
# A sound that is written with several letters is not cut, and a prefix is no word.
_NO_JOINT = re.compile(
    "(?<=[aeo])[iu](?<!eu)|(?<=i)e|(?<=c)[hk]|(?<=s)ch|(?<=^(?:ver|zer|ent|emp))|(?<=[^rl]ver)"
)
_SHORT_WORDS = ("ol", "ei")
_lock = threading.Lock()


def language_stem(word: str, language: str) -> str:
    """The stem of a lower-case word that still has its accents."""
    if language == "he":
        return _HEBREW_ENDING.sub("", word.translate(_HEBREW_FINALS))
    if language == "ar":
        word = _ARABIC_PLURAL.sub("", _ARABIC_ARTICLE.sub("", word))
    stem = _snowball(word, language)
    if len(stem) < _SHORTEST_STEM and language != "tr":
        stem = word
    while language in _STEMMED_AGAIN:
        shorter = _snowball(stem, language)
        if not _SHORTEST_STEMMED_AGAIN <= len(shorter) < len(stem):
            break
        stem = shorter
    for ending, same in _ALTERNATIONS.get(language, ()):
        stem = ending.sub(same, stem)
    return stem


def query_stems(stem: str, language: str) -> list[str]:
    """The stems that a typed one finds. Hebrew and Arabic join small words to the next word.

    Only a dictionary could take those off a document's words, so they are put on the query's.
    """
    if language == "ar":
        return [particle + stem for particle in _ARABIC_PARTICLES]
    if language != "he":
        return [stem]
    prefix = _TYPED_HEBREW_PREFIX.match(stem)
    bare = dict.fromkeys([stem, stem[prefix.end() :] if prefix else stem])
    return [before + each for each in bare for before in _HEBREW_PREFIXES]


def compound_joints(word: str) -> Iterator[int]:
    """Where a folded word may be cut into two words, going by sound alone."""
    vowel = _VOWEL.search(word)
    if vowel and _SHORTEST_COMPOUND <= len(word) <= _LONGEST_COMPOUND:
        first = 2 if word.startswith(_SHORT_WORDS) else max(3, vowel.end())
        for at in range(first, len(word) - 2):
            if _PART.match(word, at) and not _NO_JOINT.match(word, at):
                yield at


def _snowball(word: str, language: str) -> str:
    if language == "vi":  # Its words have one form.
        return word
    with _lock:
        return str(_stemmer(language).stemWord(word))


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language, 0)
