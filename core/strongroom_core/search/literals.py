"""The strings of a query that count for more where a passage has them exactly as typed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.scripts import UNSPACED, is_unspaced
from strongroom_core.library.store.analyser import fold, name_parts, words
from strongroom_core.search.definitions import definitions_in, symbol_parts
from strongroom_core.search.query import Query, QueryText, is_name, trimmed
from strongroom_core.search.terms import terms_in

# Scores lie between 0 and 1 before a boost, so this one puts a passage ahead of all the rest.
TOP = 1.25
# For a single word in the very form that was typed.
SAME_FORM = 0.25
# For a string that has a line or a cell to itself, or opens a signature: there it is defined.
DEFINITION_BOOST = 0.2
_SHORT_QUERY, _LONG_QUERY = 3, 10
# No passage holds a longer string.
_LONGEST_LITERAL = 4000

_SPACE_IN_A_WORD = re.compile(f"(?<=[{UNSPACED}]) | (?=[{UNSPACED}])")
# What shows that a string is only a part of a longer name: `QX-204-B`, `4.2.1.7`, `C++`.
_GOES_ON = re.compile(r"\w[-_]\w|\d\.\d|\w\+\+|\w#(?!\w)")
_CAME_BEFORE = re.compile(r"\w[-_]\w|\d\.\d")


class ExactString(NamedTuple):
    text: str
    boost: float
    is_whole: bool = True
    symbol: Sequence[str] = ()

    def boost_in(self, passage: Passage) -> float:
        """What a passage gains for having the string, or 0 if it does not."""
        if not has_literal(passage, self.text):
            return 0
        is_defined = self.is_whole and any(definitions_in(passage.text, self.text))
        return self.boost + (DEFINITION_BOOST if is_defined else 0)

    def boost_of_definition(self, fit: float) -> float:
        """Alone, a symbol asks for its definition. In a question, that is only likelier."""
        lift = 1 + DEFINITION_BOOST + 2 * fit if self.is_whole else DEFINITION_BOOST * fit
        return self.boost + lift


def exact_strings(query: Query) -> list[ExactString]:
    """The strings to boost: the whole query, then its names, which count less in a long query."""
    whole = trimmed(query.pasted)
    if len(whole) > _LONGEST_LITERAL:
        return []
    typed = words(whole)
    if symbol := symbol_parts(query.pasted) or symbol_parts(whole):
        return [ExactString(whole, TOP, symbol=symbol)]
    if len(typed) <= 1 and not is_name(whole):
        return [ExactString(whole, SAME_FORM)] if typed else []
    boosts = {whole: TOP}
    for text in query.wanted if len(query.wanted) <= _LONG_QUERY else ():
        # The index alone tells a name of one piece, such as EC2, from anything else.
        if is_name(text.text) and not (name := trimmed(text.text)).isalnum():
            boosts.setdefault(name, TOP * min(1, _SHORT_QUERY / len(query.wanted)) ** 2)
    return [
        ExactString(text, boost, text == whole, symbol_parts(text))
        for text, boost in boosts.items()
    ]


def entry_spellings(entry: QueryText) -> list[list[str]]:
    """The runs of words that count as a list's entry."""
    typed, terms = words(entry.text), [term for _, term in terms_in(entry)]
    spellings = [typed, *([each] for each in terms[0].spellings if each in terms[-1].spellings)]
    if entry.text.isascii():
        # QX-204 may be written QX204, and the other way round. But 12-34 is not 1234.
        spellings.append([part.lower() for part in name_parts(entry.text)])
        if not any(word[-1].isdigit() for word in typed[:-1]):
            spellings.append(["".join(typed)])
    return spellings


def counts_in_any_form(entry: QueryText) -> bool:
    """Whether a list's entry is a plain word or a pattern, which need not be found as typed."""
    return entry.is_wildcard or not (is_name(entry.text) or entry.text.isdigit())


def has_literal(passage: Passage, literal: str) -> bool:
    return _contains(passage.text, literal) or _contains(passage.title, literal)


def _contains(text: str, literal: str) -> bool:
    # In `a NOT b`, only capitals tell a pasted line from the operator.
    if "NOT" in literal.split() and "NOT" not in text:
        return False
    text, literal = f"  {_plain(text)}  ", _plain(literal)
    start = text.find(literal)
    while start >= 0 and not _stands_alone(text, start, start + len(literal)):
        start = text.find(literal, start + 1)
    return start >= 0


def _plain(text: str) -> str:
    plain = " ".join(fold(text).split())
    return plain if plain.isascii() else _SPACE_IN_A_WORD.sub("", plain)


def _stands_alone(text: str, start: int, end: int) -> bool:
    is_version = text[start].isdigit() and text[start - 1] == "v" and not text[start - 2].isalnum()
    if not is_unspaced(text[start]) and not is_version:
        if _is_letter(text[start - 1]) or _CAME_BEFORE.match(text, start - 2):
            return False
        if text[start] == text[start - 1] == "-":
            return False
    if is_unspaced(text[end - 1]) or not text[end - 1].isalnum():
        return True
    return not (_is_letter(text[end]) or _GOES_ON.match(text, end - 1))


def _is_letter(character: str) -> bool:
    return character.isalnum() and not is_unspaced(character)
