"""What can be done with a search as a whole: watch it, export it, or tag what it finds."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from strongroom_core.base import Scope, counted
from strongroom_desktop.shared.export import TABLE_FORMATS
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.shared.tagging import paths_of, tag_by_hand
from strongroom_desktop.widgets.dialogs import choose_save

if TYPE_CHECKING:
    from strongroom_core.search import Counts, Hit, Results, Search, Sort

MOST_UNFOLDED = 50


@dataclass(frozen=True)
class TypedSearch:
    """A query with its options. `prefix` and `scope` come from the filters under the box."""

    typed: str
    prefix: str = ""
    scope: Scope = field(default_factory=Scope)
    sort: "Sort" = "relevance"
    typing: bool = True
    with_notes: bool = False

    @property
    def query(self) -> str:
        # The filters go first, so the last typed word can be unfinished.
        return self.prefix + self.typed

    @property
    def whole_query(self) -> str:
        """The query with the chosen source and tag written into it."""
        from strongroom_core.work import tag_filter

        sources = (f'in:"{source}"' for source in self.scope.sources)
        return " ".join([*sources, *map(tag_filter, self.scope.tags), *self.query.split()])

    def find(self, search: "Search", limit: int) -> "Results":
        return search.find(
            self.query,
            limit=limit,
            scope=self.scope,
            typing=self.typing,
            sort=self.sort,
            with_notes=self.with_notes,
        )

    def counts(self, search: "Search") -> "Counts":
        return search.counts(
            self.query, scope=self.scope, typing=self.typing, with_notes=self.with_notes
        )

    def other_passages(self, search: "Search", path: str) -> list["Hit"]:
        """The best other passages of the hit at this path, in their document's order."""
        hit = search.unfolded(
            self.query, path, passages=MOST_UNFOLDED + 1, scope=self.scope, typing=self.typing
        )
        return sorted(hit.others if hit else (), key=lambda other: other.passage.start)


async def watch(shell: Shell, request: TypedSearch) -> None:
    await shell.call(lambda: shell.runtime.watches.add(request.whole_query))
    shell.toast("Watching. New documents with all these words will be counted beside Search.")


async def export(shell: Shell, parent: QWidget, request: TypedSearch) -> None:
    if not (file := await choose_save(parent, "Export", "Search results", TABLE_FORMATS)):
        return

    def write() -> str:
        from strongroom_core.work import MAX_EXPORTED_HITS

        results = request.find(shell.runtime.search, MAX_EXPORTED_HITS + 1)
        hits, exported = results.hits, counted(len(results.hits), "result")
        cut = ""
        if len(hits) > MAX_EXPORTED_HITS:
            exported = f"only the first {MAX_EXPORTED_HITS:,} results"
            cut = f"These are {exported}."
        gap = " Part of the library was not searched, so some may be missing." * bool(results.gaps)
        shell.runtime.workspace.export_hits(
            hits[:MAX_EXPORTED_HITS], file, force=True, caveat=(cut + gap).strip()
        )
        return f"Exported {exported} to {file.name}.{gap}"

    shell.toast(await shell.call(write))


async def tag_all(shell: Shell, parent: QWidget, request: TypedSearch) -> None:
    rows = await shell.call(shell.runtime.search.documents, request.query, request.scope)
    if paths := paths_of(rows):
        await tag_by_hand(shell, parent, paths)
    else:
        shell.toast("None of your documents has all these words.")
