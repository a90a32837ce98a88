"""Tells page furniture from a document's own lines: page numbers, running headers and footers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from strongroom_core.base.text.amounts import is_year
from strongroom_core.library.readers.blocks import plain_line

Item = TypeVar("Item")

# Furniture is among this many lines at the top and at the bottom of a page.
EDGE_LINES = 4
# A running header stands on this share of the pages between its first and its last.
_RUNNING_SHARE = 0.4
# A statement's title or a table's note may well be repeated on fewer pages than this.
_FEWEST_PAGES = 6
_NEAR_PAGES = (-2, -1, 1, 2)
_LONGEST = 300
_OF = r"(?: ?(?:of|/|von|de|sur|из) ?\d{1,4})?"
_PAGE_OF = re.compile(rf"\b(?:page|seite|página|pagina|стр\.?) (?P<digits>\d{{1,4}}){_OF}\b", re.I)
_NUMBER_ALONE = re.compile(
    r"[-–—\[]? ?(?P<label>(?P<prefix>(?:[A-Z]{1,3}|\d{1,2}) ?[-–] ?)?(?P<digits>\d{1,4})"
    rf"|(?P<roman>(?=[ivx])x{{0,3}}(?:ix|iv|v?i{{0,3}}))){_OF} ?[-–—\]]?"
)
_NUMBER_AT_END = re.compile(r"^(\d{1,4}) | (\d{1,4})$")
_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = {"x" * (n // 10) + _UNITS[n % 10]: n for n in range(1, 40)}


class _Number(NamedTuple):
    """What may be a page's number. Pages of one `series` count up together."""

    series: tuple[str, int]
    label: str
    is_plain: bool


class PageFurniture:
    """Finds a document's page numbers, running headers and footers.

    `edges` has, for each page, the lines at its top and bottom.
    `labels` are the numbers printed on the pages, and `running` the headers and footers without.
    """

    def __init__(self, edges: Mapping[int, Sequence[str]]) -> None:
        lines = {
            page: [plain_line(line) for line in own if len(line) <= _LONGEST]
            for page, own in edges.items()
        }
        self.labels = _labels(lines)
        self.running = self._running(lines)

    def is_page_number(self, text: str, page: int) -> bool:
        alone = _NUMBER_ALONE.fullmatch(text)
        is_label = alone is not None and alone["label"].replace(" ", "") == self.labels.get(page)
        return is_label or _PAGE_OF.fullmatch(text) is not None

    def holds(self, text: str, page: int) -> bool:
        """Whether a line at the page's edge is furniture."""
        text = plain_line(text)
        is_running = text in self.running or self.unnumbered(text, page) in self.running
        return is_running or self.is_page_number(text, page)

    def unnumbered(self, text: str, page: int) -> str:
        return unnumbered(text, self.labels.get(page, ""))

    def _running(self, lines: Mapping[int, Sequence[str]]) -> set[str]:
        pages_of: dict[str, set[int]] = defaultdict(set)
        numbered = set()
        for page, own in lines.items():
            for line in own:
                # The 2 of "Issue 2" looks like a page number on page 2.
                words = self.unnumbered(line, page)
                pages_of[line].add(page)
                pages_of[words].add(page)
                if words != line:
                    numbered.add(words)
        few = max(min(3, len(lines)), 2)
        many = max(few, min(_FEWEST_PAGES, len(lines) // 2))
        return {
            text
            for text, pages in pages_of.items()
            if len(pages) >= (few if text in numbered else many)
            and len(pages) >= _RUNNING_SHARE * (max(pages) - min(pages) + 1)
            and sum(map(str.isalpha, text)) > 2
        }


def edges_of(lines: Sequence[Item]) -> list[Item]:
    return [*lines[:EDGE_LINES], *lines[EDGE_LINES:][-EDGE_LINES:]]


def unnumbered(text: str, label: str) -> str:
    """A header or footer without the number of its page, which is printed as `label`."""
    text, stated = _PAGE_OF.subn("", plain_line(text))
    if label and not stated:
        is_last = text == label or text.endswith(f" {label}")
        text = text.removesuffix(label) if is_last else text.removeprefix(f"{label} ")
    return plain_line(text).strip(" |·-–—")


def _labels(lines: Mapping[int, Sequence[str]]) -> dict[int, str]:
    """Each page's number: the one that counts up together with those of the pages round it."""
    numbers = {
        page: [n for line in own for n in _numbers(line, page)] for page, own in lines.items()
    }
    series = {page: {number.series for number in own} for page, own in numbers.items()}
    labels = {}
    for page, own in numbers.items():
        most = 0
        for number in own:
            agreeing = sum(number.series in series.get(page + step, ()) for step in _NEAR_PAGES)
            enough = 1 if number.is_plain or len(lines) < 4 else 2
            if agreeing >= enough and 2 * agreeing + number.is_plain > most:
                most, labels[page] = 2 * agreeing + number.is_plain, number.label
    return labels


def _numbers(text: str, page: int) -> Iterator[_Number]:
    if alone := _NUMBER_ALONE.fullmatch(text):
        value = _ROMAN[alone["roman"]] if alone["roman"] else int(alone["digits"])
        kind = "roman" if alone["roman"] else (alone["prefix"] or "").replace(" ", "")
        if value <= page or not is_year(str(value)):
            yield _Number((kind, value - page), alone["label"].replace(" ", ""), True)
    elif stated := _PAGE_OF.search(text):
        yield _Number(("", int(stated["digits"]) - page), stated["digits"], True)
    else:
        for found in _NUMBER_AT_END.finditer(text):
            # "Invoice 1001" counts up from page to page too.
            if int(found[0]) < page + 100:
                yield _Number(("", int(found[0]) - page), found[0].strip(), False)
