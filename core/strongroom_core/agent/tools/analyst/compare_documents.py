import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from pydantic import Field

from strongroom_core.agent.tools.tool import Arguments, Fact, ToolContext, ToolOutput, tool
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.sentences import sentence_spans
from strongroom_core.library.readers.document import BLOCK_SEPARATOR
from strongroom_core.library.store.documents import StoredDocument

# Matching is quadratic at worst, so there is a limit: some 2,000 pages each.
MOST_SENTENCES = 50_000
EXCERPT_CHARS = 700

_ROW = re.compile(r"\S[^\n]*")


@dataclass(frozen=True)
class Difference:
    """A changed stretch of text. One side is empty for an addition or a removal."""

    before: list[Passage]
    after: list[Passage]


def differences(old: StoredDocument, new: StoredDocument) -> list[Difference]:
    old_units, new_units = _units(old), _units(new)
    matcher = SequenceMatcher(None, _words(old, old_units), _words(new, new_units))
    found = []
    for change, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        if change == "equal":
            continue
        removed, added = old_units[old_from:old_to], new_units[new_from:new_to]
        # The same words, only broken into paragraphs or pages at other places.
        if " ".join(_words(old, removed)) != " ".join(_words(new, added)):
            found.append(Difference(_excerpts(old, removed), _excerpts(new, added)))
    return found


def _units(document: StoredDocument) -> list[tuple[int, int]]:
    units, offset = [], 0
    for block in document.blocks:
        if block.kind in ("table", "code"):
            spans = [row.span() for row in _ROW.finditer(block.text)]
        else:
            # Lines are wrapped differently in each revision, so prose is compared by sentence.
            spans = list(sentence_spans(block.text, is_wrapped=True))
        units += [(offset + start, offset + end) for start, end in spans]
        offset += len(block.text) + len(BLOCK_SEPARATOR)
    if len(units) > MOST_SENTENCES:
        raise StrongroomError(
            f"{document.title} is too long to compare: over {MOST_SENTENCES:,} sentences or rows."
        )
    return units


def _words(document: StoredDocument, units: list[tuple[int, int]]) -> list[str]:
    text = document.text
    return [" ".join(text[start:end].split()) for start, end in units]


def _excerpts(document: StoredDocument, units: list[tuple[int, int]]) -> list[Passage]:
    """Runs of sentences, each within one passage so that it has that heading and page."""
    excerpts: list[Passage] = []
    for start, end in units:
        index = bisect.bisect_right(document.passages, start, key=lambda passage: passage.end)
        passage = document.passages[min(index, len(document.passages) - 1)]
        last = excerpts[-1] if excerpts else None
        same_section = last and (last.heading, last.page) == (passage.heading, passage.page)
        if last and same_section and end - last.start <= EXCERPT_CHARS:
            start = excerpts.pop().start
        excerpts.append(replace(passage, text=document.text[start:end], start=start, end=end))
    return excerpts


class CompareDocumentsArguments(Arguments):
    old: str = Field(min_length=1, description="Passage number, file name or path")
    new: str = Field(min_length=1)
    start: int = Field(1, ge=1, description="Part to continue from")


@tool(
    CompareDocumentsArguments,
    "Find what changed between two documents or revisions. Returns every difference.",
    step=lambda arguments: "Compared two documents",
)
def compare_documents(context: ToolContext, arguments: CompareDocumentsArguments) -> ToolOutput:
    old, new = context.document(arguments.old), context.document(arguments.new)
    found = differences(old, new)
    about = f"{len(found)} differences in the text from {old.path} to {new.path}."
    for document in (old, new):
        if document.problem:
            about += f" Not all of {document.title} could be read: {document.problem.detail}"
    parts = [part for number, each in enumerate(found, 1) for part in _parts(number, each)]
    return ToolOutput(
        Fact(about),
        *parts[arguments.start - 1 :],
        more=lambda kept: f"For the rest, repeat the call with start={arguments.start + kept - 1}.",
    )


def _parts(number: int, difference: Difference) -> Iterator[str | Passage]:
    both = difference.before and difference.after
    if difference.before:
        yield f"Difference {number}. " + ("It said:" if both else "Removed:")
        yield from difference.before
    if difference.after:
        yield "It now says:" if both else f"Difference {number}. Added:"
        yield from difference.after
