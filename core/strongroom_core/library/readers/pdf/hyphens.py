"""Decides whether a hyphen at the end of a line belongs to its word, by how the document spells."""

import re
from collections import Counter

from strongroom_core.library.readers.document import Block
from strongroom_core.library.readers.pdf.characters import LINE_END_HYPHEN

_BREAK = re.compile(rf"{LINE_END_HYPHEN}(?:[ \n](?=(\w{{1,40}})))?")
_LAST_WORD = re.compile(r"\w*\Z")
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"
_LONGEST_WORD = 40


def with_words_joined(blocks: list[Block]) -> list[Block]:
    """The blocks with each word whole that the end of a line had broken."""
    broken = [block.text for block in blocks if LINE_END_HYPHEN in block.text]
    if not broken:
        return blocks
    spelled = {word for block in blocks for word in block.text.split()}
    words = {word.strip(_PUNCTUATION).lower() for word in spelled}
    halves = {_halves(found) for text in broken for found in _BREAK.finditer(text)}
    known = {pair: _is_compound(*pair, words) for pair in halves if pair[1]}
    # A browser breaks lines only at the hyphens that are there, and a typesetter mostly elsewhere.
    votes = Counter(known.values())

    def hyphen(found: re.Match[str]) -> str:
        is_kept = known.get(_halves(found), True)
        return "-" if is_kept or (is_kept is None and votes[True] > 3 * votes[False]) else ""

    return [
        block._replace(text=_BREAK.sub(hyphen, block.text))
        if LINE_END_HYPHEN in block.text
        else block
        for block in blocks
    ]


def _halves(found: re.Match[str]) -> tuple[str, str]:
    before = _LAST_WORD.search(found.string, max(found.start() - _LONGEST_WORD, 0), found.start())
    return before[0] if before else "", found[1] or ""


def _is_compound(first: str, second: str, words: set[str]) -> bool | None:
    """Whether the hyphen belongs between them. None if nothing shows that."""
    if f"{first}{second}".lower() in words:
        return False
    if f"{first}-{second}".lower() in words or not (first + second).isalpha():
        return True
    return True if second[0].isupper() and not first.isupper() else None
