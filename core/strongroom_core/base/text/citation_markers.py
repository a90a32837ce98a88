"""The numbers in square brackets by which Markdown text cites its sources."""

import re
from collections.abc import Callable, Container, Iterator, Mapping

_LONGEST_RANGE = 50
_YEARS = range(1800, 2200)
CODE = re.compile(r"(^ {0,3}```.*?(?:^ {0,3}```|\Z)|`[^`\n]+`)", re.MULTILINE | re.DOTALL)
# Models also write [^1], [Source 1] and 【1】. Brackets before a parenthesis are a link.
_ITEM = r"(?:(?:source|passage) ?|\^)?\d{1,6}(?: ?[-–] ?\d{1,6})?"
MARKER = re.compile(
    rf"[\[【]{_ITEM}(?: ?(?:[,;]|and) ?{_ITEM}){{0,50}}[\]】](?!\()", re.ASCII | re.IGNORECASE
)


def rewrite_prose(markdown: str, change: Callable[[str], str]) -> str:
    """Passes all but the code through `change`."""
    parts = CODE.split(markdown)
    parts[::2] = map(change, parts[::2])
    return "".join(parts)


def cited_numbers(markdown: str) -> list[int]:
    """The numbers that the prose cites, in the order of their first use."""
    found = (m for prose in CODE.split(markdown)[::2] for m in MARKER.finditer(prose))
    return list(dict.fromkeys(number for match in found for number in numbers_in(match[0])))


def resolve(markdown: str, numbers: Mapping[int, int]) -> str:
    """Writes each marker as the number that it maps to, and marks those that map to none."""

    def one(number: int) -> str:
        return f"[{numbers[number]}]" if number in numbers else f"[{number}: unverified]"

    def group(match: re.Match[str]) -> str:
        cited = numbers_in(match[0])
        return match[0] if are_years(cited, numbers) else "".join(map(one, cited))

    return rewrite_prose(markdown, lambda prose: MARKER.sub(group, prose))


def split_at_markers(text: str, known: Container[int]) -> Iterator[str | int]:
    """Yields the words, and in their place the numbers of each marker that cites `known` ones."""
    done = 0
    for marker in MARKER.finditer(text):
        if all(number in known for number in numbers_in(marker[0])):
            yield text[done : marker.start()]
            yield from numbers_in(marker[0])
            done = marker.end()
    yield text[done:]


def are_years(numbers: list[int], known: Container[int]) -> bool:
    """Whether they are years, which law reports and bibliographies put in square brackets."""
    return all(number in _YEARS and number not in known for number in numbers)


def numbers_in(marker: str) -> list[int]:
    """The numbers that a marker cites: "[1, 3-5]" gives 1, 3, 4 and 5."""
    numbers: list[int] = []
    for item in re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", marker):
        ends = [int(end) for end in item if end]
        is_range = 0 < ends[-1] - ends[0] <= _LONGEST_RANGE
        numbers += range(ends[0], ends[-1] + 1) if is_range else ends
    return numbers
