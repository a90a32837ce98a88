"""Saves a note, new or changed, with the passages that it cites."""

from dataclasses import asdict
from typing import Any

from strongroom_core.errors import StrongroomError
from strongroom_core.passage import Passage
from strongroom_core.proposals.action import Action, Preview, line_diff
from strongroom_core.proposals.parts import Parts


class SaveNote(Action):
    tool = "save_note"

    name: str
    text: str
    citations: dict[int, Passage]

    @property
    def subject(self) -> str:
        return f"note:{self.name}"

    def preview(self, parts: Parts) -> Preview:
        old = parts.workspace.notes.find(self.name)
        if old is None:
            return Preview(f"Save the note “{self.name}”", self.text + _sources(self.citations))
        if (old.text, old.citations) == (self.text, self.citations):
            raise StrongroomError(f"The note “{old.name}” is already saved with this text.")
        changes = line_diff(
            old.text + _sources(old.citations), self.text + _sources(self.citations)
        )
        return Preview(f"Change the note “{old.name}”", changes, is_diff=True)

    def target(self, parts: Parts) -> Any:
        note = parts.workspace.notes.find(self.name)
        # Not the paths: a cited document that moves has not changed the note.
        return note and [note.text, [[n, cited.text] for n, cited in note.citations.items()]]

    def apply(self, parts: Parts) -> Any:
        old = parts.workspace.notes.find(self.name)
        parts.workspace.notes.save(self.name, self.text, self.citations)
        return old and asdict(old)

    def undo(self, parts: Parts, before: Any) -> None:
        if before is None:
            parts.workspace.notes.delete(self.name)
            return
        citations = {int(n): Passage(**cited) for n, cited in before["citations"].items()}
        parts.workspace.notes.save(self.name, before["text"], citations)


def _sources(citations: dict[int, Passage]) -> str:
    lines = [f"[{n}] {cited.label} ({cited.path})" for n, cited in sorted(citations.items())]
    return "\n".join(["\n\nSources", *lines]) if lines else ""
