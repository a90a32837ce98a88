"""Mends the words of a line that PDFium reads apart or together, by where their letters stand."""

import re
import unicodedata
from itertools import pairwise
from statistics import median

import pypdfium2 as pdfium
from pypdfium2 import raw

from strongroom_core.library.readers import blocks

_ACCENTS = dict(
    zip(
        "´`ˆ˜¨¸˚ˇ˘˙¯˝",
        "\u0301\u0300\u0302\u0303\u0308\u0327\u030a\u030c\u0306\u0307\u0304\u030b",
        strict=True,
    )
)
_MARK = r"\d(?<=[a-z]{3}\d)\d{0,2}(?:,\d{1,3})*(?!\w)"
_ACCENTED = rf"[{''.join(_ACCENTS)}] ?[^\W\d_]"
_SPACED = r"(?<!\S)(?:[^\W\d_] ){3,}[^\W\d_](?!\S)"
_SUSPECT = re.compile(f"(?P<mark>{_MARK})|(?P<accent>{_ACCENTED})|{_SPACED}")
# Each of the three has one of these, and they are quick to look for.
_CLUES = [re.compile(each) for each in (_MARK, _ACCENTED, r" [^\W\d_] [^\W\d_] [^\W\d_]")]
_SMALLER = 0.85
# In heights of a letter. Letters further apart are cells, and a wider gap parts two words.
_WIDEST_TRACKING, _WORD_GAP = 0.6, 0.15


def needs_mending(printed: str) -> bool:
    return any(clue.search(printed) for clue in _CLUES)


def mended(letters: pdfium.PdfTextPage, text: str, start: int) -> list[tuple[str, str]]:
    """Each stretch to replace in a line that begins at this index, and what to put there."""
    changes = []
    for found in _SUSPECT.finditer(text):
        at = start + found.start()
        if found["mark"]:
            before = text[max(0, found.start() - 5) : found.start()]
            if _height(letters, at) < _SMALLER * _height(letters, at - 1):
                changes.append((before + found[0], before + blocks.raised(before, found[0])))
        elif found["accent"]:
            accent, letter = (_box(letters, each) for each in (at, start + found.end() - 1))
            if letter[0] < (accent[0] + accent[2]) / 2 < letter[2]:
                joined = found[0][-1].replace("ı", "i") + _ACCENTS[found[0][0]]
                changes.append((found[0], unicodedata.normalize("NFC", joined)))
        else:
            changes.append((found[0], _unspaced(letters, found[0], at)))
    return changes


def _unspaced(letters: pdfium.PdfTextPage, spaced: str, start: int) -> str:
    boxes = [_box(letters, start + at) for at in range(0, len(spaced), 2)]
    height = _height(letters, start) or 1
    gaps = [(after[0] - before[2]) / height for before, after in pairwise(boxes)]
    if (usual := median(gaps)) > _WIDEST_TRACKING:
        return spaced
    parted = zip(gaps, spaced[2::2], strict=True)
    return spaced[0] + "".join(" " * (gap > usual + _WORD_GAP) + letter for gap, letter in parted)


def _box(letters: pdfium.PdfTextPage, index: int) -> tuple[float, float, float, float]:
    box = raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(letters, index, box)
    return box.left, box.bottom, box.right, box.top


def _height(letters: pdfium.PdfTextPage, index: int) -> float:
    _, bottom, _, top = _box(letters, index)
    return top - bottom
