from contextlib import suppress
from typing import Any

from pydantic import Field

from strongroom_core.agent.tools.tool import Arguments, ToolContext, ToolOutput, tool
from strongroom_core.base.errors import StrongroomError
from strongroom_core.work.extraction.fields import FieldLines, field_from_text
from strongroom_core.work.flows.definition import BadFlowError, FlowDraft, flow_from, template
from strongroom_core.work.flows.schedule import ARRIVAL
from strongroom_core.work.proposals.actions.save_flow import SaveFlow
from strongroom_core.work.workspace.names import name_key

# Models fill in "" for what they have no opinion on, so removing something takes a word.
CLEAR = "none"


class SaveFlowArguments(Arguments):
    name: str
    template: str = ""
    source: str = ""
    query: str = Field("", description="Words that must all appear")
    gate: str = Field("", description="Yes/no question that picks the documents")
    fields: FieldLines = Field([], description="Columns to add")
    drop_fields: FieldLines = Field([])
    row_for: str = Field("", description='Like "event", for many rows a document')
    summary: str = Field("", description="What to summarise")
    table: str = ""
    note: str = Field("", description="Digest note, instead of a table")
    schedule: str = Field("", description=f'Cron, like "0 7 * * 1-5", or "{ARRIVAL}"')


@tool(
    SaveFlowArguments,
    "Set up a repeated job as a flow, or change one. "
    f'Give only what changes; "{CLEAR}" clears a value. Returns a proposal.',
    step=lambda changes: f"Proposed the flow “{changes.name}”",
    proposes=True,
)
def save_flow(context: ToolContext, changes: SaveFlowArguments) -> ToolOutput:
    start = _starting_point(context, changes)
    data = dict(start.data)
    if changes.template and not start.saved_as:
        data |= template(changes.template).as_data()
        data["select"] |= start.data.get("select", {})
        data["fields"] = [] if changes.fields else data.get("fields", [])
    changes = changes.model_copy(update={"source": _source_meant(context, changes.source)})
    flow = flow_from(_changed(data, changes))
    draft = None
    with suppress(BadFlowError):
        draft = flow_from(start.data)
    return context.propose(SaveFlow(flow=flow, replaces=start.saved_as, draft=draft))


def _starting_point(context: ToolContext, changes: SaveFlowArguments) -> FlowDraft:
    """The flow in the editor, unless another saved one is named."""
    saved = context.view.flows().find(changes.name)
    editing = FlowDraft.from_text(context.attachment)
    if editing and (saved is None or name_key(saved.name) == name_key(editing.saved_as)):
        return editing
    return FlowDraft(saved.as_data(), saved.name) if saved else FlowDraft({})


def _source_meant(context: ToolContext, wanted: str) -> str:
    """Returns the name of the source that a model calls "the share", or gives by its path."""
    sources = context.view.library().sources()
    names = {name_key(alias): s.name for s in sources for alias in (f"the {s.name}", s.path)}
    names |= {name_key(source.name): source.name for source in sources}
    return names.get(name_key(wanted), wanted)


def _changed(data: dict[str, Any], changes: SaveFlowArguments) -> dict[str, Any]:
    def changed(*keys: str) -> dict[str, str]:
        values = {key: getattr(changes, key) for key in keys}
        return {k: "" if value.lower() == CLEAR else value for k, value in values.items() if value}

    target = changed("table", "note")
    data = data | changed("name", "gate", "row_for", "summary", "schedule")
    if any(target.values()):
        data |= {"table": "", "note": ""} | target
    elif not data.get("table") and not data.get("note"):
        data["table"] = changes.name
    select = data.get("select", {}) | changed("source", "query")
    return data | {"select": select, "fields": _fields(data.get("fields", []), changes)}


def _fields(old: list[dict[str, str]], changes: SaveFlowArguments) -> list[dict[str, str]]:
    fields = {name_key(field["name"]): field for field in old}
    for line in changes.drop_fields:
        if fields.pop(name_key(field_from_text(line).name), None) is None:
            raise StrongroomError(f"There is no field {line} to drop.")
    for line in changes.fields:
        # A bare name that is there already is the model listing what should stay.
        if name_key(line) not in fields:
            field = field_from_text(line)
            fields[name_key(field.name)] = field.model_dump()
    return list(fields.values())
