"""What a document states about itself, which outlasts the copying of its file."""

from typing import NamedTuple


class Properties(NamedTuple):
    """`date` is in seconds since 1970: when a mail was sent, or the date that a file states.

    People are written as in a mail's header, with commas between them.
    """

    date: float | None = None
    author: str = ""
    sender: str = ""
    recipients: str = ""
