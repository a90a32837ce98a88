from pydantic import Field

from strongroom_core.agent.tools.tool import Arguments, Names, ToolContext, ToolOutput, tool
from strongroom_core.work.extraction.fields import FieldLines, field_from_text
from strongroom_core.work.proposals.actions.extract_table import ExtractTable


class ExtractTableArguments(Arguments):
    table: str = Field(description="Name for the table")
    fields: FieldLines = Field(description='Columns, like "owner" or "cost (number): yearly fee"')
    query: str = Field("", description="Words that must all appear, or filters")
    documents: Names = Field([], description="Only these files")
    row_for: str = Field("", description='Like "event". Empty for one row a document')


@tool(
    ExtractTableArguments,
    "Use to give the same fields for each of many documents, in a table. Returns a proposal.",
    step=lambda arguments: f"Proposed the table “{arguments.table}”",
    proposes=True,
)
def extract_table(context: ToolContext, arguments: ExtractTableArguments) -> ToolOutput:
    fields = [field_from_text(text) for text in arguments.fields]
    return context.propose(
        ExtractTable.of_matches(
            context.view.search(),
            context.view.settings().work.max_documents,
            arguments.table,
            fields,
            arguments.query,
            context.scope_of(arguments.documents),
            context.surface,
            arguments.row_for,
        )
    )
