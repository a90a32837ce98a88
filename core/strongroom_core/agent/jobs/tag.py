"""Turns a request to tag documents into a proposal."""

import re

from strongroom_core.agent.jobs.forms import Form, Values, propose
from strongroom_core.agent.jobs.parts import JobParts
from strongroom_core.agent.jobs.selection import choose_documents
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.tools.analyst.tag_documents import tag_documents
from strongroom_core.agent.wording import plain
from strongroom_core.base.documents.scope import Scope
from strongroom_core.records.conversations.transcript import TurnResult
from strongroom_resources import prompt

_REMOVES = re.compile(
    r"\buntag|\b(?:remove|drop|clear|delete|strip|entfern\w+|retire\w*|quita\w*)\b|\btake\b.*\boff\b"
)
_QUOTED_TAG = re.compile(
    r"\b(?:as|tag|label|with|als|comme|como)\s+[\"“'‘`„«]([^\"”'’`“»]{1,60})[\"”'’`“»]"
    r"|[\"“'‘`]([^\"”'’`]{1,60})[\"”'’`]\s+(?:tag|label)\b",
    re.IGNORECASE,
)


async def run(state: RunState, parts: JobParts) -> TurnResult:
    request = state.turn.question.text

    def complete(values: Values) -> tuple[Values, Scope]:
        quoted = [found[1] or found[2] for found in _QUOTED_TAG.finditer(request)]
        tag = str(values.get("tag") or "")
        if len(quoted) == 1 and plain(tag) != plain(quoted[0]):
            tag = quoted[0]
        # With no name given for it, the tag is named after what picks the documents.
        is_named = re.search(r"\b(?:as|with|label|als|comme|como)\b|\w tag\b", plain(request))
        query, scope = choose_documents(
            state.context, request, str(values.get("query") or ""), [tag] if is_named else []
        )
        removes = values.get("remove", bool(_REMOVES.search(plain(request))))
        return values | {"tag": tag, "query": query, "remove": removes}, scope

    form = Form(tag_documents, ("query", "tag"), "Choosing the documents", complete)
    return await propose(state, form, prompt("job-tag"))
