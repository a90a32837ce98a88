"""Reads from a request what kind of summary is wanted, with no model call."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.verification.words import Terms, terms

_COUNTS = "one two three four five six seven eight nine ten".split()
_BULLETS = re.compile(
    rf"\b(\d{{1,2}}|{'|'.join(_COUNTS)})[ -](?:(?:short|key|main|brief) )?(?:bullet|points\b)", re.I
)
_FORM = re.compile(
    r"\b(?:bullets?|bullet points?|sentences?|paragraphs?|one[- ]liner?|words|tl;?dr|prose"
    r"|briefly|in brief|in detail|detailed|(?:as|in) a table)\b",
    re.I,
)
_LIST = re.compile(
    r"(?:\A|[.:] +)(?:please )?list\b|\blist(?:ing)? (?:of )?(?:each|every|all)\b", re.I
)
_SOME = re.compile(r"\b(?:main|key|top|most|major|chief)\b", re.I)
# With only these, a request says how to write the summary and of what, but not what to look for.
_NO_SUBJECT = terms(
    f"""
    summarise summarize summary summaries sum up overview gist digest recap outline tl dr tldr give
    write make tell say need want get please just again now about main key important most top point
    takeaway highlight short brief briefly quick quickly long longer shorter detail detailed plain
    simple language bullet sentence paragraph line liner word prose table single few couple under
    no more less whole entire full all each both document doc file pdf docx text report annual
    quarterly filing paper page pp section chapter part item {" ".join(_COUNTS)}
    english german french spanish portuguese italian dutch polish russian ukrainian turkish arabic
    hindi chinese japanese korean
    """
)


@dataclass(frozen=True)
class Wishes:
    """What kind of summary was asked for.

    `request` is in the user's words, and goes to the model when the summary is written.

    Parts are read with it only if it `has_focus`, so that general notes serve any wording. What
    `is_list` wants every item, so its parts' replies are joined and never merged. With no form of
    its own, a summary gets the usual one. `bullets` is how many were asked for, or 0.
    `instructions` are the site's.
    """

    request: str
    has_focus: bool = True
    has_form: bool = True
    is_list: bool = False
    bullets: int = 0
    instructions: str = ""

    @classmethod
    def of_task(cls, task: str) -> "Wishes":
        """Reads a flow's task, which is all that the model is told of focus and form."""
        count = found[1].lower() if (found := _BULLETS.search(task)) else "0"
        bullets = int(count) if count.isdecimal() else _COUNTS.index(count) + 1
        is_list = bool(_LIST.search(task)) and not (bullets or _SOME.search(task))
        return cls(task, is_list=is_list, bullets=bullets)

    @classmethod
    def of_request(
        cls, request: str, documents: list[StoredDocument], instructions: str
    ) -> "Wishes":
        """Reads a request in a conversation, which also names its documents."""
        task = cls.of_task(request)
        subject = terms(request) - _NO_SUBJECT - Terms().union(*map(_name_terms, documents))
        has_form = task.is_list or bool(task.bullets or _FORM.search(request))
        # What is left of "10-K" or "Q2" is no subject.
        has_focus = any(len(term) > 2 or not term.isascii() for term in subject)
        return cls(request, has_focus, has_form, task.is_list, task.bullets, instructions)


def _name_terms(document: StoredDocument) -> Terms:
    return terms(f"{PurePath(document.path).name} {document.title}")
