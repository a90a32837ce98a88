"""Records a call to an embeddings endpoint, which does not pass through the chat client."""

from collections.abc import Mapping
from typing import Any

from strongroom_core.config.keys import Keys
from strongroom_core.model.loose import count_at
from strongroom_core.model.tokens import estimate_tokens
from strongroom_core.records.usage import ModelCall, Usage


def meter_embedding(
    usage: Usage, keys: Keys, url: str, body: Mapping[str, Any], reply: object
) -> None:
    counted = count_at(reply, "usage", "prompt_tokens")
    key = keys.get(url, may_prompt=False)
    call = ModelCall(
        surface="library",
        model=body["model"],
        purpose="embedding",
        input_tokens=counted or sum(map(estimate_tokens, body["input"])),
        cached_tokens=0,
        output_tokens=0,
        estimated=not counted,
        key_kind=key.kind if key else "none",
    )
    usage.record(call)
