from pathlib import Path

from pydantic import Field

from strongroom_core.agent.tools.tool import Arguments, ToolContext, ToolOutput, tool
from strongroom_core.base.errors import StrongroomError
from strongroom_core.library.paths import absolute
from strongroom_core.library.sites.addresses import is_address
from strongroom_core.work.proposals.actions.index_source import AddSource, RefreshSource
from strongroom_core.work.workspace.names import name_key


class IndexSourceArguments(Arguments):
    source: str = Field(description="Its name, a full path or a URL")


@tool(
    IndexSourceArguments,
    "Add a folder as a source, or refresh a source. Returns a proposal.",
    step=lambda arguments: f"Proposed to read {arguments.source}",
    proposes=True,
)
def index_source(context: ToolContext, arguments: IndexSourceArguments) -> ToolOutput:
    wanted, sources = arguments.source.strip('"'), context.view.library().own_sources()
    if is_address(wanted):
        return context.propose(AddSource(path=wanted))
    is_path = wanted.isprintable() and (Path(wanted).is_absolute() or wanted[:2] in ("~/", "~\\"))
    for source in sources:
        is_same_path = is_path and Path(source.path) == Path(absolute(wanted))
        if is_same_path or name_key(source.name) == name_key(wanted):
            return context.propose(RefreshSource(name=source.name))
    if not is_path:
        names = ", ".join(source.name for source in sources) or "none yet"
        raise StrongroomError(
            f"“{wanted}” is neither a source nor a full path. Sources: {names}. "
            "To add one, ask the user for its full path."
        )
    return context.propose(AddSource(path=absolute(wanted)))
