"""Turns a request to tag documents into a proposal."""

import re

from strongroom_core.agent.jobs.forms import Form, Values, propose
from strongroom_core.agent.jobs.selection import ABOUT, choose_documents
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.services import Services
from strongroom_core.agent.tools.analyst.tag_documents import tag_documents
from strongroom_core.agent.wording import plain, read_wording
from strongroom_core.base.documents.scope import Scope
from strongroom_core.records.conversations.transcript import TurnResult
from strongroom_resources import prompt

_NAMED_CHARS = 400
_REMOVES = re.compile(
    r"^(?:untag|remove|drop|clear|delete|strip|get rid|entfern\w+|retire\w*|quita\w*)\b"
    r"|^take\b.*\boff\b"
)
_QUOTED = r"(?<!\w)[\"“'‘`„«]([^\"”'’`“»]{1,60})[\"”'’`“»]"
_END = r"(?:,? please|,? thanks)?\W*$"
# The ways of naming a tag, the surest first.
_NAMES = (
    rf"\b(?:as|als|comme|como|(?:the|a|with) (?:tag|label))\s+{_QUOTED}",
    rf"{_QUOTED}\s+(?:tag|label)\b",
    rf"\b(?:as|als|comme|como|with the (?:tag|label))\s+([\w-]+){_END}",
    rf"^(?:(?!\b(?:{ABOUT})\b\W*(?:\w+ ){{0,2}}{_QUOTED}{_END}).)*?{_QUOTED}{_END}",
)


async def run(state: RunState, services: Services) -> TurnResult:
    request = state.turn.question.text

    def complete(values: Values) -> tuple[Values, Scope]:
        given, query = (str(values.get(name) or "") for name in ("tag", "query"))
        is_as_written = given and re.search(
            rf"\b(?:as|(?:the|a|with) (?:tag|label))\W+{re.escape(plain(given))}\b(?!-"
            r"| \w+[\"”'’])",
            plain(request),
        )
        tag = given if is_as_written else tag_named(request) or given
        if plain(tag) != plain(given):
            # The model has mixed the two up.
            query = f"{query} {given}"
        # With no name given for it, the tag is named after what picks the documents.
        is_named = tag_named(request) or re.search(
            r"\b(?:as|with|label)\b|\w tag\b", plain(request)
        )
        query, scope = choose_documents(state, query, [tag] if is_named else [])
        removes = values.get("remove", read_wording(request).orders_match(_REMOVES))
        return values | {"tag": tag, "query": query, "remove": removes}, scope

    form = Form(tag_documents, ("query", "tag"), "Choosing the documents", complete)
    return await propose(state, form, prompt("job-tag"))


def tag_named(request: str) -> str:
    for pattern in _NAMES:
        if found := re.search(pattern, request[-_NAMED_CHARS:].strip(), re.IGNORECASE | re.DOTALL):
            return found[found.lastindex or 0]
    return ""
