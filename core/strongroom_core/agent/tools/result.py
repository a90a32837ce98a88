"""What a tool returns, and how it is numbered and cut to size."""

import itertools
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from strongroom_core.base.documents.passage import Passage
from strongroom_core.models.llm.tokens import estimate_tokens
from strongroom_core.records.conversations.transcript import NumberedPassage

NARROW = "Ask for less: a narrower query, one document or one section."


class ToolFact(str):
    """A line of a result that can support a claim about the library or the program.

    It must not repeat the model's arguments, or the model could vouch for itself.
    """

    __slots__ = ()


class ToolOutput:
    """Text, and passages that the model may cite.

    If it is too long, its last items are left out. `more` is then given the number of items
    that were kept, and says how to get the rest.
    """

    def __init__(
        self,
        *items: str | Passage,
        more: Callable[[int], str] = lambda kept: NARROW,
        proposal: str | None = None,
        subject: str = "",
        gaps: str = "",
    ) -> None:
        self.items = items or ("The result is empty.",)
        self.more = more
        self.proposal = proposal
        self.subject, self.gaps = subject, gaps


@dataclass(frozen=True)
class OutputLimit:
    chars: int
    tokens: int


class PassageRegistry:
    """Numbers the passages of a conversation, from any thread."""

    def __init__(self, passages: Mapping[int, Passage]) -> None:
        self._lock = threading.Lock()
        self._passages = dict(passages)

    def number(self, output: ToolOutput, limit: OutputLimit) -> tuple[str | NumberedPassage, ...]:
        """Returns the items that fit. Only those use up a number, so each is text a model saw."""
        with self._lock:
            items = _numbered(output, self._passages, limit)
            self._passages |= {i.number: i.passage for i in items if isinstance(i, NumberedPassage)}
        return items


def _numbered(
    output: ToolOutput, cited: Mapping[int, Passage], limit: OutputLimit
) -> tuple[str | NumberedPassage, ...]:
    numbers = {passage: number for number, passage in cited.items()}
    unused = itertools.count(max(cited, default=0) + 1)

    def numbered(item: str | Passage) -> str | NumberedPassage:
        if isinstance(item, str):
            return item
        if item not in numbers:
            numbers[item] = next(unused)
        return NumberedPassage(numbers[item], item)

    shown: list[str | NumberedPassage] = []
    chars = tokens = 0
    for item in map(numbered, output.items):
        chars += len(str(item)) + 2
        tokens += estimate_tokens(str(item))
        if chars > limit.chars or tokens > limit.tokens:
            return _cut(output, [*shown, item], limit)
        shown.append(item)
    return tuple(shown)


def _cut(
    output: ToolOutput, items: list[str | NumberedPassage], limit: OutputLimit
) -> tuple[str | NumberedPassage, ...]:
    def fits(candidate: list[str | NumberedPassage]) -> bool:
        text = "\n\n".join(map(str, candidate))
        return len(text) <= limit.chars and estimate_tokens(text) <= limit.tokens

    # A first line alone, such as a count, would answer nothing: keep part of what follows it.
    fewest = min(2, len(output.items))
    for kept in range(len(items) - 1, fewest - 1, -1):
        whole = [*items[:kept], f"(Cut to fit. {output.more(kept)})"]
        if fits(whole):
            return tuple(whole)
    notice = f"(Cut short to fit. {output.more(fewest) if len(output.items) > fewest else NARROW})"
    items = items[:fewest]
    while items and not fits([*items, notice]):
        last = _shortened(items.pop(), limit.chars)
        items += [last] if last else []
    return (*items, notice)


def _shortened(item: str | NumberedPassage, most: int) -> str | NumberedPassage | None:
    text = item if isinstance(item, str) else item.passage.text
    text = text[: min(most, len(text) * 9 // 10)]
    if isinstance(item, str) or not text:
        return text or None
    return replace(item, passage=replace(item.passage, text=text))
