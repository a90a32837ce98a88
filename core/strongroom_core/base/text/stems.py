"""Stop words, and the stems by which the forms of a word find each other."""

import threading
from functools import cache, lru_cache

import apsw

TOKENIZER = "porter ascii"
_PREFIX_CHARS = 5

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

_lock = threading.Lock()


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The stem that the keyword index files a folded word under. Only English endings go.

    What the index takes as several words or none, such as "10-k", is returned as it is.
    """
    if not word[-1:].isascii():
        return word
    with _lock:
        tokens = list(_tokenizer()(word.encode(), apsw.FTS5_TOKENIZE_DOCUMENT, None))
    return str(tokens[0][-1]) if len(tokens) == 1 else word


@cache
def _tokenizer() -> apsw.FTS5Tokenizer:
    name, *arguments = TOKENIZER.split()
    return apsw.Connection(":memory:").fts5_tokenizer(name, arguments)


def prefix_stem(word: str) -> str:
    """A word's first letters: a rougher stem than `stem`, but one that holds beyond English."""
    return word.removesuffix("s")[:_PREFIX_CHARS]
