"""The names that users give to notes, tables, columns and tags."""

import unicodedata

from strongroom_core.base.errors import StrongroomError

MAX_CHARS = 200


def clean_name(name: str, what: str) -> str:
    """Returns it as one line, without the stray spaces that make two names look the same."""
    if len(name) > MAX_CHARS:
        raise StrongroomError(f"The name of a {what} can have at most {MAX_CHARS} characters.")
    cleaned = _printable(name)
    if not cleaned:
        raise StrongroomError(f"A {what} needs a name.")
    return cleaned


def name_key(name: str) -> str:
    """Returns a key that is equal for names that differ only in letter case or spacing."""
    return _printable(name).casefold()


def _printable(name: str) -> str:
    shown = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in name)
    return unicodedata.normalize("NFC", " ".join(shown.split()))
