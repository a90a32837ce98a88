"""Writes a case as a folder that any browser can show: its work, and each page that it cites."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from strongroom_core.base.documents.anchors import locate
from strongroom_core.base.documents.claims import tally
from strongroom_core.base.documents.passage import Passage, Span
from strongroom_core.base.errors import NotFoundError, RefusedError, StorageError, StrongroomError
from strongroom_core.base.storage.files import new_folder_whole
from strongroom_core.base.text.offset_map import OffsetMap
from strongroom_core.library.display import Display
from strongroom_core.library.library import Library
from strongroom_core.library.paths import file_name
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.work.workspace.cases import Case
from strongroom_core.work.workspace.exports.html import table_html, with_links
from strongroom_core.work.workspace.exports.report import Report, printable, to_markdown
from strongroom_core.work.workspace.highlights import Highlight
from strongroom_core.work.workspace.table import Cell
from strongroom_core.work.workspace.workspace import Workspace

EVIDENCE = "evidence"
_PAGE_PIXELS = 1400
_CONTEXT_CHARS = 1500
_MOST_PAGES = 5
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 56em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse } td, th { border: 1px solid #bbb; padding: .3em .6em }
th { text-align: left } small, blockquote { color: #555 }
img { width: 100%; border: 1px solid #bbb }
.banner { text-align: center; font-weight: bold } .text { white-space: pre-wrap }
.caveat { background: #fdf3dc; padding: .6em } mark { background: #ffe08a }
"""
_POLICY = "default-src 'none'; img-src 'self' file:; style-src 'unsafe-inline'"


