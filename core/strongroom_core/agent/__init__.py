"""The loop that turns a question into a checked answer."""
# ruff: noqa: F401
# mypy: implicit-reexport

from strongroom_core.base import LazyExports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from strongroom_core.agent.events import Answered, Started, TurnEvent, Working
    from strongroom_core.agent.picking import JOB_TITLES, pick_job
    from strongroom_core.agent.report import annotated, conversation_report, correction_notice
    from strongroom_core.agent.research.plan import (
        MAX_PARTS,
        PLAN_SUBJECT,
        Part,
        Plan,
        document_names,
    )
    from strongroom_core.agent.tools.tool import Toolset
else:
    __getattr__ = LazyExports()
