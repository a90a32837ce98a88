"""Keeps the replies that conversations' summaries have paid for, until each is deleted."""

from dataclasses import dataclass

from strongroom_core.base.storage.database import Database
from strongroom_core.work.summaries.summariser import WRITTEN


@dataclass(frozen=True)
class SummaryJournal:
    """One model's replies on the document with this digest.

    If it `is_shared` it gives those of every conversation, and otherwise only this one's.
    """

    db: Database
    session: str
    digest: str
    model: str
    is_shared: bool

    def replies(self) -> dict[str, str]:
        sql = (
            "SELECT request, reply FROM summary_replies "
            "WHERE digest = ? AND model = ? AND (? OR session = ?)"
        )
        return dict(self.db.rows(sql, (self.digest, self.model, self.is_shared, self.session)))

    def keep(self, request: str, reply: str, tokens: int) -> None:
        """Stores a reply, unless it is empty or its conversation has been deleted meanwhile."""
        if reply:
            self.db.rows(
                "REPLACE INTO summary_replies(session, digest, model, request, reply) "
                "SELECT id, ?, ?, ?, ? FROM sessions WHERE id = ?",
                (self.digest, self.model, request, reply, self.session),
            )

    def forget_written(self) -> None:
        """Forgets finished summaries and keeps the notes, so that asking again writes a new one."""
        self.db.rows(
            "DELETE FROM summary_replies WHERE digest = ? AND model = ? AND request GLOB ?",
            (self.digest, self.model, f"{WRITTEN}*"),
        )
