"""Markdown and tables as HTML that loads nothing: for the window, a printer or a browser."""

import html
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from strongroom_core.base.text.citation_markers import split_at_markers
from strongroom_core.base.text.table_rows import is_number_column
from strongroom_core.work.workspace.table import Cell, Table

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore
    from markdown_it.token import Token

RIGHT = "text-align:right"


def inert_parser() -> "MarkdownIt":
    """A Markdown parser with no HTML, images or links. Columns of numbers go to the right."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    # A link stays as it was typed, so where it leads is in plain sight and nothing follows it.
    parser.enable(["table", "strikethrough"]).disable(["image", "link", "autolink", "reference"])
    parser.core.ruler.push("align_numbers", align_numbers)
    return parser


def align_numbers(state: "StateCore") -> None:
    for rows in _tables(state.tokens):
        for column in zip(*rows, strict=False):
            if is_number_column([text for _, text in column[1:]]):
                for cell, _ in column:
                    cell.attrs.setdefault("style", RIGHT)


def _tables(tokens: Sequence["Token"]) -> Iterator[list[list[tuple["Token", str]]]]:
    rows: list[list[tuple[Token, str]]] = []
    for token, following in pairwise([*tokens, *tokens[-1:]]):
        if token.type == "tr_open":
            rows.append([])
        elif token.type in ("th_open", "td_open"):
            rows[-1].append((token, following.content))
        elif token.type == "table_close":
            yield rows
            rows = []


def with_links(markdown: str, links: Mapping[int, str]) -> str:
    """HTML in which each citation of a number in `links` leads there."""

    def text(_: Any, tokens: Sequence["Token"], at: int, *__: Any) -> str:
        return "".join(
            html.escape(part) if isinstance(part, str) else f'<a href="{links[part]}">[{part}]</a>'
            for part in split_at_markers(tokens[at].content, links)
        )

    # Unjoined, a bracket that was escaped stays apart from the text round it.
    parser = inert_parser().disable("text_join")
    parser.add_render_rule("text", text)
    parser.add_render_rule("text_special", lambda _, all_, at, *__: html.escape(all_[at].content))
    return str(parser.render(markdown))


def table_html(table: Table, link: Callable[[Cell], str] = lambda cell: "") -> str:
    """A checked table, with each value's verdict under it. `link` leads to a cell's evidence."""
    sides = {each: f' style="{RIGHT}"' * (each.type == "number") for each in table.columns}
    head = "".join(f"<th{side}>{html.escape(each.title)}</th>" for each, side in sides.items())
    rows = (
        f"<tr><td>{html.escape(row.document)}</td>"
        + "".join(f"<td{side}>{_cell(row.cell(each), link)}</td>" for each, side in sides.items())
        + "</tr>"
        for row in table.rows
    )
    return f"<table><thead><tr><th>Document</th>{head}</tr></thead>{''.join(rows)}</table>"


def _cell(cell: Cell, link: Callable[[Cell], str]) -> str:
    value = html.escape(cell.marked if cell.claims else cell.displayed)
    if address := link(cell):
        value = f'<a href="{address}">{value}</a>'
    remarks = [
        cell.verdict_words,
        "typed in" * (cell.state == "edited"),
        "reviewed" * cell.reviewed,
    ]
    said = html.escape(", ".join(filter(None, [*remarks, cell.caveat])))
    tag = "b" if cell.is_doubted or cell.caveat else "small"
    return f"{value}<br><{tag}>{said}</{tag}>" if said else value
