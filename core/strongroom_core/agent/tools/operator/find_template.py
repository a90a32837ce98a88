import re

from strongroom_core.agent.tools.tool import Arguments, ToolContext, ToolFact, ToolOutput, tool
from strongroom_core.work.flows.definition import Flow, templates


class FindTemplateArguments(Arguments):
    about: str = ""


@tool(
    FindTemplateArguments,
    "Find a ready-made flow. Returns templates.",
    step=lambda arguments: "Looked through the flow templates",
)
def find_template(context: ToolContext, arguments: FindTemplateArguments) -> ToolOutput:
    stems = {word[:5] for word in re.findall(r"\w{4,}", arguments.about.lower())}
    lines = sorted(map(_line, templates()), key=lambda line: -sum(s in line.lower() for s in stems))
    return ToolOutput("Give a name to save_flow as its template.", *map(ToolFact, lines))


def _line(flow: Flow) -> str:
    fields = ", ".join(field.name for field in flow.wanted)
    return f"{flow.name}: {flow.description}" + (f" Takes {fields}." if fields else "")
