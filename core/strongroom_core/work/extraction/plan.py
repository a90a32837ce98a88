"""Decides what each model call is shown, so that every call fits the model's context."""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import islice
from typing import Any

from strongroom_core.base.documents.passage import Span
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.fences import fenced_document
from strongroom_core.models.llm.json_replies import object_schema
from strongroom_core.models.llm.messages import Message
from strongroom_core.models.llm.tokens import estimate_tokens, is_large
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.extraction.synonyms import other_names
from strongroom_core.work.jobs.model_calls import FRAME_TOKENS
from strongroom_resources import prompt

MIN_TEXT_TOKENS = 200
MAX_REPLY_TOKENS = 4096
REPLY_TOKENS_PER_FIELD = 120
MIN_REPLY_TOKENS = 512
# A small model fills in this many fields at once. A large context is a sign that it can do more.
FIELDS_PER_CALL, CONTEXT_PER_FIELD = 8, 2000
# What a field's passages may take: a share of the context, and never less than about five.
SEARCH_SHARE, MIN_SEARCH_TOKENS = 1 / 8, 1600
# A model that overlooked a value in the whole document often sees it in two or three passages.
CLOSE_LOOK_TOKENS, MOST_CLOSE_LOOKS = 750, 4
SYNONYMS = 4
GAP = "\n\n[…]\n\n"
_HINTS = {
    "text": "",
    "date": " (a date)",
    "number": " (a number, as printed)",
    "boolean": " (yes or no)",
    "summary": " (in your own words)",
}

# A passage, and then whatever is needed to read it, such as its table's header.
Extract = Sequence[Span]
# Gives the extracts that may state a field, the best first.
Finder = Callable[[Field], Sequence[Extract]]


@dataclass(frozen=True)
class ExtractionCall:
    """One model call. `text` is the document's `spans`, joined; `is_whole` if that is all of it."""

    fields: tuple[Field, ...]
    spans: tuple[Span, ...]
    text: str
    is_whole: bool
    _: KW_ONLY
    gives_synonyms: bool = False

    @property
    def messages(self) -> list[Message]:
        form = {field.name: {"value": "", "quote": ""} for field in self.fields}
        instructions = prompt("extract").format(
            fields=self._field_lines, form=json.dumps(form, ensure_ascii=False)
        )
        return self._messages(
            instructions, prompt("extract-question").format(fields=self._field_lines)
        )

    @property
    def schema(self) -> dict[str, Any]:
        claim = object_schema({"value": {"type": "string"}, "quote": {"type": "string"}})
        return object_schema({field.name: claim for field in self.fields})

    @property
    def prompt_tokens(self) -> int:
        return FRAME_TOKENS + sum(estimate_tokens(message.text) for message in self.messages)

    def max_tokens(self, context_tokens: int) -> int:
        return min(reply_tokens(context_tokens), context_tokens - self.prompt_tokens)

    @property
    def _field_lines(self) -> str:
        lines = []
        for field in self.fields:
            line = f"- {field.name}{_HINTS[field.type]}: {field.description}".rstrip(": ")
            others = list(islice(other_names(field.name), SYNONYMS)) if self.gives_synonyms else []
            lines.append(f"{line} (in other words: {', '.join(others)})" if others else line)
        return "\n".join(lines)

    def _messages(self, instructions: str, question: str) -> list[Message]:
        # What is the same for every document comes first, where a server can cache it. The
        # fields come again last, since a small model has forgotten them by the end of a document.
        asked = "\n".join([fenced_document(_single_quoted(self.text)), "", question])
        return [Message("system", instructions), Message("user", asked)]


