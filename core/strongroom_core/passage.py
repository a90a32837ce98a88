"""A piece of a document: what search finds, the model is given and a citation opens."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Passage:
    """Holds no database id, so a stored one outlives a rebuilt corpus.

    `start` and `end` count characters in the document's text. They hold only while the
    document still has this `digest`.
    """

    path: str
    title: str
    heading: str
    page: int | None
    text: str
    start: int
    end: int
    digest: str

    @property
    def label(self) -> str:
        """Such as "Pump manual · Relief valve · p. 14"."""
        section = self.heading.rpartition(" > ")[2]
        parts = [self.title, section if section != self.title else ""]
        return " · ".join(filter(None, [*parts, f"p. {self.page}" if self.page else ""]))
