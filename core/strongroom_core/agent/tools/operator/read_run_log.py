from collections import defaultdict
from pathlib import PurePath

from strongroom_core.agent.tools.tool import Arguments, ToolContext, ToolFact, ToolOutput, tool
from strongroom_core.base.errors import NotFoundError
from strongroom_core.work.flows.runs import FlowRun, LogLine
from strongroom_core.work.flows.schedule import local_time

OTHER_RUNS = 5
FILES_NAMED = 3


class ReadRunLogArguments(Arguments):
    flow: str = ""
    run: int = 0


@tool(
    ReadRunLogArguments,
    "Find why a run failed, or what it did. Returns its log.",
    step=lambda args: f"Read the log of “{args.flow}”" if args.flow else "Read the run logs",
)
def read_run_log(context: ToolContext, arguments: ReadRunLogArguments) -> ToolOutput:
    """Reads the run that is named, or else the latest that failed, which people ask about."""
    flows = context.view.flows()
    # Asked about "last night's run", a model tends to make up the flow's name.
    named = flows.find(arguments.flow)
    names = [named.name] if named else [status.flow.name for status in flows.list()]
    runs = sorted(((r, n) for n in names for r in flows.runs(n)), key=lambda pair: -pair[0].id)
    if not runs:
        raise NotFoundError(f"{f'“{named.name}” has not' if named else 'No flow has'} run yet.")
    asked = [pair for pair in runs if pair[0].id == arguments.run]
    failed = [pair for pair in runs if pair[0].went_wrong or pair[0].failed]
    run, name = (asked or failed or runs)[0]
    others = [_heading(*pair) for pair in runs[:OTHER_RUNS] if pair[0] != run]
    unknown = [f"No flow is called “{arguments.flow}”."] if arguments.flow and not named else []
    lines = [f"{_heading(run, name)} {run.counts}. {run.reason}".strip()]
    lines += _grouped([line for line in flows.log(run) if line.text != run.sentence])
    if others:
        lines.append("Other recent runs:\n" + "\n".join(others))
    return ToolOutput(
        *unknown, *map(ToolFact, lines), more=lambda kept: "The Flows page has the whole log."
    )


def _heading(run: FlowRun, name: str) -> str:
    return f"Run {run.id} of “{name}”, {local_time(run.started)}: {run.state}."


def _grouped(log: list[LogLine]) -> list[str]:
    """Problems first, and each sentence once, however many documents it was said of."""
    files: dict[str, list[str]] = defaultdict(list)
    for line in sorted(log, key=lambda line: not line.problem):
        files[line.text] += [PurePath(line.path).name] if line.path else []
    lines = []
    for text, names in files.items():
        more = f" and {len(names) - FILES_NAMED:,} more" if len(names) > FILES_NAMED else ""
        lines.append(f"{', '.join(names[:FILES_NAMED])}{more}: {text}" if names else text)
    return lines
