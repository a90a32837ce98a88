"""What search knows about particular languages."""

import re

STOP_WORDS = frozenset(
    """
    a about also am an and any are as at be been being but by can could d did do does doing for
    from had has have having he her here him his how i if in into is it its ll m may me might
    must my of on or our re s shall she should so some such t than that the their them then
    there these they this those to us ve was we were what when where which while who whom whose
    why will with would you your
    """.split()
)

# What the stemmer takes off or changes. A half-typed word may end inside one of these.
_SUFFIXES = """
    abilities ability able ably al alism ality alization alize ally ance ancy ant ate ated ately
    ating ation ational ations ative ator bility e ed ement ence ency ent ently er ful fulness
    ible ibility ic ical ically icate ication icity ies ing ingly ion ional ism ity ive ively
    iveness ivity ization ize ized izer izing ment ness ous ously ousness y
    """.split()
ENDINGS = frozenset(suffix[start:] for suffix in _SUFFIXES for start in range(len(suffix) + 1))

_RUSSIAN = re.compile(
    "([а-я]{4,}?)(?:ами|ями|ого|его|ому|ему|ыми|ими|ия|ии|ию|ием|ои|еи|ыи|ая|яя|ое|ее|ые|ие"
    "|ую|юю|ом|ем|ам|ям|ах|ях|ов|ев|ых|их|ым|им|[аеиоуыьюя])?"
)
_ARABIC = re.compile("(?:[وفبك]?ال|لل)?([\u0621-\u064a]{3,})")
_ARABIC_PARTICLES = ("", "ال", "وال", "بال", "فال", "كال", "لل", "و")
_BEYOND_LATIN = re.compile("[^\0-\u024f]")


def inflected_start(word: str) -> str | None:
    """What the forms of a Russian word start with."""
    found = _RUSSIAN.fullmatch(word)
    return found[1] if found else None


def other_forms(word: str) -> list[str]:
    """An Arabic word with and without the article and the particles that are joined to it."""
    found = _ARABIC.fullmatch(word)
    return [particle + found[1] for particle in _ARABIC_PARTICLES] if found else []


def is_latin(word: str) -> bool:
    return not _BEYOND_LATIN.search(word)
