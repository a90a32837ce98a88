"""Finds the differences that bear on what the user asked about: by their words, or by the model."""

import re
from collections.abc import Awaitable, Callable, Sequence

from strongroom_core.agent.comparison.differences import Comparison, Difference
from strongroom_core.agent.comparison.listing import entry
from strongroom_core.base.text.fences import fenced_document, one_line
from strongroom_core.models.llm.messages import Message, Reply, Request
from strongroom_core.models.llm.tokens import estimate_tokens
from strongroom_core.verification.words import terms
from strongroom_resources import prompt

_SHARE_OF_CONTEXT = 0.25
_QUOTED_CHARS = 140
_MOST_PICKED = 10
_NUMBERS = re.compile(r"\[([\d\s,\"]*)\]")
_SCHEMA = {
    "type": "object",
    "properties": {
        "numbers": {"type": "array", "items": {"type": "integer"}, "maxItems": _MOST_PICKED}
    },
    "required": ["numbers"],
    "additionalProperties": False,
}


def mentioning(
    comparison: Comparison, differences: Sequence[Difference], focus: Sequence[str]
) -> list[Difference]:
    """Those that have the focus's words in their text or section, with the most of them first."""
    wanted = terms(" ".join(focus))

    def shared(difference: Difference) -> int:
        sides = (side.key for side in (difference.old, difference.new) if side)
        return len(wanted & terms(" ".join([comparison.place(difference), *sides])))

    counts = {difference: shared(difference) for difference in differences} if wanted else {}
    return sorted(filter(counts.get, counts), key=lambda difference: -counts[difference])


async def picked_by_model(
    comparison: Comparison,
    differences: Sequence[Difference],
    request: str,
    ask: Callable[[Request], Awaitable[Reply]],
    context_tokens: int,
) -> tuple[list[Difference], int]:
    """Returns its choice, and how many it was shown. It can only point at what code has found."""
    room = _SHARE_OF_CONTEXT * context_tokens
    lines: list[str] = []
    for number, difference in enumerate(differences, 1):
        line = f"{number}. {one_line(entry(comparison, difference, _QUOTED_CHARS).text)}"
        if (room := room - estimate_tokens(line)) < 0:
            break
        lines.append(line)
    listed = fenced_document("\n".join(lines))
    messages = [
        Message("system", prompt("compare-focus")),
        Message("user", f"{listed}\n\nRequest: {one_line(request)}"),
    ]
    reply = await ask(Request(messages, max_tokens=80, json_schema=_SCHEMA))
    found = _NUMBERS.search(reply.text)
    numbers = dict.fromkeys(map(int, re.findall(r"\d{1,6}", found[1] if found else "")))
    picked = [differences[number - 1] for number in numbers if 0 < number <= len(lines)]
    return picked[:_MOST_PICKED], len(lines)
