"""Makes the flow that would keep a table up to date."""

from strongroom_core.base.documents.scope import Scope
from strongroom_core.search.service import Search
from strongroom_core.work.flows.definition import Flow, flow_from
from strongroom_core.work.workspace.table import Table

WEEKLY = "0 7 * * 1"


def flow_for(table: Table, search: Search) -> Flow:
    """Returns a weekly flow with the same columns, over the rows' source if they share one."""
    paths = tuple(row.path for row in table.rows if row.path)
    sources = {row.source for row in search.documents("", Scope(paths=paths))} if paths else set()
    return flow_from(
        {
            "name": table.name,
            "select": {"source": sources.pop() if len(sources) == 1 else ""},
            "fields": [column.as_data() for column in table.columns],
            "row_for": table.row_for,
            "table": table.name,
            "schedule": WEEKLY,
        }
    )
