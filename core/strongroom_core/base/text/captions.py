"""Reads the scale that a table's caption gives its figures, as in "(dollars in millions)"."""

import re
from bisect import bisect_left
from typing import NamedTuple

from strongroom_core.base.text.amounts import Amount, ends_row, is_year
from strongroom_core.base.text.units import CURRENCY, SCALES, SHORT_SCALES, normalise

HEADER_REACH = 200
MONEY = rf"(?:{CURRENCY}|(?:u\.?s\.?\s)?dollars?|euros?)"
_SCALE_WORD = r"(?:thousand|million|billion|trillion|lakh|crore)"
_SHORT_SCALE = rf"{CURRENCY} ?(?P<short>bn|m[mn]?|mio|k|['’]?000)s?\b|['’(](?P<zeros>000)['’]?s?\b"
_NAMED_SCALE = re.compile(rf"(?<![\d-])(?<!\d )(?P<word>{_SCALE_WORD}|mio)s?\b|{_SHORT_SCALE}")
_CAPTION = re.compile(
    rf"(?:(?:(?P<bracket>\()(?:in\s+)?|\bin\s+|(?={CURRENCY}))(?:{MONEY}\s*)?"
    rf"(?P<word>{_SCALE_WORD}|mio)s?\b(?:\s+of\s+{MONEY}|(?(bracket)|(?!\s+of\b)))|{_SHORT_SCALE})"
    r"(?P<exceptions>,?\s+(?:except|unless)[^).:$£€\d]{0,120})?\)?\.?"
)
# Running prose between a caption and a figure means that the table has ended.
_PROSE = re.compile(r"(?m)(?:\S+ ){3}\S*(?:[a-z]{4}|\d|\))\.(?: +[a-z]|[^\S\n]*$)")
_FIGURE = re.compile(r"(?<![\w.,])\d[\d.,]*(?<=\d)(?!\w|, ?\d{4}|,\s)")
_PER_UNIT = re.compile(r"\bper\b|\beps\b|%|\bpercent")
_COUNT = re.compile(r"\b(?:number|shares|employees|headcount|staff|stores|count)\b")
# These name an amount too, as in "Gross margin 1,080", but then it is seldom a small one.
_RATE = re.compile(r"\b(?:ratio|rate|margin|yield|price|day|year)s?\b")
_NUMBERED = re.compile(r"\b(?:level|note|tier|page|stage|phase|item|no\.) \Z")
_NOT_TELLING = {"except", "unless", "amounts", "data", "where", "otherwise", "noted", "stated"}


class Caption(NamedTuple):
    """A table's "in thousands". `scale` is None where it may not hold for the figure in hand."""

    words: str
    scale: int | None


def scales_named(text: str) -> set[int]:
    """The scales that normalised text names with no figure before them, as in "USD millions"."""
    return {_scale_of(match) for match in _NAMED_SCALE.finditer(text)}


def caption_of(text: str, amount: Amount, original: str) -> Caption | None:
    """The caption of the table that the amount stands in. `text` is `original`, normalised."""
    is_name = _NUMBERED.search(text, max(0, amount.start - 12), amount.start)
    if is_name or is_year(amount.text) or not ends_row(text, amount.end):
        return None
    captions = _captions_over(text, amount.start)
    if not captions:
        return None
    nearest = captions[-1]
    label = _label(text, nearest.end(), amount.start)
    if _PER_UNIT.search(label) and re.search(r"[.,]\d\d?\Z", amount.text):
        return None
    # Normalising changes lengths, as from ß to ss, so the offsets are mapped back.
    start, end = (
        bisect_left(range(len(original)), offset, key=lambda n: len(normalise(original[:n])))
        for offset in nearest.span()
    )
    words = " ".join(original[start:end].strip(".").split())
    is_doubtful = (
        len({_scale_of(caption) for caption in captions}) > 1
        or re.search(r"\bshares\s+\Z", text[max(0, nearest.start() - 12) : nearest.start()])
        or re.search(r"[.,]\d\d\Z|\.\d{4,}\Z|^0\.\d{3}", amount.text)
        or _PER_UNIT.search(label)
        or (_COUNT.search(label) and not amount.currency)
        or (_RATE.search(label) and not re.search(r"\d{3}", amount.text))
        or _is_excepted(text, nearest, label, amount)
    )
    return Caption(words.strip("()"), None if is_doubtful else _scale_of(nearest))


def _is_excepted(text: str, caption: re.Match[str], label: str, amount: Amount) -> bool:
    """Whether the caption's "except employees" may mean the amount's row or column."""
    exceptions = re.sub(r"per.share|ratios?|rates?|percent\w*", "", caption["exceptions"] or "")
    excepted = set(re.findall(r"[a-z]{4,}", exceptions)) - _NOT_TELLING
    start, end = caption.span()
    header = text[max(0, start - HEADER_REACH) : start] + text[end : end + HEADER_REACH]
    row = text[text.rfind("\n", 0, amount.start) + 1 : amount.start]
    named = row if amount.currency else label + header
    return any(word.removesuffix("s") in named for word in excepted)


def _captions_over(text: str, position: int) -> list[re.Match[str]]:
    """The last caption before the position, with any others of the same header."""
    own_line = text.rfind("\n", 0, position) + 1
    captions: list[re.Match[str]] = []
    for caption in _CAPTION.finditer(text, 0, position):
        if caption.start() >= own_line and not (captions and captions[-1].start() >= own_line):
            captions.clear()
        elif caption.end() < own_line and _labels_one_row(text, caption):
            continue
        elif captions and _has_rows(text[captions[-1].end() : caption.start()]):
            captions.clear()
        captions.append(caption)
    if captions and _PROSE.search(text, captions[-1].end(), position):
        return []
    exceptions = _NAMED_SCALE.finditer(text, *captions[-1].span()) if captions else ()
    return [*exceptions, *captions]


def _labels_one_row(text: str, caption: re.Match[str]) -> bool:
    """Whether it is like "Sales (millions) 1,200 900", which says nothing of the rows below."""
    rest = text[caption.end() : text.index("\n", caption.end())]
    return ends_row(text, caption.end()) and _has_rows(rest)


def _has_rows(text: str) -> bool:
    figures = _FIGURE.finditer(text)
    return any(not is_year(figure[0]) and ends_row(text, figure.end()) for figure in figures)


def _label(text: str, earliest: int, position: int) -> str:
    """The words of a row, with those of the "Earnings per share:" that it stands under."""
    *above, own = text[earliest:position].split("\n")
    label = re.sub(r"[\d.,()]+ ?%", "", own)
    is_short = len(re.findall(r"[a-z]+", own)) < 3
    # The rest of the caption's own line names the columns.
    for line in reversed([line for line in above[1:] if line.strip()][-4 if is_short else -1 :]):
        if not _has_rows(line):
            return f"{line} {label}" if line.rstrip().endswith(":") or is_short else label
    return label


def _scale_of(match: re.Match[str]) -> int:
    word = match["word"] or match["short"] or match["zeros"]
    return 1000 if "000" in word else (SCALES | SHORT_SCALES)[word]
