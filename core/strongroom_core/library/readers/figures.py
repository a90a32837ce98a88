"""The rules that all formats share for which pictures are figures, and for their captions."""

import re

from strongroom_core.base.text.figure_markers import (
    BARE_MARKER,
    MAX_DESCRIPTION_CHARS,
    figure_marker,
    is_marker,
    without_markers,
)
from strongroom_core.library.readers.blocks import paragraphs, plain_line
from strongroom_core.library.readers.document import Block

# A picture that is shown this often is a logo or a background.
DECORATION_USES = 3
# In points. Anything smaller or narrower is an icon, a logo, a signature or a rule.
_SHORT_SIDE, _LONG_SIDE, _MAX_ASPECT = 65, 110, 7
_CAPTION = re.compile(
    r"(?i:fig(?:ure|ura|uur)?|chart|graph|diagram|illustration|photo|map|plate|exhibit"
    r"|abb(?:ildung)?|bild|рис(?:унок)?|图|圖|図|그림|شكل)\.? ?(?:[A-Z][.-]?)?\d+(?:[.-]\d+)*+"
    # "Figure 2 shows" begins a sentence about it.
    r"(?! [a-zа-я]|,)"
)
_DECORATION = re.compile(
    r"(?<![a-z])(?:logo|icon|badge|avatar|banner|spacer|signature|watermark)s?(?![a-z])", re.I
)


def is_figure_size(width: float, height: float) -> bool:
    short, long = sorted((width, height))
    return short >= _SHORT_SIDE and _LONG_SIDE <= long <= short * _MAX_ASPECT


def is_named_as_decoration(*names: str) -> bool:
    return any(_DECORATION.search(name) for name in names)


def is_caption(text: str) -> bool:
    return len(text) <= MAX_DESCRIPTION_CHARS and bool(_CAPTION.match(text))


def figure(description: str, page: int | None = None) -> list[Block]:
    """A figure's marker. A long description follows it as text."""
    if len(line := plain_line(description)) > MAX_DESCRIPTION_CHARS:
        return [Block("paragraph", BARE_MARKER, 0, page), *paragraphs(description, page)]
    return [Block("paragraph", figure_marker(line), 0, page)]


def with_captions(found: list[Block]) -> list[Block]:
    """Moves the caption below a figure, or else above it, into a marker that has no words."""
    joined: list[Block] = []
    for index, block in enumerate(found):
        if joined and joined[-1].text == BARE_MARKER and _is_caption_of(joined[-1], block):
            joined[-1:] = figure(block.text, block.page)
        elif (
            block.text == BARE_MARKER
            and joined
            and _is_caption_of(block, joined[-1])
            and not any(_is_caption_of(block, below) for below in found[index + 1 : index + 2])
        ):
            joined[-1:] = figure(joined[-1].text, block.page)
        else:
            joined.append(block)
    return joined


def unmarked(found: list[Block]) -> list[Block]:
    """The blocks with each marker's own words in its place."""
    plain = (
        block._replace(text=without_markers(block.text).strip()) if is_marker(block.text) else block
        for block in found
    )
    return [block for block in plain if block.text]


def _is_caption_of(marker: Block, block: Block) -> bool:
    return block.kind == "paragraph" and block.page == marker.page and is_caption(block.text)
