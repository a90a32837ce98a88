"""Estimates what extracting fields from some documents will cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from strongroom_core.base.config.config import Config
from strongroom_core.base.errors import NotFoundError
from strongroom_core.base.events import Surface
from strongroom_core.base.text.wording import counted
from strongroom_core.library.library import Library
from strongroom_core.models.llm.client import ModelClient
from strongroom_core.models.llm.tokens import estimate_tokens
from strongroom_core.records.usage.ledger import Usage, money
from strongroom_core.work.extraction import plan, rows
from strongroom_core.work.extraction.fields import Field

SAMPLE = 30
USUAL_CONTEXT_TOKENS = 8192
LARGE_CONTEXT_TOKENS = 128_000
COUNTED_CHARS = 60_000
USUAL_REPLY_TOKENS_PER_FIELD = 50
# The rows of a part, as a share of its length.
USUAL_ROWS_SHARE = 0.5

# A call's input and output tokens.
_Call = tuple[int, int]


@dataclass(frozen=True)
class CostEstimator:
    config: Config
    library: Library
    model: ModelClient
    usage: Usage

    def describe(
        self, paths: Sequence[str], fields: Sequence[Field], surface: Surface, row_for: str = ""
    ) -> str:
        """Words the cost, from an even sample of the documents and with no request to a server."""
        stated = self.config.current.model.context_tokens
        lengths = [self._length(path) for path in paths[:: math.ceil(len(paths) / SAMPLE)]]

        def cost_in(context_tokens: int) -> tuple[str, bool]:
            calls = [c for n in lengths if n for c in _calls(n, fields, row_for, context_tokens)]
            return self._cost(calls, Decimal(len(paths)) / len(lengths), surface)

        cost, is_priced = cost_in(stated or USUAL_CONTEXT_TOKENS)
        sentences = [f"Expected cost: about {cost}."]
        # The server may name a context of its own, which is only learnt by asking it.
        if not stated and not row_for and (large := cost_in(LARGE_CONTEXT_TOKENS)[0]) != cost:
            sentences.append(
                f"That is with a context of {USUAL_CONTEXT_TOKENS:,} tokens. A larger one reads "
                f"more: with {LARGE_CONTEXT_TOKENS:,}, about {large}."
            )
        if not row_for and max(lengths) > plan.CLOSE_LOOK_TOKENS:
            sentences.append("A value that is not found at first costs a second look.")
        if not is_priced:
            sentences.append("No price is set for this model.")
        return " ".join(sentences)

    def _cost(self, calls: Sequence[_Call], scale: Decimal, surface: Surface) -> tuple[str, bool]:
        """Words the cost of `scale` times these calls, and says whether they have a price."""
        model, currency = self.model.model_name(surface), self.config.current.allowance.currency
        tokens = int(round(sum(map(sum, calls)) * scale, -2))
        work = f"{counted(round(len(calls) * scale), 'model call')}, {tokens:,} tokens"
        prices = (self.usage.price(model, read, 0, written) for read, written in calls)
        cost = sum(prices, Decimal()) * scale
        return (f"{money(cost, currency)} ({work})" if cost else work), bool(cost)

    def _length(self, path: str) -> int:
        """Returns a document's tokens, going by its first part."""
        try:
            text = self.library.document(path).text
        except NotFoundError:
            return 0
        first = text[:COUNTED_CHARS]
        return estimate_tokens(first) * len(text) // max(len(first), 1)


def _calls(length: int, fields: Sequence[Field], row_for: str, context_tokens: int) -> list[_Call]:
    """Returns the calls for a document of `length` tokens."""
    if row_for:
        count = math.ceil(length / rows.part_tokens(fields, row_for, context_tokens))
        frame = _asked(rows.RowsCall(tuple(fields), (), "", False, row_for))
        return [(frame + length // count, int(length * USUAL_ROWS_SHARE) // count)] * count
    calls = []
    for batch in plan.batches(fields, context_tokens):
        text, count = length, 1
        if length > plan.whole_room(batch, context_tokens):
            room = plan.search_room(batch, context_tokens)
            share = min(room, plan.search_tokens(context_tokens))
            text, count = share * len(batch), math.ceil(len(batch) / (room // share))
        read = _asked(plan.excerpt("", batch, ())) + text // count
        calls += [(read, len(batch) * USUAL_REPLY_TOKENS_PER_FIELD // count)] * count
    return calls


def _asked(call: plan.ExtractionCall) -> int:
    """Returns a call's tokens without the margin that makes sure of its fitting."""
    return sum(estimate_tokens(message.text) for message in call.messages)
