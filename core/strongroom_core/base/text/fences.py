"""Sets a document's words apart in a prompt, so that they cannot pass for any other part of it."""

import re

QUOTE_MARK = "> "
_DOCUMENT_TAG = re.compile(r"<(?=\s*/?\s*document\b)", re.IGNORECASE)


def one_line(text: str) -> str:
    return " ".join(text.split())


def fenced_passage(number: int, label: str, text: str) -> str:
    """A passage with each line quoted, so that none can begin another passage or a message."""
    # Not tags: given those, a small model answers with tags of its own, as tool calls.
    lines = (f"{QUOTE_MARK}{line}" for line in text.splitlines() if line.strip())
    return "\n".join([f"[{number}] {one_line(label)}", *lines])


def fenced_document(text: str) -> str:
    """A text between tags that it cannot close."""
    return f"<document>\n{_DOCUMENT_TAG.sub('‹', text)}\n</document>"
