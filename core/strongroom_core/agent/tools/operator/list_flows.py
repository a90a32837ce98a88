from strongroom_core.agent.tools.tool import Arguments, ToolContext, ToolFact, ToolOutput, tool
from strongroom_core.work.flows.definition import outline
from strongroom_core.work.flows.flows import FlowStatus
from strongroom_core.work.flows.schedule import in_words, local_time


class ListFlowsArguments(Arguments):
    name: str = ""


@tool(
    ListFlowsArguments,
    "List the flows, or show one. Returns what they do and when.",
    step=lambda arguments: (
        f"Looked at the flow “{arguments.name}”" if arguments.name else "Listed the flows"
    ),
)
def list_flows(context: ToolContext, arguments: ListFlowsArguments) -> ToolOutput:
    flows = context.view.flows()
    # Small models fill in any argument that they are offered, so a wrong name gets the list.
    if flows.find(arguments.name):
        status = flows.get(arguments.name)
        return ToolOutput(ToolFact(outline(status.flow)), ToolFact(_runs(status)))
    lines = [
        f"“{one.flow.name}”: {one.flow.select.words}, into {one.flow.target}. "
        f"{in_words(one.flow.schedule)}. {_runs(one)}"
        for one in flows.list()
    ]
    if not lines:
        return ToolOutput(ToolFact("There are no flows yet. save_flow creates one."))
    unknown = [f"No flow is called “{arguments.name}”."] if arguments.name else []
    return ToolOutput(*unknown, *map(ToolFact, lines), more=lambda kept: "Ask for one by name.")


def _runs(status: FlowStatus) -> str:
    last = status.last
    past = f"Last run {local_time(last.started)}: {last.state}." if last else "It has not run yet."
    return past + (f" Next run {local_time(status.next_time)}." if status.next_time else "")
