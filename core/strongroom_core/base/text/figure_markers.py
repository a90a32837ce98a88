"""The line that stands for a figure in a document's text, such as "[Figure: Sales by region]"."""

import re
from collections.abc import Callable

MAX_DESCRIPTION_CHARS = 300
BARE_MARKER = "[Figure]"
_MARKER = re.compile(r"^\[Figure(?:: (.+))?\]$", re.MULTILINE)


def figure_marker(description: str) -> str:
    """`description` is a caption or alternative text, on one line."""
    return f"[Figure: {description}]" if description else BARE_MARKER


def is_marker(text: str) -> bool:
    return bool(_MARKER.fullmatch(text))


def without_markers(text: str, keeps: Callable[[str], bool] = lambda description: True) -> str:
    """The text with spaces over each marker, but for a description that it `keeps`.

    Nothing moves, so an offset into one text is an offset into the other.
    """

    def blanked(marker: re.Match[str]) -> str:
        kept = f"{marker[1]} " if marker[1] and keeps(marker[1]) else ""
        return kept.rjust(len(marker[0]))

    return _MARKER.sub(blanked, text) if "[Figure" in text else text
