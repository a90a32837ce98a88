import time
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from strongroom_core.agent.tools.context import ReadOnlyView
from strongroom_core.agent.tools.tool import Arguments, ToolContext, ToolFact, ToolOutput, tool
from strongroom_core.base.paths import Paths
from strongroom_core.base.text.wording import counted
from strongroom_core.records.usage.ledger import money
from strongroom_core.records.usage.periods import period_at


@tool(
    Arguments,
    "Report disk use and spending. Returns figures.",
    step=lambda arguments: "Added up disk use and spending",
)
def report_usage(context: ToolContext, arguments: Arguments) -> ToolOutput:
    return ToolOutput(*map(ToolFact, [_disk(context.view.paths), *_spending(context.view)]))


def _disk(paths: Paths) -> str:
    index, own = (_megabytes(db.parent, f"{db.name}*") for db in (paths.corpus_db, paths.app_db))
    return (
        f"Disk use in {paths.home}: {_megabytes(paths.home, '**/*')} in all. The index takes "
        f"{index}, and conversations, notes and tables take {own}."
    )


def _megabytes(folder: Path, pattern: str) -> str:
    size = 0
    for file in folder.glob(pattern):
        with suppress(OSError):
            size += file.stat().st_size
    return f"{size / 1e6:,.1f} MB"


def _spending(view: ReadOnlyView) -> list[str]:
    settings = view.settings().allowance
    lines = []
    for period in dict.fromkeys(["day", settings.period]):
        rows = view.usage_since(period_at(time.time(), period).start)
        tokens = sum(row.call.input_tokens + row.call.output_tokens for row in rows)
        cost, by_flows = (
            money(sum((row.cost for row in chosen), Decimal()), settings.currency)
            for chosen in (rows, [row for row in rows if row.call.surface == "flows"])
        )
        lines.append(
            f"{'Today' if period == 'day' else f'This {period}'}: "
            f"{counted(len(rows), 'model call')}, {tokens:,} tokens, costing {cost}, "
            f"of which flows {by_flows}."
        )
    if statement := view.allowance():
        left = money(statement.left, settings.currency)
        return [*lines, f"Left to spend: {left}. The allowance renews on {statement.renews}."]
    return [*lines, "No allowance is set."]
