"""The Search page: results as you type, with the reader following the cursor."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QStackedWidget

from strongroom_core.base import NotFoundError, Scope, counted
from strongroom_desktop.pages.search import actions
from strongroom_desktop.pages.search.actions import TypedSearch
from strongroom_desktop.pages.search.facets import FacetPanel, facet_choices
from strongroom_desktop.pages.search.filters import FilterBar
from strongroom_desktop.pages.search.results import ResultList, manual_contents
from strongroom_desktop.pages.search.start import StartPanel
from strongroom_desktop.pages.search.welcome import Welcome
from strongroom_desktop.shared.navigation import (
    MANUAL,
    AskTarget,
    LibraryTarget,
    ReaderRequest,
    SearchTarget,
)
from strongroom_desktop.shared.page import Page
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.shared.tagging import tag_by_hand
from strongroom_desktop.widgets.buttons import Button, Choice, IconButton
from strongroom_desktop.widgets.fields import SearchField
from strongroom_desktop.widgets.labels import ElidedLabel, Label
from strongroom_desktop.widgets.layout import column, panel, row, rule
from strongroom_desktop.widgets.panels import EmptyState, InlineNotice
from strongroom_desktop.widgets.theme import GAP, WIDE
from strongroom_desktop.widgets.words import without_commands

if TYPE_CHECKING:
    from strongroom_core.search import Counts, Hit, Results, Sort
    from strongroom_core.work import Watch

HITS_AT_ONCE = 25
MOST_COPIES_LISTED = 20
ROOM_FOR_FACETS = 560
# Counting costs more than searching, so it waits for a pause in the typing.
COUNT_AFTER_SECONDS = 0.2
SORTS: "dict[Sort, str]" = {"relevance": "Best first", "date": "Newest first", "name": "By name"}
_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
NOTHING = "Nothing found", "Try fewer or other words."
NOTHING_IN_PART = "Nothing found in what was searched", "The rest of the library may have it."


class SearchPage(Page):
    topics = ("library", "tags", "notes", "highlights")

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._limit = HITS_AT_ONCE
        self._searched: object = None
        self._reading: ReaderRequest | None = None
        self._suggestion = ""
        self._sort: Sort = "relevance"
        self._unfolded: set[str] = set()
        # The watch whose new documents are listed, as it was when it was opened.
        self._watch: Watch | None = None
        self._box = SearchField("Search", "Search your documents")
        self._box.setProperty("look", "large")
        self._box.installEventFilter(self)
        shell.keep_draft("search", self._box)
        self._box.textChanged.connect(self._search_from_top)
        self._box.returnPressed.connect(self._enter_reader)
        self._filters = FilterBar(shell)
        self._filters.changed.connect(self._search_from_top)
        self._suggestion_button = Button(
            "Did you mean", lambda: self.reveal(SearchTarget(self._suggestion)), "link"
        )
        self._note = Label(look="small", wrap=True)
        self._set_up_button = Button("Set up", partial(shell.go, LibraryTarget("sources")), "link")
        self._foot = panel(
            column(rule(), row((self._note, 1), self._set_up_button, margin=(20, 6, GAP, 6)), gap=0)
        )
        self._count = ElidedLabel(look="caption")
        self._list = ResultList(self._hit_choices)
        self._list.chosen.connect(self._follow)
        self._list.opened.connect(self._enter_reader)
        self._list.clicked.connect(self._remember)
        self._list.fold_toggled.connect(self._toggle_fold)
        self._list.verticalScrollBar().valueChanged.connect(self._fetch_more_at_end)
        # Holding an arrow key passes many hits, and only the last is worth opening.
        self._follow_timer = QTimer(self, singleShot=True, interval=60)
        self._follow_timer.timeout.connect(self._read_current)
        self._clear_button = Button("Clear the filters", self._filters.reset)
        self._nothing = EmptyState(
            "search",
            *NOTHING,
            self._clear_button,
            Button("Watch this search", self._start_watching),
        )
        self.beside = self._welcome = Welcome(shell)
        self._start = StartPanel(shell)
        self._start.watch_opened.connect(self._open_watch)
        self._watch_notice, self._gaps = InlineNotice(), InlineNotice()
        self._sort_button = Button(SORTS[self._sort], kind="quiet", menu=self._sort_choices)
        self._sort_button.setAccessibleName("Sort")
        self._facets = FacetPanel()
        self._facet_button = IconButton("filter", "Narrow the results", menu=self._facet_menu)
        self._lay_out()

    def _lay_out(self) -> None:
        more = IconButton("more", "Result actions", menu=self._search_choices)
        summary = row(
            (self._count, 1), self._sort_button, self._facet_button, more, gap=2, margin=(12, 0)
        )
        listed = column(summary, self._list, gap=0, margin=(GAP, 0, 2, 0))
        self._found = panel(column((listed, 1), self._facets, gap=0))
        self._body = QStackedWidget()
        for state in (self._start, self._nothing, self._found):
            self._body.addWidget(state)
        head = column(
            self._box,
            self._filters,
            self._gaps,
            self._suggestion_button,
            self._watch_notice,
            margin=(WIDE, WIDE, WIDE, 2),
        )
        self.setLayout(column(head, (self._body, 1), self._foot, gap=0))
        for later in (
            self._suggestion_button,
            self._foot,
            self._filters,
            self._facets,
            self._facet_button,
        ):
            later.hide()

    def focus(self) -> None:
        self._box.setFocus()
        self._box.selectAll()

    def reveal(self, target: SearchTarget) -> None:
        if target.query.startswith("in:"):
            self._filters.reset()
        self._box.setText(target.query)
        self._box.setFocus()

    async def load(self) -> None:
        library = await self.shell.call(lambda: self.runtime.library)
        coverage = await self.shell.call(library.coverage)
        has_sources = coverage.documents > 0 or bool(await self.shell.call(library.own_sources))
        if site := await self.shell.call(library.site_coverage):
            documents = coverage.documents + site.documents
            coverage = replace(coverage, documents=documents, problem=site.problem)
            has_sources |= bool(site.documents or site.problem)
        self._welcome.show_coverage(coverage, has_sources)
        self._filters.setVisible(has_sources)
        if self._is_blank():
            self._show_gaps(site.problem if site else "")
            self._show_start()
            return
        request, limit = self._wanted(), self._limit
        results, others = await self.shell.call(self._search, request, limit, set(self._unfolded))
        if not self._is_blank():
            self._show(results, others, limit, is_new=request != self._searched)
            self._searched = request
            self.shell.run(self._count_all(request), owner=self, key="count")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() in _LIST_KEYS:
                self._list.keyPressEvent(event)
                self.shell.window_state.add_recent("searches", self._box.text().strip())
                return True
            is_at_end = self._box.cursorPosition() == len(self._box.text())
            if event.key() == Qt.Key.Key_Right and is_at_end and not self._box.hasSelectedText():
                self._list.toggle_fold(unfold=True)
            if event.key() == Qt.Key.Key_Escape:
                self._box.clear()
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._set_facets(self._facets.facets)

    def _wanted(self) -> TypedSearch:
        if self._watch:
            scope = Scope(paths=tuple(row.path for row in self._watch.new))
            return TypedSearch(self._watch.query, "", scope, self._sort, typing=False)
        filters = self._filters
        return TypedSearch(
            self._box.text(),
            filters.prefix,
            filters.scope,
            self._sort,
            with_notes=filters.admits_notes,
        )

    def _search(
        self, request: TypedSearch, limit: int, unfolded: set[str]
    ) -> tuple["Results", dict[str, list["Hit"]]]:
        """The hits, and the other passages of those that are unfolded."""
        search = self.runtime.search
        is_contents = request.query.strip() == MANUAL.query.strip()
        results = manual_contents(search) if is_contents else request.find(search, limit)
        return results, {path: request.other_passages(search, path) for path in unfolded}

    async def _count_all(self, request: TypedSearch) -> None:
        await asyncio.sleep(COUNT_AFTER_SECONDS)
        if request != self._wanted() or not self._list.hits or self._watch:
            return
        counts = await self.shell.call(request.counts, self.runtime.search)
        if request == self._searched:
            self._show_counts(counts, request)

    def _show_counts(self, counts: "Counts", request: TypedSearch) -> None:
        from strongroom_core.search import parse

        if counts.is_whole and counts.total == len(self._list.hits):
            self._count.setText(counted(counts.total, "document"))
        elif len(self._list.hits) == self._limit:
            total = f"{'' if counts.is_whole else 'at least '}{counted(counts.total, 'document')}"
            self._count.setText(f"{self._count_prefix()} {self._limit:,} of {total}")
        facets = facet_choices(counts, self._filters)
        # Two filters by type widen a search.
        if any(getattr(node, "field", "") == "type" for node in parse(request.typed).filters):
            facets.pop("Type", None)
        self._set_facets(facets)

    def _set_facets(self, facets: dict[str, list[Choice]]) -> None:
        has_room = self.height() >= ROOM_FOR_FACETS
        self._facets.set_facets(facets, self.width())
        self._facets.setVisible(bool(facets) and has_room)
        self._facet_button.setVisible(bool(facets) and not has_room)

    def _facet_menu(self) -> list[Choice | None]:
        return [each for choices in self._facets.facets.values() for each in (*choices[:6], None)]

    def _count_prefix(self) -> str:
        return "Best" if self._sort == "relevance" else "First"

    def _sort_choices(self) -> list[Choice]:
        return [Choice(SORTS[by], partial(self._sort_by, by), by == self._sort) for by in SORTS]

    def _sort_by(self, sort: "Sort") -> None:
        self._sort, self._limit = sort, HITS_AT_ONCE
        self._sort_button.setText(SORTS[sort])
        self.reload()

    def _toggle_fold(self, path: str) -> None:
        self._unfolded ^= {path}
        self.reload()

    def _start_watching(self) -> None:
        self.shell.run(actions.watch(self.shell, self._wanted()))

    def _open_watch(self, watch: "Watch") -> None:
        self._filters.reset()
        self._box.setText(watch.query)
        self._box.setFocus()
        if watch.new:
            self._watch = watch
            self._watch_notice.say(
                "Only what is new.", action=("Mark all as seen", self._mark_all_seen)
            )

    def _mark_seen(self, path: str | None = None) -> None:
        if watch := self._watch:
            rows = [row for row in watch.new if path in (None, row.path)]
            self.shell.run(self.shell.call(self.runtime.watches.mark_seen, watch.query, rows))

    def _mark_all_seen(self) -> None:
        self._mark_seen()
        self._search_from_top()

    def _search_from_top(self) -> None:
        self._limit, self._watch = HITS_AT_ONCE, None
        self._watch_notice.clear()
        self._unfolded.clear()
        self.reload()

    def _is_blank(self) -> bool:
        return not (self._box.text().strip() or self._filters.active)

    def _show_start(self) -> None:
        self._body.setCurrentIndex(0)
        self._suggestion_button.hide()
        self._foot.hide()
        self._list.set_hits([], {})
        self._welcome.show_hit(None)
        self._searched = None
        self._read(None)

    def _show(
        self, results: "Results", others: dict[str, list["Hit"]], limit: int, *, is_new: bool
    ) -> None:
        hits = results.hits
        self._suggestion = results.suggestion.removeprefix(self._filters.prefix)
        self._suggestion_button.set_text(f"Did you mean “{self._suggestion}”?")
        self._suggestion_button.setVisible(bool(self._suggestion))
        gaps = " ".join(results.gaps)
        self._show_gaps(gaps)
        self._nothing.set(*NOTHING_IN_PART if gaps else NOTHING)
        note = re.sub(r"Nothing matches[^.]*\.", "", results.note.removeprefix(gaps)).strip()
        self._note.setText(without_commands(note))
        self._set_up_button.setVisible("embedder install" in note)
        self._foot.setVisible(bool(note))
        self._clear_button.setVisible(self._filters.active)
        self._body.setCurrentWidget(self._found if hits else self._nothing)
        found = counted(len(hits), "document")
        if is_new or len(hits) != len(self._list.hits):
            self._count.setText(f"{self._count_prefix()} {found}" if len(hits) == limit else found)
        if is_new:
            self._list.set_hits([], {})
            self._set_facets({})
        self._list.set_hits(hits, others)
        if not hits:
            self._welcome.show_hit(None)
            self._read(None)
        elif self._list.current() is None:
            self._list.select(hits[0].passage.path)
        else:
            self._follow()

    def _show_gaps(self, text: str) -> None:
        self._gaps.say(without_commands(text), "warning", ("Try again", self.reload))

    def _fetch_more_at_end(self, scrolled: int) -> None:
        bar = self._list.verticalScrollBar()
        if scrolled and scrolled > bar.maximum() - 120 and len(self._list.hits) == self._limit:
            self._limit += max(HITS_AT_ONCE, self._limit // 2)
            self.reload()

    def _follow(self) -> None:
        self._follow_timer.start()

    def _read_current(self) -> None:
        from strongroom_core.search import parse

        hit = self._list.current()
        self._welcome.show_hit(hit, self._filters.published)
        if hit and hit.kind == "highlight":
            self.shell.run(self._read_highlight(hit), owner=self, key="highlight")
        elif hit and hit.kind != "document":
            self._reading = None
            if self.isVisible():
                self.shell.close_reader()
        elif hit:
            self._mark_seen(hit.passage.path)
            typed = self._box.text()
            # With filters alone, no passage is better than another.
            passage = hit.passage if parse(typed).wanted else None
            self._read(ReaderRequest(hit.passage.path, passage, typed, takes_focus=False))

    async def _read_highlight(self, hit: "Hit") -> None:
        highlights = self.runtime.workspace.highlights
        number = int(hit.passage.path.partition(":")[2])
        with suppress(NotFoundError):
            [found] = await self.shell.call(lambda: highlights.placed([highlights.get(number)]))
            if self._list.current() is hit and found.caveat:
                self._read(None)
                self._welcome.show_lost(found)
            elif self._list.current() is hit:
                self._read(ReaderRequest(found.passage.path, found.passage, takes_focus=False))

    def _read(self, reading: ReaderRequest | None) -> None:
        if reading != self._reading and self.isVisible():
            self._reading = reading
            self.shell.reader_wanted.emit(reading)

    def _enter_reader(self) -> None:
        self._read_current()
        self._remember()
        if self._reading:
            self.shell.reader_focus_wanted.emit()
        elif (hit := self._list.current()) and hit.kind == "note":
            self._welcome.open_note()

    def _remember(self) -> None:
        """Keeps a search that the user has acted on, and none of its half-typed forms."""
        self.shell.window_state.add_recent("searches", self._box.text().strip())
        hit = self._list.current()
        if hit and hit.kind == "document" and hit.source not in ("help", *self._filters.published):
            self.shell.window_state.add_recent("documents", hit.passage.path)

    def _hit_choices(self, hit: "Hit") -> list[Choice | None]:
        path, shell = hit.passage.path, self.shell
        words = self._list.fold_label(hit)
        fold = [Choice(words, partial(self._toggle_fold, path))] if words else []
        copy_path = Choice("Copy path", lambda: QGuiApplication.clipboard().setText(path))
        if hit.source == "help" or hit.kind != "document":
            return [copy_path] if hit.problem else [*fold]
        chosen = [each for each in self._list.selected() if each.kind == "document"]
        paths = list(dict.fromkeys(p for each in chosen for p in (each.passage.path, *each.copies)))
        asked = tuple(dict.fromkeys(each.passage.path for each in chosen)) or (path,)
        about = f"these {len(asked):,} documents" if len(asked) > 1 else "this document"
        reading = ReaderRequest(path, hit.passage, takes_focus=False) if len(asked) == 1 else None
        copies = [
            Choice(
                f"Copy at {copy}",
                partial(self._read, ReaderRequest(copy, replace(hit.passage, path=copy))),
            )
            for copy in hit.copies[:MOST_COPIES_LISTED]
        ]
        return [
            *fold,
            Choice(
                f"Ask about {about}", partial(shell.go, AskTarget(documents=asked, reading=reading))
            ),
            copy_path,
            Choice(
                f"Tag {counted(len(paths), 'document')}…",
                lambda: shell.run(tag_by_hand(shell, self, paths)),
            ),
            None,
            *copies,
        ]

    def _search_choices(self) -> list[Choice | None]:
        hit, typed = self._list.current(), self._box.text().strip()
        shell, request = self.shell, self._wanted()
        return [
            Choice(
                "Ask this as a question",
                partial(self.shell.go, AskTarget(question=typed)),
                enabled=bool(typed),
            ),
            Choice("Watch this search", self._start_watching, enabled=self._watch is None),
            Choice("Export the results…", lambda: shell.run(actions.export(shell, self, request))),
            Choice(
                "Tag every document with all these words…",
                lambda: shell.run(actions.tag_all(shell, self, request)),
            ),
            None,
            *(self._hit_choices(hit) if hit else []),
        ]