def reply_tokens(context_tokens: int) -> int:
    return min(context_tokens // 4, MAX_REPLY_TOKENS)


def batches(fields: Sequence[Field], context_tokens: int) -> list[tuple[Field, ...]]:
    """Splits the fields into batches, each as large as one reply has room for."""
    most = max(FIELDS_PER_CALL, context_tokens // CONTEXT_PER_FIELD)
    size = max(1, min(most, reply_tokens(context_tokens) // REPLY_TOKENS_PER_FIELD))
    return [tuple(fields[at : at + size]) for at in range(0, len(fields), size)]


def text_room(empty: ExtractionCall, context_tokens: int, reply: int) -> int:
    """Returns the tokens that are left for a document in a call that has none yet."""
    room = context_tokens - empty.prompt_tokens - reply
    if room < MIN_TEXT_TOKENS:
        raise StrongroomError(
            f"The model's context of {context_tokens:,} tokens has no room for a document beside "
            "these fields. Shorten their descriptions, or use a model with a larger context."
        )
    return room


def whole_room(fields: tuple[Field, ...], context_tokens: int) -> int:
    """Returns the longest document that is sent whole. The reply is left only what it needs."""
    needed = sum(REPLY_TOKENS_PER_FIELD * (4 if f.type == "summary" else 1) for f in fields)
    reply = min(max(needed, MIN_REPLY_TOKENS), reply_tokens(context_tokens))
    return text_room(excerpt("", fields, ()), context_tokens, reply)


def search_room(fields: tuple[Field, ...], context_tokens: int) -> int:
    return text_room(excerpt("", fields, ()), context_tokens, reply_tokens(context_tokens))


def search_tokens(context_tokens: int) -> int:
    """Returns how much of a long document is first read for one field."""
    return max(int(context_tokens * SEARCH_SHARE), MIN_SEARCH_TOKENS)


def first_look(
    text: str, fields: Sequence[Field], context_tokens: int, find: Finder
) -> list[ExtractionCall]:
    """Returns the calls that cover the fields: with the whole text, or else the best passages."""
    calls: list[ExtractionCall] = []
    for batch in batches(fields, context_tokens):
        if fits(text, whole_room(batch, context_tokens)):
            calls.append(ExtractionCall(batch, ((0, len(text)),), text, is_whole=True))
        else:
            room = search_room(batch, context_tokens)
            share = min(room, search_tokens(context_tokens))
            calls += _shared(text, {f: _best(text, find(f), share) for f in batch}, room)
    return calls


def second_look(
    text: str, read: dict[Field, Sequence[Span]], context_tokens: int, find: Finder
) -> list[ExtractionCall]:
    """Returns the calls for fields that are still empty, given what was `read` for each.

    Where that was a part, twice as much is read of the rest. Where it was all, the best passages
    are shown alone. A document that is hardly longer than they are is shown again, but only to a
    small model, which sees a field alone that it overlooked among others.
    """
    whole = [field for field, spans in read.items() if share_read(text, spans) == 100]
    if not fits(text, CLOSE_LOOK_TOKENS):
        calls = _close_looks(text, whole, context_tokens, find)
    else:
        again = [] if is_large(context_tokens) else whole[:MOST_CLOSE_LOOKS]
        spans = ((0, len(text)),)
        calls = [ExtractionCall((f,), spans, text, True, gives_synonyms=True) for f in again]
    for batch in batches([field for field in read if field not in whole], context_tokens):
        room = search_room(batch, context_tokens)
        share = min(room, 2 * search_tokens(context_tokens))
        unread = {f: [e for e in find(f) if not is_within(e[0], read[f])] for f in batch}
        calls += _shared(text, {f: _best(text, e, share) for f, e in unread.items() if e}, room)
    return calls


def _close_looks(
    text: str, fields: Sequence[Field], context_tokens: int, find: Finder
) -> list[ExtractionCall]:
    """Returns a call for each field. Where there are many, they share a few calls."""
    calls = []
    for first in range(min(len(fields), MOST_CLOSE_LOOKS)):
        for batch in batches(fields[first::MOST_CLOSE_LOOKS], context_tokens):
            room = search_room(batch, context_tokens)
            share = min(room, CLOSE_LOOK_TOKENS)
            calls += _shared(text, {f: _best(text, find(f), share) for f in batch}, room)
    return calls


def _shared(text: str, chosen: dict[Field, list[Span]], room: int) -> list[ExtractionCall]:
    """Puts each field in the first call that has room for its passages."""
    calls: list[ExtractionCall] = []
    for field, spans in chosen.items():
        for at, call in enumerate(calls):
            both = excerpt(text, (*call.fields, field), [*call.spans, *spans])
            if fits(both.text, room):
                calls[at] = both
                break
        else:
            calls.append(excerpt(text, (field,), spans))
    return calls


def _best(text: str, extracts: Sequence[Extract], room: int) -> list[Span]:
    """Returns the spans of the first extracts, as far as they fit, and always some of the first."""
    chosen: list[Span] = []
    for extract in extracts:
        new = [span for span in extract if not is_within(span, chosen)]
        cost = sum(estimate_tokens(_single_quoted(text[start:end]) + GAP) for start, end in new)
        if cost > room:
            break
        chosen += new
        room -= cost
    return chosen or [shortened(text, extracts[0][0], room)]


def shortened(text: str, span: Span, room: int) -> Span:
    start, end = span
    while not fits(text[start:end], room):
        end = start + (end - start) * 3 // 4
    return start, end


def excerpt(text: str, fields: tuple[Field, ...], spans: Iterable[Span]) -> ExtractionCall:
    joined = tuple(merged(spans))
    return ExtractionCall(fields, joined, GAP.join(text[a:b] for a, b in joined), is_whole=False)


def merged(spans: Iterable[Span]) -> list[Span]:
    """Returns the spans in order, with those joined that overlap or all but touch."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + len(GAP):
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def is_within(span: Span, spans: Iterable[Span]) -> bool:
    return any(start <= span[0] and span[1] <= end for start, end in spans)


def share_read(text: str, spans: Iterable[Span]) -> int:
    """Returns the percentage of the text that the spans hold: 100 only for all of it."""
    read = sum(end - start for start, end in merged(spans))
    return max(1, math.floor(100 * read / len(text)))


def fits(text: str, room: int) -> bool:
    # No token is as long as ten characters on average, so a huge text need not be counted.
    return len(text) <= 10 * room and estimate_tokens(_single_quoted(text)) <= room


def _single_quoted(text: str) -> str:
    """Makes quotation marks single. A small model that copies a double one breaks off its JSON."""
    return re.sub(r'(?<!\d)["“”]|(?<=\d)”', "'", text).replace('"', "″")
