"""What goes on the clipboard: plain text, rich text for Word, and live citations for a note."""

import html
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict

from PySide6.QtCore import QMimeData

from strongroom_core.base import Passage, is_number
from strongroom_core.work import inert_cell, inert_parser, quoted
from strongroom_desktop.widgets.words import source_name

CITED_MARKDOWN = "application/x-strongroom-cited-markdown"
_TABLE = '<table border="1" cellspacing="0" cellpadding="4">'


def rich_data(text: str, markdown: str, *lines: str) -> QMimeData:
    """Clipboard data with `text` as plain text, and the Markdown and `lines` as HTML."""
    data = QMimeData()
    data.setText(text)
    body = inert_parser().render(markdown).replace("<table>", _TABLE)
    data.setHtml(body + "".join(f"<p>{html.escape(line)}</p>" for line in lines))
    return data


def cited_data(text: str, markdown: str, citations: Mapping[int, Passage]) -> QMimeData:
    """Markdown with the passages that it cites, which other programs get as a list."""
    named = [f"[{number}] {_place(each)}" for number, each in sorted(citations.items())]
    data = rich_data("\n\n".join(filter(None, [text, "\n".join(named)])), markdown, *named)
    stored = [markdown, {number: asdict(each) for number, each in citations.items()}]
    data.setData(CITED_MARKDOWN, json.dumps(stored).encode())
    return data


def quotation_data(passage: Passage) -> QMimeData:
    is_table = "\t" in passage.text
    words = _inert(passage.text_with_header) if is_table else f"“{' '.join(passage.text.split())}”"
    return cited_data(f"{words} [1]", quoted(passage, 1), {1: passage})


def read_cited(data: QMimeData) -> tuple[str, dict[int, Passage]] | None:
    """The Markdown and passages that `cited_data` stored, if it did."""
    try:
        markdown, cited = json.loads(bytes(data.data(CITED_MARKDOWN).data()))
        return str(markdown), {int(number): Passage(**each) for number, each in cited.items()}
    except (ValueError, TypeError, AttributeError):
        return None


def stored_text_data(parts: Iterable[tuple[str, str]]) -> QMimeData:
    """Clipboard data for (kind, text) blocks. A table pastes as a table, without formulas."""
    texts, pieces = [], []
    for kind, text in parts:
        if kind == "table" and "\t" in text:
            texts.append(_inert(text))
            rows = ("".join(map(_cell, line.split("\t"))) for line in texts[-1].split("\n"))
            pieces.append(f"{_TABLE}{''.join(f'<tr>{row}</tr>' for row in rows)}</table>")
        else:
            tag = {"code": "pre", "heading": "h3"}.get(kind, "p")
            texts.append(text)
            pieces.append(f"<{tag}>{html.escape(text)}</{tag}>")
    data = QMimeData()
    data.setText("\n\n".join(texts))
    if len(pieces) > 1 or "".join(pieces).startswith(_TABLE):
        data.setHtml("".join(pieces))
    return data


def _place(passage: Passage) -> str:
    return f"{source_name(passage)} ({passage.path})".replace("\xa0", " ").removesuffix(" ()")


def _inert(rows: str) -> str:
    cells = (line.split("\t") for line in rows.split("\n"))
    return "\n".join("\t".join(map(_inert_unless_number, row)) for row in cells)


def _inert_unless_number(cell: str) -> str:
    is_plain = cell.lstrip("+-").replace(",", "").replace(".", "").rstrip("%").isdecimal()
    return cell if is_plain or cell == "-" else inert_cell(cell)


def _cell(text: str) -> str:
    side = ' align="right"' * is_number(text)
    return f"<td{side}>{html.escape(text)}</td>"
