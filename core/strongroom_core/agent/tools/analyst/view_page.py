from asyncio import to_thread

from pydantic import Field

from strongroom_core.agent.tools.tool import Arguments, ToolContext, ToolOutput, tool
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import StrongroomError
from strongroom_core.library.paths import file_name
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.models.llm.messages import Message, ModelPicture, Request
from strongroom_resources import prompt

_SHOWN_TYPES = ("pdf", "png", "jpg")
_REPLY_TOKENS = 1024


class ViewPageArguments(Arguments):
    document: str = Field(min_length=1, description="Passage number, file name or path")
    page: int = Field(0, ge=0)
    question: str = Field(min_length=1, max_length=1000)


def _step(arguments: ViewPageArguments) -> str:
    number = arguments.document.strip("[] ")
    name = f"source {number}" if number.isdecimal() else file_name(arguments.document)
    return f"Looked at page {arguments.page} of {name}" if arguments.page else f"Looked at {name}"


@tool(
    ViewPageArguments,
    "Look at a PDF page or a picture file, to answer a question on a [Figure].",
    step=_step,
    needs_images=True,
)
async def view_page(context: ToolContext, arguments: ViewPageArguments) -> ToolOutput:
    if context.ask is None:
        raise StrongroomError("A page can be looked at only in a conversation with a model.")
    document, page, picture = await to_thread(_picture, context, arguments)
    asked = Message("user", f"{prompt('view-page')}\n\n{arguments.question}", picture=picture)
    reply = await context.ask(Request([asked], max_tokens=_REPLY_TOKENS))
    read = Passage(
        document.path,
        document.title,
        "",
        page,
        reply.text,
        0,
        0,
        document.digest,
        is_from_picture=True,
        page_label=document.page_labels.get(page or 0, ""),
    )
    return ToolOutput(read, *(["(The reading was cut short.)"] * (reply.finish == "length")))


def _picture(
    context: ToolContext, arguments: ViewPageArguments
) -> tuple[StoredDocument, int | None, ModelPicture]:
    document = context.document(arguments.document)
    name = file_name(document.path)
    if document.packed:
        origin = "the site library" if document.is_published else "a pack"
        raise StrongroomError(f"{name} is in {origin}, whose pages cannot be looked at.")
    if document.type not in _SHOWN_TYPES:
        raise StrongroomError(
            f"{name} cannot be looked at: it is {document.type.upper()}, and only PDF, PNG and "
            "JPEG can be. Tell the user to open it."
        )
    page = _page(context, arguments, document) if document.type == "pdf" else None
    media_type, data = context.view.previews().picture(document.path, document.digest, page or 1)
    context.stop.check()
    return document, page, ModelPicture.of(media_type, data)


def _page(context: ToolContext, arguments: ViewPageArguments, document: StoredDocument) -> int:
    """The page that was named, or else that of the passage that was."""
    number = arguments.document.strip("[] ")
    cited = (each.page for n, each in context.cited.items() if str(n) == number)
    page = arguments.page or next(cited, None) or (1 if document.pages == 1 else 0)
    if not 1 <= page <= (document.pages or 0):
        raise StrongroomError(f"Give a page from 1 to {document.pages}.")
    return page
