"""Tells where a text defines a name, as a manual does: a signature, and then its description."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.sentences import SENTENCE_STOP
from strongroom_core.base.text.stems import STOP_WORDS

_JOINT = r"(?:\.|::|->|#)"
_IDENTIFIER = r"[^\W\d]\w*"
_SYMBOL = re.compile(rf"[@$]?({_IDENTIFIER}(?:{_JOINT}{_IDENTIFIER})*)(\(\))?")
_NOT_A_WORD = re.compile(rf"_|{_JOINT}|[a-z][A-Z]")
_QUALIFIERS = rf"(?:{_IDENTIFIER}{_JOINT})*"
# What stands before a name in a signature: `class`, `public static int`, `const char *`.
_MODIFIERS = r"(?:\w[\w:<>\[\],]* +[*&]*){0,5}"
# A signature may wrap, and may end in what it returns or raises.
_PARAMETERS = r" ?(?:<[^<>\n]*>)?\((?:[^\n]|\n(?!\n)){0,400}?\)(?: *(?:->|→|:|throws|const)[^\n]*)?"
_AFTER_NAME = rf"(?:{_PARAMETERS})?(?:[ ;:{{]*$|\t| [—–-] |: | ?—)"
_CLASS = re.compile(rf"(?m)^(?:[a-z]+ )*(?:class|exception|struct|interface) {_QUALIFIERS}(\w+)")
# Several signatures may share one description.
_MOST_SIGNATURES = 6
_DESCRIPTION = re.compile(r"[^\W\d][\w'’-]*,? \S+ \S|[^\W\d]+ \w+\.")
# How surely a definition is the one meant, by where the qualifier before its name was seen.
_WRITTEN, _ITS_CLASS, _IN_HEADING, _IN_TITLE = 1.0, 0.9, 0.6, 0.4
_OTHER_CASE = 0.5
# `multiprocessing.Queue.put` and `queue.Queue.put` differ only in the name of their page.
_OTHER_MODULE = 0.8


class Definition(NamedTuple):
    """A line that opens with a name. `name` is as it is written there, with its qualifiers.

    One that is not `described` is only listed, as in a table of contents.
    """

    start: int
    name: str
    is_described: bool


def symbol_parts(text: str) -> list[str]:
    """`Path.mkdir()` gives Path and mkdir. Empty for a plain word, or anything but a symbol."""
    found = _SYMBOL.fullmatch(text)
    is_symbol = found and (found[2] or _NOT_A_WORD.search(found[1]))
    return name_path(found[1]) if found and is_symbol else []


def name_path(name: str) -> list[str]:
    return re.split(_JOINT, name)


def definitions_in(text: str, name: str) -> Iterator[Definition]:
    """The lines that define `name`, in any case and under any qualifiers."""
    if name.lower() not in text.lower():
        return
    for found in _pattern(name).finditer(text):
        modifiers = found["modifiers"]
        # "See the parameter work_mem" and a wrapped line of prose are no signatures.
        if modifiers.istitle() or not STOP_WORDS.isdisjoint(modifiers.lower().split()):
            continue
        yield Definition(found.start(), found["name"], _is_described(text[found.end() :]))


def last_class_in(text: str) -> str:
    """The name of the last class that the text declares, to which the methods below belong."""
    names: list[str] = _CLASS.findall(text)
    return names[-1] if names else ""


def definition_fit(
    parts: Sequence[str], passage: Passage, class_above: Callable[[], str] = str
) -> float:
    """How surely a passage defines the symbol with these parts, from 0 to 1.

    `class_above` names the last class that is declared before the passage.
    """
    described = (each for each in definitions_in(passage.text, parts[-1]) if each.is_described)
    return max((_fit(parts, each, passage, class_above) for each in described), default=0)


def _fit(
    parts: Sequence[str], found: Definition, passage: Passage, class_above: Callable[[], str]
) -> float:
    pairs = list(zip(reversed(parts), reversed(name_path(found.name)), strict=False))
    if any(typed.lower() != written.lower() for typed, written in pairs):
        return 0
    case = 1 if all(typed == written for typed, written in pairs) else _OTHER_CASE
    heading, title = (re.findall(r"\w+", each.lower()) for each in (passage.section, passage.title))
    unwritten = [part.lower() for part in parts[: -max(2, len(pairs))]]
    certainty = case * (1 if {*unwritten} <= {*heading, *title} else _OTHER_MODULE)
    if len(pairs) >= min(2, len(parts)):
        return certainty * _WRITTEN
    owner = parts[-2].lower()
    if (last_class_in(passage.text[: found.start]) or class_above()).lower() == owner:
        return certainty * _ITS_CLASS
    return certainty * (_IN_HEADING if owner in heading else _IN_TITLE if owner in title else 0)


@lru_cache(maxsize=64)
def _pattern(name: str) -> re.Pattern[str]:
    # Only a symbol has modifiers: "Relief valve" does not define "valve".
    modifiers = _MODIFIERS if re.fullmatch(_IDENTIFIER, name) else ""
    return re.compile(
        rf"(?im)^[ \t]*(?P<modifiers>{modifiers})[@$]?"
        rf"(?P<name>{_QUALIFIERS}{re.escape(name)}){_AFTER_NAME}"
    )


def _is_described(after: str) -> bool:
    """Whether a sentence follows, at once or after a few more signatures."""
    paragraphs = after.replace("\t", "\n\n").strip().split("\n\n", _MOST_SIGNATURES)
    for paragraph in paragraphs[:_MOST_SIGNATURES]:
        if _DESCRIPTION.match(paragraph):
            return bool(SENTENCE_STOP.search(f"{paragraph} ")) or paragraph.endswith(":")
    return False
