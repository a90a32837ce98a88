"""Colours source code, by Pygments or by the classes that a site's generator left."""

import re
from contextlib import suppress
from functools import lru_cache

from strongroom_core.library.readers.rendition.builder import Builder

# Pygments takes about a second for this much.
_COLOURED_CHARS = 300_000
# Pygments' short names for its tokens, which Sphinx and MkDocs use, and those of highlight.js.
_CLASSES = {
    "keyword": r"k[cdnprt]?|ow|cp|nt|(?:hljs-)?keyword|kw",
    "string": r"s[12abcdehirsx]?|(?:hljs-)?string",
    "comment": r"c[1hms]?|g[pot]|(?:hljs-)?comment",
    "number": r"m[bfhio]?|il|(?:hljs-)?number",
    "name": r"n[bcdefnv]|fm|bp|hljs-(?:title|built_in)",
}


@lru_cache(maxsize=1000)
def token_style(classes: str) -> str:
    """The style of a token with these classes, or ""."""
    names = classes.split()
    found = (s for s, pattern in _CLASSES.items() if any(re.fullmatch(pattern, n) for n in names))
    return next(found, "")


def add_code(builder: Builder, source: str, language: str = "", file_name: str = "") -> None:
    """Adds a block of code, coloured if its language is known."""
    with builder.block(kind="code"):
        if (language or file_name) and len(source) <= _COLOURED_CHARS:
            from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
            from pygments.token import STANDARD_TYPES
            from pygments.util import ClassNotFound

            with suppress(ClassNotFound):
                lexer = (
                    get_lexer_by_name(language) if language else get_lexer_for_filename(file_name)
                )
                for token, text in lexer.get_tokens(source):
                    builder.text(text, token_style(STANDARD_TYPES.get(token, "")))
                return
        builder.text(source.strip("\n"))
