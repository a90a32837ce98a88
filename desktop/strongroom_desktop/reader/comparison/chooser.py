"""Asks which document to compare with the one in the reader."""

import re
from difflib import SequenceMatcher
from heapq import nlargest
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from strongroom_core.agent.comparison import ComparedDocument
from strongroom_core.library import file_name
from strongroom_desktop.shared.navigation import CompareTarget
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.dialogs import Dialog, show
from strongroom_desktop.widgets.fields import SearchField
from strongroom_desktop.widgets.labels import Label
from strongroom_desktop.widgets.lists import ListItem, ListView
from strongroom_desktop.widgets.words import day

if TYPE_CHECKING:
    from strongroom_core.search import DocumentRow

OFFERED = 50
_DIGITS = re.compile(r"\d+")


async def compare_with(shell: Shell, parent: QWidget, path: str) -> None:
    rows = await shell.call(lambda: shell.runtime.search.documents(""))
    own = next((row for row in rows if path in (row.path, *row.copies)), None)
    others = [row for row in rows if row is not own]
    field, nothing = SearchField("Find a document by name"), Label("", "muted", wrap=True)
    choices: ListView[DocumentRow] = ListView(
        "Documents", lambda row: ListItem(file_name(row.path), row.path, day(row.modified))
    )
    choices.setMinimumHeight(220)
    title = f"Compare {file_name(path)} with"
    dialog = Dialog(parent, title, field, nothing, (choices, 1), accept="Compare", width=560)
    dialog.accept_button.setEnabled(False)

    async def offer(typed: str) -> None:
        found = await shell.call(_likeliest, others, path, typed)
        choices.set_rows(found)
        choices.select(found[0] if found else None)
        nothing.say("" if found else "No other document has such a name. Add it in Library.")
        dialog.accept_button.setEnabled(bool(found))

    field.textChanged.connect(lambda typed: shell.run(offer(typed), owner=dialog, key="offer"))
    choices.opened.connect(dialog.accept)
    shell.run(offer(""), owner=dialog, key="offer")
    if await show(dialog) and (other := choices.current()):
        is_older = own is None or _is_older(own, other)
        paths = (path, other.path) if is_older else (other.path, path)
        shell.compare(CompareTarget(ComparedDocument(paths[0]), ComparedDocument(paths[1])))


def _likeliest(rows: list["DocumentRow"], path: str, typed: str) -> list["DocumentRow"]:
    """Those with every typed word, with the names most like the open document's first."""
    words, name = typed.casefold().split(), file_name(path).casefold()
    parts = set(re.findall(r"[^\W_]+", name))

    def shared_parts(row: "DocumentRow") -> int:
        return len(parts.intersection(re.findall(r"[^\W_]+", file_name(row.path).casefold())))

    def likeness(row: "DocumentRow") -> float:
        return SequenceMatcher(None, name, file_name(row.path).casefold()).ratio()

    fitting = (row for row in rows if all(w in f"{row.path} {row.title}".casefold() for w in words))
    return sorted(nlargest(OFFERED, fitting, shared_parts), key=likeness, reverse=True)


def _is_older(first: "DocumentRow", second: "DocumentRow") -> bool:
    """By the numbers in names that differ only in those, or else by the files' dates."""
    names = [file_name(row.path).rpartition(".")[0].casefold() for row in (first, second)]
    if names[0] != names[1] and _DIGITS.sub("0", names[0]) == _DIGITS.sub("0", names[1]):
        numbers = [[int(each) for each in _DIGITS.findall(name)] for name in names]
        return numbers[0] < numbers[1]
    return first.modified <= second.modified
