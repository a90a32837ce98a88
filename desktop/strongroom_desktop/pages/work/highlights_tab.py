"""Every highlight, by document and by tag."""

from collections import Counter
from typing import TYPE_CHECKING

from strongroom_core.library import file_name
from strongroom_core.work import name_key
from strongroom_desktop.pages.work.tab_frame import TabFrame, TabRow
from strongroom_desktop.shared.highlighting import highlight_choices, highlight_item
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.buttons import Button, Choices, IconButton
from strongroom_desktop.widgets.fields import SearchField
from strongroom_desktop.widgets.lists import ListItem, ListView
from strongroom_desktop.widgets.panels import EmptyState

if TYPE_CHECKING:
    from strongroom_core.work import Highlight

ALL, TAG, DOCUMENT = "all", "tag:", "document:"
# Finding a highlight's words again unpacks its document.
MOST_LISTED = 300


class HighlightsTab(TabFrame):
    topics = ("highlights", "tags", "library")

    def __init__(self, shell: Shell) -> None:
        empty = EmptyState(
            "highlight",
            "No highlights yet",
            "Select words in any document, and choose Highlight. The file is never changed.",
            Button("Search", lambda: shell.go("search"), "primary"),
        )
        super().__init__(shell, "Highlights by document and tag", empty)
        self._filter = SearchField("Search highlights")
        self._filter.textChanged.connect(lambda: self.reload())
        self._found = ListView["Highlight"](
            "Highlights",
            lambda each: highlight_item(each, names_document=True),
            lambda each: each.id,
            lambda each: highlight_choices(shell, self, each),
        )
        self._found.clicked.connect(self._open)
        self._found.opened.connect(self._open)
        more = IconButton("more", "Highlight actions", menu=self._choices)
        self.set_detail([more], self._filter, (self._found, 1))

    def listing(self) -> list[TabRow]:
        highlights = self.runtime.workspace.highlights.all()
        tags = Counter(tag for each in self._tags_of(highlights) for tag in each)
        paths = Counter(each.passage.path for each in highlights)
        rows = [(ALL, "All highlights", len(highlights), "highlight")] if highlights else []
        rows += [(TAG + tag, tag, tags[tag], "tag") for tag in sorted(tags, key=name_key)]
        rows += [(DOCUMENT + p, file_name(p), count, "document") for p, count in paths.items()]
        return [TabRow(name, ListItem(title, "", f"{n:,}", icon)) for name, title, n, icon in rows]

    async def present(self, name: str) -> None:
        found, total = await self.shell.call(self._matching, name, self._filter.text())
        title = file_name(name) if name.startswith(DOCUMENT) else name.removeprefix(TAG)
        title = "All highlights" if name == ALL else title
        self.heading.setText(
            f"{title}: the first {len(found)} of {total:,}" if total > len(found) else title
        )
        self._found.set_rows(found)

    def _tags_of(self, highlights: "list[Highlight]") -> list[set[str]]:
        """Each one's own tags, and its document's."""
        paths = {each.passage.path for each in highlights}
        shared = {path: self.runtime.workspace.tags.of(path) for path in paths}
        spellings = {name_key(tag): tag for tags in shared.values() for tag in tags}
        return [
            {spellings.get(name_key(tag), tag) for tag in (*each.tags, *shared[each.passage.path])}
            for each in highlights
        ]

    def _matching(self, name: str, typed: str) -> "tuple[list[Highlight], int]":
        highlights, found = self.runtime.workspace.highlights, []
        everything = highlights.all()
        for each, tags in zip(everything, self._tags_of(everything), strict=True):
            path = each.passage.path
            words = " ".join([each.passage.text, each.comment, file_name(path), *tags]).casefold()
            is_listed = name in (ALL, DOCUMENT + path, *(TAG + tag for tag in tags))
            if is_listed and all(word in words for word in typed.casefold().split()):
                found.append(each)
        return highlights.placed(found[:MOST_LISTED]), len(found)

    def _open(self) -> None:
        if highlight := self._found.current():
            self.shell.open_highlight(highlight)

    def _choices(self) -> Choices:
        highlight = self._found.current() or next(iter(self._found.rows), None)
        if highlight is None:
            return []
        self._found.select(highlight.id, announce=False)
        return highlight_choices(self.shell, self, highlight)
