from collections.abc import Iterator

from pydantic import Field

from strongroom_core.agent.comparison.differences import Comparer, Comparison, Difference
from strongroom_core.agent.comparison.listing import passage_of
from strongroom_core.agent.comparison.subject import Selection
from strongroom_core.agent.comparison.wording import (
    caveats,
    changed_values,
    headline,
    ignored_changes,
)
from strongroom_core.agent.tools.tool import Arguments, ToolContext, ToolFact, ToolOutput, tool
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.fences import one_line


class CompareDocumentsArguments(Arguments):
    old: str = Field(min_length=1, description="Passage number, file name or path")
    new: str = Field(min_length=1)
    section: str = Field("", description="A heading")
    pages: str = Field("", description="Such as 3-5")
    start: int = Field(1, ge=1, description="Part to continue from")


@tool(
    CompareDocumentsArguments,
    "Find what changed between two documents or revisions. Returns every difference.",
    step=lambda arguments: "Compared two documents",
)
def compare_documents(context: ToolContext, arguments: CompareDocumentsArguments) -> ToolOutput:
    old, new = context.document(arguments.old), context.document(arguments.new)
    selection = Selection(arguments.section, arguments.pages)
    comparison = Comparer(old, new, context.stop).compare(selection, selection)
    about = " ".join([headline(comparison), ignored_changes(comparison), *caveats(comparison)])
    parts = [
        part
        for number, difference in enumerate(comparison.differences, 1)
        for part in _parts(comparison, number, difference)
    ]
    return ToolOutput(
        ToolFact(one_line(about)),
        *parts[arguments.start - 1 :],
        more=lambda kept: f"For the rest, repeat the call with start={arguments.start + kept - 1}.",
        subject=comparison.subject,
    )


def _parts(comparison: Comparison, number: int, difference: Difference) -> Iterator[str | Passage]:
    """Each side is introduced by its file's name, since two versions share a title."""
    values = "; ".join(changed_values(difference))
    said = f"Difference {number}, {difference.change}" + (f": {values}." if values else ".")
    if difference.old:
        yield f"{said} {comparison.old.name} said:"
        yield passage_of(difference.old)
    if difference.new:
        yield f"{'' if difference.old else said} {comparison.new.name} says:".strip()
        yield passage_of(difference.new)
