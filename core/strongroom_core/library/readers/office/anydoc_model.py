"""anydoc's model of a file, as blocks. It is the one parser that works out clause numbers."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

import anydoc

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import NEEDS_PASSWORD, Block, UnreadError

_ROMAN = (
    (100, "c"),
    (90, "xc"),
    (50, "l"),
    (40, "xl"),
    (10, "x"),
    (9, "ix"),
    (5, "v"),
    (4, "iv"),
    (1, "i"),
)


def read_blocks(data: bytes, kind: anydoc.Format) -> list[Block]:
    """The body, then each footnote. This call is local: only `to_markdown` can upload."""
    try:
        document = anydoc.to_document(data, kind)
    except anydoc.EncryptedError as error:
        raise UnreadError(*NEEDS_PASSWORD) from error
    except anydoc.ResourceLimitError as error:
        raise UnreadError("too-large", f"It is past the parser's limit ({error}).") from error
    notes = (block for note in document.notes for block in _blocks(note.blocks))
    return [*_blocks(document.blocks), *dict.fromkeys(notes)]


def numbered(found: list[Block], data: bytes, kind: anydoc.Format) -> list[Block]:
    """Puts automatic numbers, such as "4.2", before the headings and clauses that show them.

    They are not in the text of the file, yet people search for them and cite them.
    """
    try:
        reference = read_blocks(data, kind)
    except (anydoc.ConvertError, UnreadError):
        return found
    waiting: dict[str, deque[str]] = defaultdict(deque)
    known = {blocks.plain_line(block.text) for block in found}
    for block in reference:
        words = blocks.plain_line(block.text).split(" ", 2)
        # A number is one word, or two as in "Article IV".
        for count in (0, 1, 2):
            if (rest := " ".join(words[count:])) in known:
                waiting[rest].append("".join(f"{word} " for word in words[:count]))
                break
    return [
        block._replace(text=labels.popleft() + block.text)
        if block.kind != "table" and (labels := waiting.get(blocks.plain_line(block.text)))
        else block
        for block in found
    ]


def _blocks(nodes: Iterable[anydoc.Block]) -> Iterator[Block]:
    for node in nodes:
        if node.kind == "heading":
            yield from blocks.heading(_text(node.content), node.level or 1)
        elif node.list:
            yield from _list(node.list)
        elif node.table:
            yield from _table(node.table)
        elif node.text:
            yield from blocks.code(node.text)
        else:
            yield from blocks.paragraphs(_text(node.content).strip())
            yield from _blocks(node.blocks or ())


def _text(inlines: list[anydoc.Inline] | None) -> str:
    return "".join(
        "\n" if inline.kind == "line_break" else inline.text or _text(inline.content)
        for inline in inlines or ()
    )


def _list(node: anydoc.List) -> Iterator[Block]:
    for number, item in enumerate(node.items, node.start):
        found = list(_blocks(item.blocks))
        if found and node.marker != "bullet" and found[0].kind != "table":
            label = item.marker_label or list_label(number, node.marker)
            found[0] = found[0]._replace(text=f"{label.strip()} {found[0].text}")
        yield from found


def list_label(number: int, style: str) -> str:
    label = str(number)
    if style.endswith("alpha") and 0 < number < 400:
        label = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style.endswith("roman") and 0 < number < 400:
        label = ""
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            label += letters * count
    return (label.upper() if style.startswith("upper") else label) + "."


def _table(table: anydoc.Table) -> list[Block]:
    grid = [
        [list(_blocks(slot.cell.blocks)) if slot.cell else [] for slot in row] for row in table.grid
    ]
    if table.kind == "layout":
        return [block for row in grid for cell in row for block in cell]
    return blocks.table((" ".join(block.text for block in cell) for cell in row) for row in grid)
