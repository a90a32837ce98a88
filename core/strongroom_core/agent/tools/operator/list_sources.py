from strongroom_core.agent.tools.tool import Arguments, ToolContext, ToolFact, ToolOutput, tool
from strongroom_core.base.text.wording import counted
from strongroom_core.library.status import Source, pending_sentences
from strongroom_core.work.flows.definition import Flow
from strongroom_core.work.workspace.names import name_key


class ListSourcesArguments(Arguments):
    name: str = ""


@tool(
    ListSourcesArguments,
    "List and test the sources (folders and shares). Returns their state and the flows using them.",
    step=lambda arguments: "Checked the sources",
)
def list_sources(context: ToolContext, arguments: ListSourcesArguments) -> ToolOutput:
    library = context.view.library()
    published = [source for source in library.sources() if source.kind == "published"]
    sources = [*library.status(look=True).sources, *published]
    named = [source for source in sources if name_key(source.name) == name_key(arguments.name)]
    flows = [status.flow for status in context.view.flows().list()]
    lines = [_described(source, flows) for source in named or sources] or ["There are no sources."]
    unknown = [f"No source is called “{arguments.name}”."] if arguments.name and not named else []
    return ToolOutput(*unknown, *map(ToolFact, lines), more=lambda kept: "Ask for one by name.")


def _described(source: Source, flows: list[Flow]) -> str:
    # A flow that names no source reads them all.
    users = [f.name for f in flows if name_key(f.select.source) in ("", name_key(source.name))]
    facts = [
        f"“{source.name}” is the {source.kind} {source.path}.",
        "It can be reached now." if source.reachable else f"It cannot be reached. {source.note}",
        f"It has {counted(source.documents, 'document')}.",
        source.unread and f"{counted(source.unread, 'file')} could not be read.",
        *pending_sentences(source),
        source.excludes and f"It leaves out {', '.join(source.excludes)}.",
        f"Flows that use it: {', '.join(users) or 'none'}.",
    ]
    return " ".join(str(fact) for fact in facts if fact)
