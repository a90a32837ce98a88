"""Makes the flow that would keep a table up to date."""

from strongroom_core.base.documents.scope import Scope
from strongroom_core.search.service import Search
from strongroom_core.work.flows.definition import Flow, flow_from
from strongroom_core.work.workspace.table import Table

WEEKLY = "0 7 * * 1"


def flow_for(table: Table, search: Search) -> Flow:
    """It takes the same columns weekly, from the source of the table's rows if they have one."""
    paths = tuple(row.path for row in table.rows if row.path)
    sources = {row.source for row in search.documents("", Scope(paths=paths))} if paths else set()
    fields = [
        {"name": column.name, "type": column.type, "description": column.description}
        for column in table.columns
    ]
    return flow_from(
        {
            "name": table.name,
            "select": {"source": sources.pop() if len(sources) == 1 else ""},
            "fields": fields,
            "row_for": table.row_for,
            "table": table.name,
            "schedule": WEEKLY,
        }
    )
