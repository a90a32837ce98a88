from strongroom_core.proposals.actions.change_setting import CHANGEABLE, ChangeSetting
from strongroom_core.tools.tool import Arguments, Result, Tool, ToolContext


class Change(Arguments):
    key: str
    value: str


def change_setting(context: ToolContext, arguments: Change) -> Result:
    return context.propose(ChangeSetting(key=arguments.key, value=arguments.value))


TOOL = Tool(
    name="change_setting",
    description=f"Change one of: {', '.join(CHANGEABLE)}.",
    arguments=Change,
    returns="a proposal.",
    run=change_setting,
    step=lambda arguments: f"Proposed a change to {arguments.key}",
    proposes=True,
)
