"""Saves a note, new or changed, with its verdicts and the passages that it cites."""

from dataclasses import asdict
from typing import Any, Self

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.documents.claims import Claim, tally, with_verdicts
from strongroom_core.base.documents.ids import DocumentIds
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import StrongroomError
from strongroom_core.work.proposals.action import Action, Preview, Stores, line_diff
from strongroom_core.work.workspace.notes import Note, source_line
from strongroom_core.work.workspace.verdicts import claims_from_json, doubts, shifted, used_sources

# The user is waiting for the proposal. The rest can be checked once the note is saved.
MAX_CHECKED_CLAIMS = 100


class SaveNote(Action):
    """Saves a note. With `append`, `text` is only the addition, so a user's own is not redacted.

    Until it is checked, `citations` may hold any passage in which evidence can be looked for.
    """

    kind = "save-note"
    tool = "save_note"

    name: str
    text: str
    citations: dict[int, Passage]
    append: bool = False
    claims: tuple[Claim, ...] | None = None

    @property
    def note(self) -> Note:
        """The proposed text, without what it is added to."""
        return Note(self.name, self.text, self.citations, self.claims)

    @property
    def subject(self) -> str:
        return f"note:{self.name}"

    def checked(self, stores: Stores, stop: CancelToken) -> Self:
        claims = stores.workspace.notes.checked(self.note, stop, MAX_CHECKED_CLAIMS).claims
        citations = used_sources(self.text, claims, self.citations)
        return self.model_copy(update={"claims": claims, "citations": citations})

    def anchored(self, documents: DocumentIds) -> Self:
        citations = {number: documents.anchor(cited) for number, cited in self.citations.items()}
        return self.model_copy(update={"citations": citations})

    def preview(self, stores: Stores) -> Preview:
        old = stores.workspace.notes.find(self.name)
        new = self._result(old)
        checks = [] if self.note.report.is_unsourced else _checks(self.note)
        if old is None:
            text = new.text if new.report.is_unsourced else "\n".join([*checks, _marked(new)])
            return Preview(f"Save the note “{self.name}”", text)
        if (new.text, new.citations) == (old.text, old.citations):
            raise StrongroomError(f"The note “{old.name}” is already saved with this text.")
        is_plain = old.report.is_unsourced and new.report.is_unsourced
        diff = line_diff(old.text, new.text) if is_plain else line_diff(_marked(old), _marked(new))
        changes = "\n".join([*(f"  {line}" for line in checks), diff])
        return Preview(f"Change the note “{old.name}”", changes, is_diff=True)

    def target(self, stores: Stores) -> Any:
        note = stores.workspace.notes.find(self.name)
        # Not the paths: a cited document that moves has not changed the note.
        return note and [note.text, [[n, cited.text] for n, cited in note.citations.items()]]

    def apply(self, stores: Stores) -> Any:
        old = stores.workspace.notes.find(self.name)
        new = self._result(old)
        stores.workspace.notes.save(new.name, new.text, new.citations, new.claims)
        return old and asdict(old)

    def undo(self, stores: Stores, before: Any) -> None:
        if before is None:
            stores.workspace.notes.delete(self.name)
            return
        citations = {int(n): Passage(**cited) for n, cited in before["citations"].items()}
        stored = before.get("stored_claims")
        claims = None if stored is None else claims_from_json(stored)
        stores.workspace.notes.save(self.name, before["text"], citations, claims)

    def _result(self, old: Note | None) -> Note:
        if old is None or not self.append:
            return Note(old.name if old else self.name, self.text, self.citations, self.claims)
        # A repeated call must not add the same text twice.
        if f"\n\n{old.text}".endswith(f"\n\n{self.text}"):
            return old
        earlier = f"{old.text.rstrip()}\n\n"
        claims = old.claims + shifted(self.note.claims, len(earlier))
        return Note(old.name, earlier + self.text, old.citations | self.citations, claims)


def _checks(note: Note) -> list[str]:
    """The lines that open a preview, so that a doubt is seen without scrolling."""
    if not note.claims:
        return []
    return [f"Claims: {tally(note.claims)}.", *doubts(note.text, note.claims), ""]


def _marked(note: Note) -> str:
    text = with_verdicts(note.text, note.claims)
    lines = [source_line(*each) for each in sorted(note.citations.items())]
    return "\n".join([text, "", "Sources", *lines]) if lines else text
