"""Tells the number of a clause, heading or list item from an amount that begins a line."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from strongroom_core.base.text.dates import dates_in
from strongroom_core.base.text.units import SCALES, unit_name

# The words that name a numbered part, with how high such a part stands.
PART_LEVELS = {
    **dict.fromkeys(["part", "annex", "appendix", "schedule", "exhibit", "attachment"], 0),
    **dict.fromkeys(["chapter", "article", "item"], 1),
    **dict.fromkeys(["section", "note", "clause", "§"], 2),
}
CAPTIONS = ("table", "figure", "step", "paragraph")
NUMBER = r"\d{1,3}(?:\.\d{1,3}){0,5}[A-Za-z]?|[IVX]{1,6}|[A-Z](?:\.\d{1,3}){0,4}"
_LABEL = re.compile(
    rf"(?:(?P<word>(?i:{'|'.join([*PART_LEVELS, *CAPTIONS])}))\s*(?P<named>{NUMBER})[.:]?"
    r"|\(?(?P<bracketed>\d{1,3}|[a-zA-Z]|[ivx]{1,6})\)"
    r"|(?P<plain>\d{1,3}(?:\.\d{1,3}){0,5}|[A-Z](?:\.\d{1,3}){1,4})(?P<stop>\.)?"
    r"|(?P<lettered>[a-zA-Z]|[ivx]{1,6}|[IVX]{1,6})\."
    r"|[•◦▪●■·*\uf0b7]|[-–](?!\s+\W?\d))(?:\s+|\Z)"
)
_NEXT_WORD = re.compile(r"[^\W\d_]+|\S")
_QUOTES = ('"', "“", "'", "‘")
_ROMAN = [
    tens + ones
    for tens in ("", "x", "xx", "xxx")
    for ones in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
]
# A list can hold this many items of an inner list of its own style between two of its own.
_REACH = 12


@dataclass(frozen=True)
class ClauseLabel:
    """What may be a label, such as "4.2", "(b)" or "Item 1A.". A bullet has no `number`.

    One that `stands_alone` counts up with no other, so it may be a name, as "Schedule 40" is.
    """

    number: str
    word: str
    style: str
    length: int
    stands_alone: bool = False

    @property
    def depth(self) -> int:
        return self.number.count(".")

    def follows(self, other: "ClauseLabel") -> bool:
        """Whether it comes straight after the other in one list."""
        parent, _, last = self.number.rpartition(".")
        other_parent, _, other_last = other.number.rpartition(".")
        return parent == other_parent and any(
            (kind, value - 1) in _values(other_last) for kind, value in _values(last)
        )


def label_at(text: str, *, is_heading: bool = False) -> ClauseLabel | None:
    """The label that a text may begin with. Only `confirmed` can say that it is one."""
    if not (found := _LABEL.match(text)):
        return None
    number = found["named"] or found["bracketed"] or found["plain"] or found["lettered"] or ""
    following = _NEXT_WORD.match(text, found.end())
    after = following[0] if following else ""
    if found["plain"] or found["named"]:
        is_bare = not found[0].rstrip().endswith((".", ":"))
        if is_bare and not is_heading and (after[:1].islower() or after[:1] in tuple(",(")):
            return None
        if found["plain"] and is_bare and _continues_amount(after):
            return None
    if (
        number.isdecimal()
        and found["bracketed"]
        and not after[:1].isalpha()
        and after not in _QUOTES
    ):
        return None  # A loss in a row of figures.
    if found["plain"] and any(date.start == 0 for date in dates_in(text[:30])):
        return None
    if found["plain"]:
        style = "number" if found["stop"] or "." in number or is_heading else "bare"
    else:
        style = "named" if found["named"] else "bracketed" if found["bracketed"] else "lettered"
    return ClauseLabel(number, (found["word"] or "").lower(), style, found.end())


def confirmed(labels: Sequence[ClauseLabel | None]) -> list[ClauseLabel | None]:
    """Keeps the labels that count up with their neighbours. Any other may be an amount."""
    lists: dict[tuple[str, str], list[tuple[int, ClauseLabel]]] = defaultdict(list)
    for index, label in enumerate(labels):
        if label and label.number:
            lists[label.style, label.word].append((index, label))
    kept = {index for (style, _), items in lists.items() for index in _in_sequence(style, items)}

    def checked(index: int, label: ClauseLabel) -> ClauseLabel | None:
        if index in kept or not label.number:
            return label
        return replace(label, stands_alone=True) if label.word else None

    return [label and checked(index, label) for index, label in enumerate(labels)]


def _in_sequence(style: str, items: list[tuple[int, ClauseLabel]]) -> Iterator[int]:
    if style == "bare":
        # "2 Pumps" and "3 Valves" are quantities, unless the count began at 1 and goes on.
        run: list[tuple[int, ClauseLabel]] = []
        for item in items:
            if item[1].number == "1" or (run and item[1].follows(run[-1][1])):
                run = [*run, item] if item[1].number != "1" else [item]
                yield from (index for index, _ in run[-3:] if len(run) >= 3)
    else:
        by_depth: dict[int, list[tuple[int, ClauseLabel]]] = defaultdict(list)
        for index, label in items:
            peers = by_depth[label.depth]
            for other_index, other in peers[-1 if label.depth else -_REACH :]:
                if label.follows(other):
                    yield from (index, other_index)
            peers.append((index, label))
        for (first, before), (second, label) in pairwise(items):
            # 4 and then 4.1, or 3.2 and then 4.1.
            parent, _, last = label.number.rpartition(".")
            above = ".".join(before.number.split(".")[: label.depth])
            goes_on = ClauseLabel(parent, "", style, 0).follows(ClauseLabel(above, "", style, 0))
            if parent and last == "1" and (parent == before.number or goes_on):
                yield from (first, second)


def _continues_amount(word: str) -> bool:
    return bool(unit_name(word)) or word.lower() in SCALES or word[:1].isdigit()


def _values(part: str) -> set[tuple[str, int]]:
    """Where it stands in each kind of list that it can belong to: "i" is ninth, or first."""
    if part.isdecimal():
        return {("digits", int(part))}
    letters = {("letters", ord(part))} if len(part) == 1 else set()
    return letters | ({("roman", _ROMAN.index(part.lower()))} if part.lower() in _ROMAN else set())
