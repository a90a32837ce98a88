"""Markdown notes, each with the passages that it cites and the verdicts on its claims."""

from __future__ import annotations

import builtins
import hashlib
import json
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import count, takewhile
from typing import TYPE_CHECKING

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.documents.claims import Claim
from strongroom_core.base.documents.ids import DocumentIds
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.base.events import Events
from strongroom_core.base.storage.database import Database
from strongroom_core.base.text.citation_markers import cited_numbers
from strongroom_core.base.text.markdown_sentences import Sentence, claims_in
from strongroom_core.work.workspace.exports.report import Report, closed, escape
from strongroom_core.work.workspace.names import clean_name, name_key
from strongroom_core.work.workspace.store import Store
from strongroom_core.work.workspace.verdicts import (
    awaits_check,
    carried_over,
    claims_from_json,
    used_sources,
)

if TYPE_CHECKING:
    from strongroom_core.records.conversations.turns import Turn
    from strongroom_core.records.redaction.redactor import Redactor
    from strongroom_core.verification.verifier import Verifier

MAX_CHARS = 5_000_000
UNFINISHED = "*This answer was not finished.*"


@dataclass(frozen=True)
class Note:
    """A note. `stored_claims` is None where nothing has been checked, as in one from 0.1.0."""

    name: str
    text: str
    citations: dict[int, Passage]
    stored_claims: tuple[Claim, ...] | None = None

    @cached_property
    def claims(self) -> tuple[Claim, ...]:
        if self.stored_claims is not None:
            return self.stored_claims
        return tuple(Claim(each.start, each.end) for each in claims_in(self.text, self.citations))

    @property
    def can_be_checked(self) -> bool:
        """Whether a claim awaits a check, and there is a source to check it against."""
        return bool(self.citations) and any(map(awaits_check, self.claims))

    @property
    def report(self) -> Report:
        return Report(self.name, self.text, self.citations, claims=self.claims)


@dataclass(frozen=True)
class NoteListing:
    name: str
    updated: float


def source_line(number: int, passage: Passage) -> str:
    """Names a note's source in plain text."""
    return f"[{number}] {passage.label}" + ("" if passage.is_calculation else f" ({passage.path})")


def citation_number(known: Mapping[int, Passage], passage: Passage, text: str) -> int:
    """The number by which a note cites a passage. A new one is no number that its text has."""
    taken = {*known, *cited_numbers(text)}
    own = (number for number, each in known.items() if each == passage)
    return next(own, 0) or next(n for n in count(max(known, default=0) + 1) if n not in taken)


