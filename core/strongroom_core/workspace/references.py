"""The numbers in square brackets by which Markdown text cites its sources."""

import re
from collections.abc import Callable, Container, Mapping

LONGEST_RANGE = 50
_YEARS = range(1800, 2200)
_CODE = re.compile(r"(^ {0,3}```.*?(?:^ {0,3}```|\Z)|`[^`\n]+`)", re.MULTILINE | re.DOTALL)
_ITEM = r"\d{1,6}(?: ?[-–] ?\d{1,6})?"
_REFERENCE = re.compile(rf"\[\^?({_ITEM}(?: ?[,;] ?{_ITEM}){{0,50}})\](?!\()", re.ASCII)


def rewrite_prose(markdown: str, change: Callable[[str], str]) -> str:
    """Passes all but the code through `change`."""
    pieces = _CODE.split(markdown)
    pieces[::2] = map(change, pieces[::2])
    return "".join(pieces)


def cited_numbers(markdown: str) -> list[int]:
    """In the order of their first use."""
    found = (m for prose in _CODE.split(markdown)[::2] for m in _REFERENCE.finditer(prose))
    return list(dict.fromkeys(number for match in found for number in _numbers(match[1])))


def resolve(markdown: str, numbers: Mapping[int, int]) -> str:
    """Writes each reference as the number that it maps to, and marks those that map to none."""

    def one(number: int) -> str:
        return f"[{numbers[number]}]" if number in numbers else f"[{number}: unverified]"

    def group(match: re.Match[str]) -> str:
        cited = _numbers(match[1])
        if all(_is_other_text(number, numbers) for number in cited):
            return match[0]
        return "".join(map(one, cited))

    return rewrite_prose(markdown, lambda prose: _REFERENCE.sub(group, prose))


def _is_other_text(number: int, known: Container[int]) -> bool:
    """Law reports and bibliographies put years in square brackets."""
    return number in _YEARS and number not in known


def _numbers(group: str) -> list[int]:
    numbers: list[int] = []
    for item in re.split("[,;]", group):
        ends = [int(end) for end in re.split("[-–]", item)]
        is_range = 0 < ends[-1] - ends[0] <= LONGEST_RANGE
        numbers += range(ends[0], ends[-1] + 1) if is_range else ends
    return numbers
