"""Defuses the control tokens of chat templates.

Servers fill in the template and then tokenise the whole prompt, so `<|im_start|>` in a document
would begin a real message.
"""

import re

_TAGS = (
    r"s|bos|eos|eod|pad|unk|sop|eop|think|thinking|tools|tool_(?:call|response|result|output)s?"
    r"|function_(?:call|response)s?|arg_(?:key|value)|(?:start|end|begin|beginning)_of_\w{1,24}"
    r"|image|image_soft_token|fake_token_around_image|__(?:media|image)\w{0,40}__|SYS"
    r"|(?:extra_id_|SPECIAL_|unused)\d{1,4}|[A-Z_]{1,24}_TOKEN|(?:seed|minimax):\w{1,24}|用户|AI"
)
_BRACKETED = (
    r"INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_(?:CALLS|RESULTS?|CONTENT|REQUEST)|ARGS|CALL_ID"
    r"|END_TOOL_(?:REQUEST|RESULT)|THINK|IMG(?:_BREAK|_END)?|[gs]MASK|img-\d{1,4}|\|\w{1,24}\|"
)
# Each match is the first character of a token.
_TOKEN_START = re.compile(
    rf"<(?=\|[^\s<>|]{{1,64}}\|?>|\w{{1,32}}\|>|｜[^<>\n]{{1,64}}>|/?(?:{_TAGS})>|function=)"
    rf"|\[(?=/?(?:{_BRACKETED})\]|e~\[)|\](?=~!?b[\[\]])|◁(?=/?think▷)"
)
_LOOKALIKES = {"<": "‹", "[": "⟦", "]": "⟧", "◁": "‹"}


def defused(text: str) -> str:
    """The text with a lookalike for the first character of each control token.

    Not an invisible character, which a tokeniser may drop, and a model leaves out as it quotes.
    """
    return _TOKEN_START.sub(lambda found: _LOOKALIKES[found[0]], text)
