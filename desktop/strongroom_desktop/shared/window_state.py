"""What the window remembers between starts: its size, splitters, drafts, page and recent work."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from strongroom_core.base import StrongroomError, replacing

_MOST_RECENT, _MOST_PLACES = 20, 200
# A longer query is a pasted text or list.
_RECENT_CHARS = 1000


class WindowState:
    def __init__(self, home: Path) -> None:
        self._file = home / "window.json"
        try:
            stored = dict(json.loads(self._file.read_text(encoding="utf-8")))
            self._layout, self._drafts = dict(stored["layout"]), dict(stored["drafts"])
            self._recent = [(str(a), str(b), float(c)) for a, b, c in stored.get("recent", [])]
        except (OSError, ValueError, TypeError, KeyError):
            self._layout, self._drafts, self._recent = {}, {}, []
        self._changed = False

    def get(self, name: str, default: Any = None) -> Any:
        return self._layout.get(name, default)

    def set(self, name: str, value: object) -> None:
        """Remembers a JSON value. It is not redacted, so it must hold none of the user's words."""
        self._changed |= self._layout.get(name) != value
        self._layout[name] = value

    def draft(self, name: str) -> str:
        return str(self._drafts.get(name, ""))

    def set_draft(self, name: str, text: str) -> None:
        self._changed |= self.draft(name) != text
        if text:
            self._drafts[name] = text
        else:
            self._drafts.pop(name, None)

    def recent(self, kind: str) -> list[str]:
        """The latest "searches" or "documents", the last one first."""
        return [text for its_kind, text, _ in self._recent if its_kind == kind]

    def add_recent(self, kind: str, text: str) -> None:
        if 0 < len(text) <= _RECENT_CHARS:
            dropped = {(kind, each) for each in (text, *self.recent(kind)[_MOST_RECENT:])}
            others = [entry for entry in self._recent if entry[:2] not in dropped]
            self._set_recent([(kind, text, time.time()), *others])

    def place(self, path: str) -> int:
        """The offset at which a document was last left."""
        places = (text.partition(" ") for text in self.recent("places"))
        return next((int(at) for at, _, own in places if own == path and at.isdecimal()), 0)

    def set_place(self, path: str, offset: int) -> None:
        if offset != self.place(path):
            places = self.recent("places")
            dropped = {*(t for t in places if t.partition(" ")[2] == path), *places[_MOST_PLACES:]}
            others = [e for e in self._recent if e[0] != "places" or e[1] not in dropped]
            self._set_recent([("places", f"{offset} {path}", time.time()), *others])

    def forget_recent(self, kind: str) -> None:
        self._set_recent([entry for entry in self._recent if entry[0] != kind])

    def expire_recent(self, before: float) -> None:
        self._set_recent([entry for entry in self._recent if entry[2] >= before])

    def _set_recent(self, entries: list[tuple[str, str, float]]) -> None:
        if entries != self._recent:
            self._recent, self._changed = entries, True

    def save(self, redact: Callable[[str], str]) -> None:
        """Writes window.json if anything changed. Runs on a worker thread."""
        if not self._changed:
            return
        self._changed = False
        drafts = {name: redact(text) for name, text in self._drafts.copy().items()}
        recent = [entry for entry in self._recent if redact(entry[1]) == entry[1]]
        stored = json.dumps({"layout": self._layout.copy(), "drafts": drafts, "recent": recent})
        try:
            with replacing(self._file) as draft:
                draft.write_text(stored, encoding="utf-8")
        except StrongroomError:
            self._changed = True
            raise