def quoted(passage: Passage, number: int) -> str:
    """Markdown that quotes a passage and cites it. Rows of a table stay a table."""
    lines = passage.text_with_header.split("\n")
    above = list(takewhile(lambda line: "\t" not in line, lines))
    rows = [line.split("\t") for line in lines[len(above) :]]
    if len(rows) < 2 or len(rows[-1]) < 2 or len(above) > passage.table_header.count("\n"):
        return f"> “{escape(passage.text)}” [{number}]"
    width = max(map(len, rows))
    cells = [[*map(escape, row), *[""] * (width - len(row))] for row in rows]
    body = ([f"{row[0]} [{number}]", *row[1:]] for row in cells[1:])
    table = "\n".join(f"| {' | '.join(row)} |" for row in (cells[0], ["---"] * width, *body))
    return "\n\n".join([*map(escape, above), table])


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class Notes(Store):
    topic = "notes"

    def __init__(
        self,
        db: Database,
        documents: DocumentIds,
        events: Events,
        erase: Callable[[], object],
        redactor: Callable[[], Redactor],
        verifier: Callable[[], Verifier],
    ) -> None:
        super().__init__(db, documents, events, erase)
        self._redactor = redactor
        self._verifier = verifier

    def list(self) -> builtins.list[NoteListing]:
        """Returns the notes, the latest change first."""
        rows = self._db.rows("SELECT name, updated FROM notes ORDER BY updated DESC")
        return [NoteListing(*row) for row in rows]

    def find(self, name: str) -> Note | None:
        key = (name_key(name),)
        with self._db.read():
            rows = self._db.rows("SELECT name, text FROM notes WHERE key = ?", key)
            cited = self._db.rows(
                "SELECT number, passage FROM note_citations WHERE note = ? ORDER BY 1", key
            )
            stored = self._db.value("SELECT claims FROM note_claims WHERE note = ?", key)
        claims = claims_from_json(json.loads(stored)) if stored else None
        citations = {n: self._documents.follow(Passage(**json.loads(raw))) for n, raw in cited}
        return Note(rows[0][0], rows[0][1], citations, claims) if rows else None

    def get(self, name: str) -> Note:
        note = self.find(name)
        if note is None:
            raise NotFoundError(f"There is no note “{name}”.")
        return note

    def save(
        self,
        name: str,
        text: str,
        citations: Mapping[int, Passage] | None = None,
        claims: Sequence[Claim] | None = None,
    ) -> None:
        """Makes the note or replaces it. Without `claims`, all that it says is not checked.

        Of `citations`, it keeps those that the text cites or that hold a claim's evidence.
        """
        name, key = clean_name(name, "note"), name_key(name)
        _require_size(text)
        kept = used_sources(text, claims or (), citations or {})
        with self._changing() as connection:
            connection.execute(
                "INSERT INTO notes(key, name, updated, text) VALUES (?, ?, ?, ?) "
                "ON CONFLICT DO UPDATE SET updated = excluded.updated, text = excluded.text",
                (key, name, time.time(), text),
            )
            connection.execute("DELETE FROM note_citations WHERE note = ?", (key,))
            connection.executemany(
                "INSERT INTO note_citations(note, number, passage) VALUES (?, ?, ?)",
                [
                    (key, n, json.dumps(asdict(self._documents.anchor(each))))
                    for n, each in kept.items()
                ],
            )
            connection.execute("DELETE FROM note_claims WHERE note = ?", (key,))
            if claims is not None:
                self._store_claims(name, claims)

    def save_answer(self, turn: Turn, name: str) -> str:
        """Saves an answer as a new note, with its verdicts and no secrets. Returns the name."""
        from strongroom_core.work.workspace.answers import redacted_answer

        text, sources, claims = redacted_answer(turn, self._redactor())
        if not text.strip():
            raise StrongroomError("There is no answer to save.")
        if turn.ending.stop in ("limit", "cut_short", "cancelled", "failed"):
            text = f"{closed(text)}\n\n{UNFINISHED}"
        name = clean_name(self._redactor().text(name), "note")
        with self._db.write():
            self._require_free(name)
            self.save(name, text, sources, claims)
        return name

    def check(self, name: str, stop: CancelToken | None = None) -> Note:
        """Runs the local checks on the claims that await one, and returns the note. It blocks.

        What is done by `stop` is kept. If the note was changed meanwhile, nothing is.
        """
        note = self.get(name)
        checked = self.checked(note, stop or CancelToken())
        if checked.claims == note.claims:
            return note
        with self._changing():
            if self.find(name) == note:
                self._store_claims(name, checked.claims)
            return self.get(name)

    def checked(self, note: Note, stop: CancelToken, limit: int | None = None) -> Note:
        """Returns a note with verdicts on up to `limit` claims that awaited one. Saves nothing."""
        if not note.can_be_checked:
            return note
        claims = {(claim.start, claim.end): claim for claim in note.claims}
        waiting = {span for span, claim in claims.items() if awaits_check(claim)}
        found = [s for s in claims_in(note.text, note.citations) if (s.start, s.end) in waiting]
        for each in found[:limit]:
            if stop.is_cancelled:
                break
            claim = self._verifier().check_sentence(each, _sources_for(each, note))
            # A reason may name a column, read from the document and not from the stored passage.
            claims[each.start, each.end] = claim.redacted(self._redactor().text)
        return replace(note, stored_claims=tuple(claims.values()))

    def cite(self, name: str, passage: Passage, comment: str = "") -> None:
        """Adds a quotation with its citation to the end of a note, which is made if need be."""
        with self._db.write():
            note = self.find(name) or Note(name, "", {})
            number = citation_number(note.citations, passage, note.text)
            earlier = f"{closed(note.text.rstrip())}\n\n" if note.text.strip() else ""
            added = "\n\n".join(filter(None, [quoted(passage, number), escape(comment)]))
            cited = note.citations | {number: passage}
            self.edit(note.name, text_digest(note.text), note.name, earlier + added, cited)

    def free_name(self, wanted: str) -> str:
        """The name, with a number after it if a note has it already."""
        names = (f"{wanted} {number}" if number > 1 else wanted for number in count(1))
        return next(name for name in names if not self.find(name))

    def edit(
        self,
        old_name: str,
        old_digest: str,
        name: str,
        text: str,
        citations: Mapping[int, Passage] | None = None,
    ) -> None:
        """Saves what a user typed over the note that they opened. A new one has no `old_name`.

        Claims that the edit did not touch keep their verdicts. `citations` are any new ones.
        """
        _require_size(text)
        # Splitting a long note takes a while, so it is done before the database is locked.
        opened, claims = self.find(old_name), None
        earlier = opened.citations if opened else {}
        cited = {**earlier, **(citations or {})}
        # A number that has come to mean other words takes every verdict with it.
        is_same = all(cited[number].text == each.text for number, each in earlier.items())
        if opened and opened.stored_claims is not None and is_same:
            claims = carried_over(opened.text, opened.claims, text, cited)
        with self._db.write():
            current = self.find(old_name)
            if current is not None and text_digest(current.text) == old_digest:
                self.rename(old_name, name)
            elif current is not None and name_key(name) == name_key(old_name):
                raise StrongroomError(
                    f"“{current.name}” was changed while you were editing it. "
                    "Give your version another title to keep both."
                )
            else:
                self._require_free(name)
            self.save(name, text, cited, claims)

    def rename(self, name: str, new_name: str) -> None:
        with self._changing() as connection:
            self.get(name)
            if name_key(new_name) != name_key(name):
                self._require_free(new_name)
            connection.execute(
                "UPDATE notes SET key = ?, name = ? WHERE key = ?",
                (name_key(new_name), clean_name(new_name, "note"), name_key(name)),
            )

    def delete(self, name: str) -> None:
        with self._changing() as connection:
            self.get(name)
            connection.execute("DELETE FROM notes WHERE key = ?", (name_key(name),))
            self._db.after_commit(self._erase)

    def _store_claims(self, name: str, claims: Iterable[Claim]) -> None:
        self._db.rows(
            "REPLACE INTO note_claims(note, claims) VALUES (?, ?)",
            (name_key(name), json.dumps([asdict(claim) for claim in claims])),
        )

    def _require_free(self, name: str) -> None:
        if self.find(name):
            raise StrongroomError(f"There is already a note “{name}”. Choose another name.")


def _sources_for(sentence: Sentence, note: Note) -> dict[int, Passage]:
    """Returns where a claim's evidence may be.

    An item of an inner list, as in a digest, is about the document that it cites. The same words
    in another document would be about something else.
    """
    line_start = note.text.rfind("\n", 0, sentence.start) + 1
    paths = {note.citations[n].path for n in sentence.cites if n in note.citations}
    if not paths or not note.text.startswith(("  ", "\t"), line_start):
        return note.citations
    return {number: cited for number, cited in note.citations.items() if cited.path in paths}


def _require_size(text: str) -> None:
    if len(text) > MAX_CHARS:
        raise StrongroomError(f"A note can have at most {MAX_CHARS:,} characters.")
