from pydantic import Field

from strongroom_core.agent.tools.tool import Arguments, ToolContext, ToolFact, ToolOutput, tool

PAGE = 100


class ListDocumentsArguments(Arguments):
    query: str = Field("", description="Words that must all appear, or filters. Empty lists all")
    start: int = Field(1, ge=1, description="Position to continue from")


@tool(
    ListDocumentsArguments,
    "Only for which documents match, or how many. Reads none of them. Returns every path.",
    step=lambda arguments: (
        f"Listed the documents matching {arguments.query}"
        if arguments.query
        else "Listed all documents"
    ),
)
def list_documents(context: ToolContext, arguments: ListDocumentsArguments) -> ToolOutput:
    rows = context.view.search().documents(arguments.query, context.scope)
    coverage = context.view.search().coverage_note(context.scope)
    if not rows:
        return ToolOutput(f"The list is empty: 0 documents match. {coverage}")
    first = arguments.start
    listed = [
        f"{position}. {row.path} ({row.title})"
        + (f", and {len(row.copies)} identical" if row.copies else "")
        for position, row in enumerate(rows[first - 1 : first - 1 + PAGE], first)
    ]
    lines: list[str] = [ToolFact(line) for line in listed]
    copies = sum(len(row.copies) for row in rows)
    total = f"Total: {len(rows)} documents match" + (f", plus {copies} copies" if copies else "")

    def rest(shown: int) -> str:
        return f"This is not all of them: call again with start={first + shown}."

    if first - 1 + len(lines) < len(rows):
        lines.append(rest(len(lines)))
    return ToolOutput(ToolFact(f"{total}. {coverage}"), *lines, more=lambda kept: rest(kept - 1))
