"""How much a model is shown at once, from the size of its context."""

_TOKENS_PER_PASSAGE = 250
_FEWEST_PASSAGES, _MOST_PASSAGES = 6, 40
_FEWEST_CHARS, _MOST_CHARS = 12_000, 128_000


def passages_per_search(context_tokens: int) -> int:
    """As many as fill a twelfth of the context. The sections round the best come on top."""
    return min(max(context_tokens // 12 // _TOKENS_PER_PASSAGE, _FEWEST_PASSAGES), _MOST_PASSAGES)


def result_chars(context_tokens: int) -> int:
    """The size of one tool's result: about a quarter of the context."""
    return min(max(context_tokens, _FEWEST_CHARS), _MOST_CHARS)
