from pydantic import Field

from strongroom_core.agent.tools.tool import Arguments, Names, ToolContext, ToolOutput, tool
from strongroom_core.base.errors import StrongroomError
from strongroom_core.work.proposals.actions.tag_documents import TagDocuments
from strongroom_core.work.workspace.tags import clean_tag


class TagDocumentsArguments(Arguments):
    query: str = Field(description="Words that must all appear, or filters. Empty for all")
    tag: str = Field(description="The tag that the user named, or else the query")
    documents: Names = Field([], description="Only these files")
    remove: bool = False


@tool(
    TagDocumentsArguments,
    "Tag every document that matches. Returns a proposal.",
    step=lambda arguments: (
        f"Proposed {'removing ' if arguments.remove else ''}the tag “{arguments.tag}”"
    ),
    proposes=True,
)
def tag_documents(context: ToolContext, arguments: TagDocumentsArguments) -> ToolOutput:
    tag = clean_tag(arguments.tag)
    rows = context.view.search().documents(arguments.query, context.scope_of(arguments.documents))
    if not rows:
        raise StrongroomError(f"No document matches {arguments.query or 'here'}. Try fewer words.")
    paths = tuple((row.path, *row.copies) for row in rows)
    return context.propose(
        TagDocuments(tag=tag, query=arguments.query, paths=paths, remove=arguments.remove)
    )
