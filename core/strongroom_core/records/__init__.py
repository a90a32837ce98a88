"""What is recorded of the work: conversations, usage, the audit log and error logs."""
# ruff: noqa: F401
# mypy: implicit-reexport

from strongroom_core.base import LazyExports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from strongroom_core.records.audit import AuditRow
    from strongroom_core.records.conversations.sessions import Session
    from strongroom_core.records.conversations.transcript import (
        JobName,
        Question,
        ToolResult,
        TurnNotice,
        TurnResult,
    )
    from strongroom_core.records.conversations.turns import Turn
    from strongroom_core.records.usage.allowance import AllowanceStatement
    from strongroom_core.records.usage.ledger import DayTotal, money
    from strongroom_core.records.usage.periods import midnight
else:
    __getattr__ = LazyExports()
