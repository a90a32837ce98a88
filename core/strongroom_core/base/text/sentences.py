"""Splits text into sentences, in any language that marks their ends."""

import re
from collections.abc import Iterator

from strongroom_core.base.text.dates import dates_in, month_number
from strongroom_core.base.text.stems import STOP_WORDS

# Where a sentence may end. The chunker cuts here: a change needs a higher SHARED_VERSION.
SENTENCE_STOP = re.compile(r"[.!?؟।][\"'”’»)\]]{0,2}\s|[。！？]")
_STOP_OR_LINE_END = re.compile(rf"{SENTENCE_STOP.pattern}|\n")
_NUMBERING = re.compile(r"[^\w\[【]{0,12}+(?:\d{1,3}(?:\.\d{1,3}){0,5})?")
_LAST_WORD = re.compile(r"(?<![\w.])(?:z\. )?[\w.]{1,6}\Z")
_INITIALS = re.compile(r"[A-Z](?:\.[A-Z])*")
_NEXT_WORD = re.compile(r"\s{0,9}(\(?)(\w{0,30})")
# Abbreviations that never end a sentence, and those that do not before a figure or a bracket.
_NEVER_LAST = {"e.g", "i.e", "cf", "vs", "Mr", "Mrs", "Ms", "Dr", "Prof", "z", "z. B", "z.B", "bzw"}
_NOT_BEFORE_FIGURE = frozenset(
    "no nos nr fig art sec para ch vol rev ref p pp ca approx max min tel rs fr abs inc ltd co corp"
    " u.s".split()
)


def sentence_spans(text: str, *, is_wrapped: bool = False) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence, without the white space round it."""
    start = 0
    for end in sentence_ends(text, is_wrapped=is_wrapped):
        if sentence := text[start:end].lstrip():
            yield end - len(sentence), end - len(sentence) + len(sentence.rstrip())
        start = end


def sentence_ends(text: str, *, is_wrapped: bool = False) -> Iterator[int]:
    """The offset after each sentence and, unless the text is wrapped, after each line."""
    start = 0
    for stop in (SENTENCE_STOP if is_wrapped else _STOP_OR_LINE_END).finditer(text):
        ends_line = stop[0].endswith("\n") and not is_wrapped
        if ends_line or not stop[0].startswith(".") or _is_full_stop(text, start, stop):
            start = stop.end()
            yield start
    yield len(text)


def has_whole_sentence(text: str) -> bool:
    """Whether a text that was cut off got to the end of a sentence or a line first."""
    *ends, _ = sentence_ends(f"{text} ")
    return any(map(str.isalnum, text[: max(ends, default=0)]))


def _is_full_stop(text: str, start: int, stop: re.Match[str]) -> bool:
    """False for the point of a list's number, an abbreviation or an ordinal."""
    if _NUMBERING.fullmatch(text, start, stop.start()):
        return False
    last = _LAST_WORD.search(text, max(0, stop.start() - 9), stop.start())
    following = _NEXT_WORD.match(text, stop.end())
    if not last or not following:
        return True
    before, (bracket, after) = last[0], following.groups()
    # A name such as pH or max_size may start a sentence, and Georgian starts none with a capital.
    is_lower_case = after.isalpha() and after.islower() and after != after.title()
    if is_lower_case or before in _NEVER_LAST:
        return False
    # The initial of "Mary N. Dillon", and "the U.S. Treasury", but not "Plan B. The rest".
    if _INITIALS.fullmatch(before) and after[:1].isupper() and after.lower() not in STOP_WORDS:
        return False
    if before.isdecimal() and len(before) <= 2:
        # The points of "3. März" and "3. 4. 2025".
        nearby = text[max(0, stop.start() - 6) : stop.end() + 8]
        return not (dates_in(nearby) if after.isdecimal() else month_number(after))
    if bracket or after[:1].isdecimal():
        return not (before.lower() in _NOT_BEFORE_FIGURE or month_number(before))
    return True
