"""A piece of a document: what search finds, the model is given and a citation opens."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

# What stands in stored text where a secret was.
REDACTED = "[redacted]"
FROM_PICTURE = "read from a picture"

Aside = Literal["footnote", "comment", "speaker notes"]
# The heading under which each is stored, apart from what the document itself says.
ASIDES: dict[Aside, str] = {
    "footnote": "(Footnotes)",
    "comment": "(Comments)",
    "speaker notes": "(Speaker notes)",
}

# The start and end of a stretch of text.
Span = tuple[int, int]


def page_name(page: int | None, label: str) -> str:
    """A page's number, with what is printed on it where that differs."""
    return "" if not page else f"{page} (printed {label})" if label else str(page)


@dataclass(frozen=True, slots=True)
class Passage:
    """A stretch of a document's text. Once it is stored, `anchors.locate` finds its words again.

    `start` and `end` count characters in the document's text as it was read then, and `digest`
    is that of the document's bytes. `document` is the id that follows the document when it moves.
    It is given when the passage is stored.

    One that `is_from_picture` is what a model made of a picture of the page, in its own words.
    `page_label` is the number printed on its page, where that differs from `page`. One that goes
    on with a table has that table's unit line and header rows in `table_header`. `language`
    is its document's, in one that a search found, unless that is English.
    """

    path: str
    title: str
    heading: str
    page: int | None
    text: str
    start: int
    end: int
    digest: str
    document: str = field(default="", compare=False)
    is_from_picture: bool = False
    page_label: str = ""
    table_header: str = ""
    language: str = field(default="", compare=False)

    @property
    def text_with_header(self) -> str:
        """Its text as it must be read on its own."""
        return f"{self.table_header}\n{self.text}" if self.table_header else self.text

    @property
    def is_calculation(self) -> bool:
        """Whether it is a result that Strongroom worked out, which no document holds."""
        return not self.path

    def narrowed(self, quote: str) -> "Passage":
        """The part of it that is these very words, or all of it where they have no place."""
        offset = self.text.find(quote)
        if offset < 0 or not quote or len(self.text) != self.end - self.start:
            return self
        start = self.start + offset
        return replace(self, text=quote, start=start, end=start + len(quote))

    def redacted(self, redact: Callable[[str], str]) -> "Passage":
        """The passage as it may be stored: all of the document's words in it pass `redact`."""
        return replace(
            self,
            title=redact(self.title),
            heading=redact(self.heading),
            text=redact(self.text),
            page_label=redact(self.page_label),
            table_header=redact(self.table_header),
        )

    @property
    def headings(self) -> list[str]:
        """The headings above it, outermost first."""
        # A no-break space keeps a ">" inside a heading from being taken for the separator.
        return [each.replace("\xa0", " ") for each in self.heading.split(" > ")]

    @property
    def section(self) -> str:
        """The nearest heading above it."""
        return self.headings[-1]

    @property
    def aside(self) -> Aside | None:
        """What it is, if it is no part of the document's main text."""
        return next((aside for aside, heading in ASIDES.items() if heading in self.headings), None)

    @property
    def page_name(self) -> str:
        """Such as "14", or "14 (printed xii)". Empty where there are no pages."""
        return page_name(self.page, self.page_label)

    @property
    def page_reference(self) -> str:
        """Such as "p. 14", or "p. 14 (printed xii)". Empty where there are no pages."""
        return f"p. {self.page_name}" if self.page else ""

    @property
    def label(self) -> str:
        """Such as "Pump manual · Relief valve · p. 14"."""
        parts = [self.title, self.section if self.section != self.title else ""]
        parts += [self.page_reference, FROM_PICTURE * self.is_from_picture]
        return " · ".join(filter(None, parts))
