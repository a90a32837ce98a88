"""Mends the words of a line that PDFium reads apart or together, by where their letters stand."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise
from statistics import median

import pypdfium2 as pdfium
from pypdfium2 import raw

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Block

_ACCENTS = dict(
    zip(
        "´`ˆ˜¨¸˚ˇ˘˙¯˝",
        "\u0301\u0300\u0302\u0303\u0308\u0327\u030a\u030c\u0306\u0307\u0304\u030b",
        strict=True,
    )
)
_MARK = r"\d(?<=[a-z]{3}\d)\d{0,2}(?:,\d{1,3})*(?!\w)"
_ACCENTED = rf"[{''.join(_ACCENTS)}] ?[^\W\d_]"
_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufefc]+"
_RUN = f"{_RIGHT_TO_LEFT}(?: {_RIGHT_TO_LEFT})+"
_SPACED = r"(?<!\S)(?:[^\W\d_] ){3,}[^\W\d_](?!\S)"
_SUSPECT = re.compile(f"(?P<mark>{_MARK})|(?P<accent>{_ACCENTED})|(?P<run>{_RUN})|{_SPACED}")
# Each of the four has one of these, and they are quick to look for.
_CLUES = [
    re.compile(each) for each in (_MARK, _ACCENTED, _RIGHT_TO_LEFT, r" [^\W\d_] [^\W\d_] [^\W\d_]")
]
_AFTER_F = re.compile(r"f ([a-z]{2,})")
_PUNCTUATION = str.maketrans(dict.fromkeys('.,;:()"-', " "))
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
        elif found["run"]:
            # In a line that runs from left to right, PDFium turns each word round but not the run.
            if _box(letters, at)[0] < _box(letters, start + found.end() - 1)[0]:
                changes.append((found[0], " ".join(reversed(found[0].split()))))
        else:
            changes.append((found[0], _unspaced(letters, found[0], at)))
    return changes


def with_ligatures_whole(found: list[Block]) -> list[Block]:
    """Mends "ef ects": PDFium can take the second f of a ligature for a repeat, and leave a gap.

    It takes a word that the document spells whole elsewhere, and an end that is no word there.
    """
    text = "\n".join(block.text for block in found)
    pairs = Counter(_AFTER_F.findall(text))
    spelled = Counter(text.lower().translate(_PUNCTUATION).split()) if pairs else Counter()
    ends = {end for end, count in pairs.items() if spelled[end] == count}
    whole = [word for word in spelled if "ff" in word and word.partition("ff")[2] in ends]
    # "of ice" is no office.
    halves = ["f ".join(w.split("ff", 1)) for w in whole if not w.startswith("off") or len(w) > 6]
    if not halves:
        return found
    broken = re.compile(rf"\b(?:{'|'.join(map(re.escape, halves))})\b", re.IGNORECASE)
    return [b._replace(text=broken.sub(lambda m: m[0].replace(" ", "f"), b.text)) for b in found]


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
