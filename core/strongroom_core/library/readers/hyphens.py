"""Decides whether a hyphen at the end of a line belongs to its word, by how the document spells."""

import re
from collections import Counter
from itertools import pairwise

from strongroom_core.library.readers.document import SOFT_HYPHEN, Block

# Stands for a hyphen at a line's end, which may or may not belong to the word.
LINE_END_HYPHEN = "\ufffe"
_PLAIN_BREAK = re.compile(r"(?<=[^\W\d_])-\n?(?=\n[^\W\d_A-Z])|(?<=[A-Z])-(?=\n[A-Z]{2})")
_OPEN_END = re.compile(rf"[^\W\d_][-{LINE_END_HYPHEN}]\Z")
_SHORTEST_HALF = 3
_BREAK = re.compile(rf"{LINE_END_HYPHEN}(?:[ \n](?=(\w{{1,40}})))?")
_LAST_WORD = re.compile(r"\w*\Z")
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"
_LONGEST_WORD = 40


def with_breaks_marked(text: str) -> str:
    """Puts LINE_END_HYPHEN for the plain hyphen that OCR gives at a line's end."""
    return _PLAIN_BREAK.sub(LINE_END_HYPHEN, text)


def with_words_joined(blocks: list[Block]) -> list[Block]:
    """The blocks with each word whole that the end of a line or page had broken.

    Where it may as well be two words, a soft hyphen stays between them, and both are searched.
    """
    blocks = _across_pages(blocks)
    broken = [block.text for block in blocks if LINE_END_HYPHEN in block.text]
    if not broken:
        return blocks
    spelled = {word for block in blocks for word in _BREAK.sub(LINE_END_HYPHEN, block.text).split()}
    words = {word.strip(_PUNCTUATION).lower() for word in spelled}
    halves = {_halves(found) for text in broken for found in _BREAK.finditer(text)}
    known = {pair: _is_compound(*pair, words) for pair in halves if pair[1]}
    # A browser breaks lines only at the hyphens that are there, and a typesetter mostly elsewhere.
    votes = Counter(known.values())

    def hyphen(found: re.Match[str]) -> str:
        pair = _halves(found)
        is_kept = known.get(pair, True)
        if is_kept or (is_kept is None and votes[True] > 3 * votes[False]):
            return "-"
        are_words = not votes[False] or all(half.lower() in words for half in pair)
        is_open = is_kept is None and are_words and min(map(len, pair)) >= _SHORTEST_HALF
        return SOFT_HYPHEN if is_open else ""

    return [
        block._replace(text=_BREAK.sub(hyphen, block.text))
        if LINE_END_HYPHEN in block.text
        else block
        for block in blocks
    ]


def _across_pages(blocks: list[Block]) -> list[Block]:
    """Moves the rest of a word that a page's end broke back to its start."""
    blocks = list(blocks)
    body = [at for at, block in enumerate(blocks) if block.kind != "furniture"]
    for at, following in pairwise(body):
        last, first = blocks[at], blocks[following]
        goes_on = last.page != first.page and last.kind == first.kind == "paragraph"
        if goes_on and first.text[:1].islower() and _OPEN_END.search(last.text[-2:]):
            end, *rest = first.text.split(maxsplit=1)
            blocks[at] = last._replace(text=f"{last.text[:-1]}{LINE_END_HYPHEN}\n{end}")
            blocks[following] = first._replace(text="".join(rest))
    return [block for block in blocks if block.text]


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
