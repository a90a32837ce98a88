"""What a document states about itself, which outlasts the copying of its file."""

from typing import NamedTuple, Self


class Properties(NamedTuple):
    """A document's metadata: its own date and its people.

    `date` is in seconds since 1970: when a mail was sent, or the date that a file states.
    People are written as in a mail's header, with commas between them.
    """

    date: float | None = None
    author: str = ""
    sender: str = ""
    recipients: str = ""

    def within(self, holder: Self) -> Self:
        """These, with what they lack taken from the mail or archive that holds the document."""
        mail = self if self.sender or self.recipients else holder
        date = holder.date if self.date is None else self.date
        return type(self)(date, self.author or mail.author, mail.sender, mail.recipients)
