import re
from collections.abc import Sequence

from pydantic import Field

from strongroom_core.agent.tools.spreadsheets import is_spreadsheet, sheet_passages
from strongroom_core.agent.tools.tool import Arguments, ToolContext, ToolFact, ToolOutput, tool
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.library.store.documents import StoredDocument


class ReadDocumentArguments(Arguments):
    document: str = Field(min_length=1, description="Passage number, file name or path")
    outline: bool = Field(False, description="Headings only")
    section: str = Field("", description="A heading")
    pages: str = Field("", description="Such as 3-5")
    start: int = Field(1, ge=1, description="Part to continue from")


@tool(
    ReadDocumentArguments,
    "Read one document, or its outline, a section or pages. Returns its passages in order.",
    step=lambda arguments: " ".join(
        [
            "Read the outline of" if arguments.outline else "Read",
            f"source {arguments.document}"
            if arguments.document.strip("[]").isdecimal()
            else arguments.document.replace("\\", "/").rpartition("/")[2],
        ]
    ),
)
def read_document(context: ToolContext, arguments: ReadDocumentArguments) -> ToolOutput:
    document = context.document(arguments.document)
    parts = _outline(document) if arguments.outline else _chosen(document, arguments)
    about = f"{document.path}: {len(parts)} {'headings' if arguments.outline else 'parts'}"
    about += f", in a document of {document.pages} pages." if document.pages else "."
    if document.problem:
        about += f" Not all of it could be read: {document.problem.detail}"
    if arguments.start > len(parts):
        return ToolOutput(f"{about} There is nothing from part {arguments.start} on.")
    return ToolOutput(
        ToolFact(about),
        *parts[arguments.start - 1 :],
        more=lambda kept: f"To go on, repeat the call with start={arguments.start + kept - 1}.",
    )


def _outline(document: StoredDocument) -> Sequence[str | Passage]:
    return [
        ToolFact(
            f"{'#' * block.level} {block.text}" + (f" (p. {block.page})" if block.page else "")
        )
        for block in document.blocks
        if block.kind == "heading"
    ]


def _chosen(document: StoredDocument, arguments: ReadDocumentArguments) -> Sequence[str | Passage]:
    passages = list(document.passages)
    if is_spreadsheet(document.path):
        passages = sheet_passages(document) or passages
    if arguments.pages:
        pages = _page_range(arguments.pages, document)
        passages = [passage for passage in passages if passage.page in pages]
    if arguments.section:
        passages = _in_section(passages, arguments.section)
    return passages


def _page_range(text: str, document: StoredDocument) -> range:
    found = re.fullmatch(r"(\d{1,6})(?: ?(?:-|–|to) ?(\d{1,6}))?", text)
    if not found:
        raise StrongroomError("Write pages as one number or one range, such as 3 or 3-5.")
    if not document.pages:
        raise StrongroomError("This document has no pages. Ask for a section, or read it whole.")
    if int(found[1]) > document.pages:
        raise StrongroomError(f"This document has only {document.pages} pages.")
    return range(int(found[1]), int(found[2] or found[1]) + 1)


def _in_section(passages: list[Passage], section: str) -> list[Passage]:
    wanted = " ".join(section.lstrip("# ").casefold().split())
    partly = [each for each in passages if wanted in " > ".join(each.headings).casefold()]
    exactly = [each for each in partly if wanted in map(str.casefold, each.headings)]
    if not partly:
        raise NotFoundError(f'There is no section "{section}". Ask for the outline to see them.')
    return exactly or partly
