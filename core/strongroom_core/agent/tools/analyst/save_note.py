from collections.abc import Mapping

from pydantic import Field

from strongroom_core.agent.tools.tool import Arguments, ToolContext, ToolOutput, tool
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.citation_markers import cited_numbers, resolve
from strongroom_core.work.proposals.actions.save_note import SaveNote
from strongroom_core.work.workspace.names import clean_name

MAX_CHARS = 200_000


class SaveNoteArguments(Arguments):
    title: str
    text: str = Field(min_length=1, max_length=MAX_CHARS, description="Markdown, citing like [1]")
    append: bool = Field(False, description="Add to the note's end")


@tool(
    SaveNoteArguments,
    "Save or change a note, when the user asks. Returns a proposal.",
    step=lambda arguments: f"Proposed the note “{arguments.title}”",
    proposes=True,
)
def save_note(context: ToolContext, arguments: SaveNoteArguments) -> ToolOutput:
    name = clean_name(arguments.title, "note")
    old = context.view.note(name) if arguments.append else None
    cited = {n: context.cited[n] for n in cited_numbers(arguments.text) if n in context.cited}
    taken = old.citations if old else {}
    numbers = _free_numbers(cited, taken)
    citations = {numbers[number]: passage for number, passage in cited.items()}
    # A claim's evidence may be in a passage that the model read and did not cite.
    others = {n: passage for n, passage in context.cited.items() if n not in cited}
    spare = _free_numbers(others, taken | citations)
    citations |= {spare[number]: passage for number, passage in others.items()}
    text = resolve(arguments.text, numbers)
    action = SaveNote(name=name, text=text, citations=citations, append=arguments.append)
    return context.propose(action.until(context.stop))


def _free_numbers(cited: Mapping[int, Passage], taken: Mapping[int, Passage]) -> dict[int, int]:
    """The conversation's numbers, except where the note uses one for another passage."""
    held = {passage: number for number, passage in taken.items()}
    highest = max([0, *cited, *taken])
    numbers = {}
    for number, passage in cited.items():
        if passage not in held and number in taken:
            held[passage] = highest = highest + 1
        numbers[number] = held.get(passage, number)
    return numbers