@dataclass
class CaseExport:
    """One export. `conversation` gives the report of a conversation."""

    _workspace: Workspace
    _library: Library
    _display: Display
    _redactor: Redactor
    _conversation: Callable[[str], Report]
    _banner: str
    _folder: Path = field(default_factory=Path)
    # The number of each evidence page, by its passage and the words marked in it.
    _evidence: dict[tuple[Passage, tuple[str, ...]], int] = field(default_factory=dict)

    def write(self, case: Case, folder: Path) -> None:
        """Writes the whole folder or nothing. It must be new or empty."""
        if self._workspace.is_in_a_source(folder):
            raise RefusedError(f"{folder} is in one of your sources. Export to another folder.")
        try:
            if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
                raise RefusedError(f"{folder} exists. Choose a new name, or an empty folder.")
            with new_folder_whole(folder) as self._folder:
                (self._folder / EVIDENCE).mkdir()
                self._fill(case)
        except OSError as error:
            raise StorageError(f"Cannot write {folder}: {error.strerror or error}.") from error

    def _fill(self, case: Case) -> None:
        workspace, items = self._workspace, self._workspace.cases.items(case)
        if not items:
            raise StrongroomError(f"The case “{case.name}” holds nothing yet.")
        lines = []
        for number, (kind, name) in enumerate(items, 1):
            if kind == "table":
                lines.append(self._table(number, name))
            elif kind != "highlight":
                read = workspace.note_report if kind == "note" else self._conversation
                lines.append(self._report(number, kind, workspace.checked_report(read(name))))
        wanted = {int(name) for kind, name in items if kind == "highlight"}
        marked = workspace.highlights.placed(
            h for h in workspace.highlights.all() if h.id in wanted
        )
        sources = html.escape(", ".join(case.sources) or "the whole library")
        body = [
            f"<h1>{html.escape(case.name)}</h1>",
            f"<p>Exported from Strongroom on {date.today()}. Sources: {sources}. Each citation "
            "leads to its page, with the cited words marked.</p>",
            f"<ul>{''.join(lines)}</ul>",
            *(["<h2>Highlights</h2>", *map(self._highlight, marked)] if marked else []),
        ]
        self._page("index.html", case.name, "\n".join(body))
        document = lru_cache(1)(self._library.document)
        for passage, quotes in sorted(self._evidence, key=lambda key: key[0].path):
            self._evidence_page(passage, quotes, document)

    def _report(self, number: int, kind: str, report: Report) -> str:
        from strongroom_core.work.workspace.exports.word import to_docx

        evidence = [each for claim in report.claims for each in claim.evidence]
        links = {
            n: self._link(passage, (each.quote for each in evidence if each.number == n))
            for n, passage in report.sources.items()
        }
        stem = _stem(number, report.title)
        self._page(f"{stem}.html", report.title, with_links(to_markdown(report, ""), links))
        (self._folder / f"{stem}.docx").write_bytes(to_docx(report, self._banner))
        verdicts = "" if report.is_unsourced else tally(report.claims)
        return _listed(stem, report.title, [kind.capitalize(), verdicts], "docx", "Word")

    def _table(self, number: int, name: str) -> str:
        from strongroom_core.work.workspace.exports.sheets import to_xlsx

        def link(cell: Cell) -> str:
            cited = cell.evidence or next(iter(cell.sources), None)
            return self._link(cited, [cell.quote]) if cited else ""

        table, stem = self._workspace.checked_table(name), _stem(number, name)
        self._page(f"{stem}.html", name, f"<h1>{html.escape(name)}</h1>{table_html(table, link)}")
        (self._folder / f"{stem}.xlsx").write_bytes(to_xlsx(table, self._banner))
        return _listed(stem, name, ["Table"], "xlsx", "Excel")

    def _highlight(self, highlight: Highlight) -> str:
        passage = highlight.passage
        place = f'<a href="{self._link(passage, ())}">{html.escape(_place(passage))}</a>'
        remarks = html.escape(" · ".join(filter(None, [*highlight.tags, highlight.caveat])))
        return (
            f"{_quotation(passage.text)}"
            f"<p>{place} <small>{remarks}</small></p>"
            f'<p class="text">{html.escape(highlight.comment)}</p>'
        )

    def _link(self, passage: Passage, quotes: Iterable[str]) -> str:
        key = passage, tuple(dict.fromkeys(filter(None, quotes)))
        return f"{EVIDENCE}/{self._evidence.setdefault(key, len(self._evidence) + 1)}.html"

    def _evidence_page(
        self,
        passage: Passage,
        quotes: tuple[str, ...],
        document_at: Callable[[str, str], StoredDocument],
    ) -> None:
        number, shown = self._evidence[passage, quotes], ""
        if not (caveat := self._workspace.caveat(passage)) and _is_in_document(passage):
            with suppress(NotFoundError):
                document = document_at(passage.path, passage.digest)
                shown = self._in_context(number, document, passage, quotes)
        body = [
            f"<h1>{html.escape(_place(passage))}</h1>",
            f"<p>{html.escape(passage.label)}<br><small>{html.escape(passage.path)}",
            f"<br>SHA-256 {passage.digest}</small></p>" if passage.digest else "</small></p>",
            f'<p class="caveat">{caveat}. These are the words as they were cited.</p>'
            * bool(caveat),
            _quotation(passage.text_with_header),
            shown,
        ]
        self._page(f"{EVIDENCE}/{number}.html", _place(passage), "\n".join(body))

    def _in_context(
        self, number: int, document: StoredDocument, passage: Passage, quotes: Sequence[str]
    ) -> str:
        text, parts = document.text, [passage.narrowed(each) for each in quotes] or [passage]
        found = (locate(part, text) for part in parts)
        if not (spans := sorted((at.start, at.end) for at in found if at and at.is_exact)):
            return ""
        with suppress(StrongroomError):
            if self._display.has_pages(document):
                return "".join(self._pictures(number, document, spans))
        start, end = max(spans[0][0] - _CONTEXT_CHARS, 0), max(b for _, b in spans) + _CONTEXT_CHARS
        self._redactor.learn(text, start, end)
        if self._redactor.text(text[start:end]) != text[start:end]:
            return "<p><small>The text round it holds a secret, and is left out.</small></p>"
        pieces, done = [], start
        for first, after in ((max(a, done), b) for a, b in spans if b > done):
            pieces += [
                html.escape(text[done:first]),
                f"<mark>{html.escape(text[first:after])}</mark>",
            ]
            done = after
        pieces.append(html.escape(text[done:end]))
        return f'<h2>In its context</h2><p class="text">{"".join(pieces)}</p>'

    def _pictures(self, number: int, document: StoredDocument, spans: list[Span]) -> Iterator[str]:
        """Raises if a page cannot be shown truly and safely, and then the text stands in."""
        from strongroom_core.library.readers.png import marked_page

        self._display.require_unchanged(document)
        on_pages = (p for p in document.passages for a, b in spans if p.start < b and a < p.end)
        for page in sorted({each.page or 1 for each in on_pages})[:_MOST_PAGES]:
            start, end = document.span_of_page(page)
            self._redactor.learn(document.text, start, end)
            if self._redactor.text(stored := document.text[start:end]) != stored:
                raise RefusedError("The page shows a secret.")
            image = self._display.page(document, page, _PAGE_PIXELS)
            offsets = OffsetMap(stored, image.text)
            shown = [each for a, b in spans for each in offsets.shown((a - start, b - start))]
            name = f"{number}-page-{page}.png"
            (self._folder / EVIDENCE / name).write_bytes(marked_page(image, image.lines(shown)))
            unmarked = "" if shown else "<p>The words were read by OCR, and cannot be marked.</p>"
            yield f'<h2>Page {page}</h2>{unmarked}<img src="{name}" alt="Page {page}">'

    def _page(self, name: str, title: str, body: str) -> None:
        banner = f'<p class="banner">{html.escape(self._banner)}</p>' if self._banner else ""
        back = f'<p><a href="{"../" * name.count("/")}index.html">The case</a></p>'
        page = (
            f'<!doctype html><meta charset="utf-8"><title>{html.escape(title)}</title>'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
            f"<style>{_STYLE}</style>{banner}{back * (name != 'index.html')}\n{body}\n{banner}"
        )
        (self._folder / name).write_text(printable(page), encoding="utf-8")


def _is_in_document(passage: Passage) -> bool:
    return not (passage.is_calculation or passage.is_from_picture)


def _quotation(text: str) -> str:
    """A table keeps its rows. Prose flows, since a PDF's lines end where its page did."""
    style = ' class="text"' if "\t" in text else ""
    return f"<blockquote{style}>“{html.escape(text)}”</blockquote>"


def _place(passage: Passage) -> str:
    name = file_name(passage.path) or passage.title or "Calculation"
    return ", ".join(filter(None, [name, passage.page_reference, passage.aside]))


def _stem(number: int, title: str) -> str:
    """A file name that is valid on Windows, and that no other part of the case has."""
    words = " ".join(re.findall(r"[^\W_]+", title))
    return f"{number:02} {words[:60]}".strip()


def _listed(stem: str, title: str, facts: list[str], extension: str, program: str) -> str:
    return (
        f'<li><a href="{quote(stem)}.html">{html.escape(title)}</a> <small>'
        f'{" · ".join(filter(None, facts))} · <a href="{quote(stem)}.{extension}">{program}</a>'
        "</small></li>"
    )
