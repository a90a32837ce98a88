from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from strongroom_core.agent.sizes import passages_per_search
from strongroom_core.agent.tools.spreadsheets import is_spreadsheet, with_sheets_as_columns
from strongroom_core.agent.tools.tool import Arguments, Names, ToolContext, ToolOutput, tool
from strongroom_core.base.documents.passage import Passage
from strongroom_core.models.llm.tokens import is_large

PER_DOCUMENT = 3
DEEPEST_RESULT = 200
WHOLE_SECTIONS = 3
SECTION_CHARS = 6000


class SearchDocumentsArguments(Arguments):
    query: str = Field(
        min_length=1,
        description='Key words. Also "exact phrase", -word, type:pdf, in:SOURCE, path:TEXT, '
        "tag:NAME, from:NAME, to:NAME, author:NAME, after:2025-01-31, before:2026",
    )
    documents: Names = Field([], description="Only in these files")
    start: int = Field(1, ge=1, le=DEEPEST_RESULT, description="Result to continue from")
    # Set by the search that opens a turn, whose text is a person's question and not a query.
    as_question: SkipJsonSchema[bool] = False


@tool(
    SearchDocumentsArguments,
    "Search the library. Returns the best few passages, not every match.",
    step=lambda arguments: (
        "Searched the library" if arguments.as_question else f"Searched for {arguments.query}"
    ),
)
def search_documents(context: ToolContext, arguments: SearchDocumentsArguments) -> ToolOutput:
    scope = context.scope_of(arguments.documents)
    count, skipped = passages_per_search(context.context_tokens), arguments.start - 1
    # Within a few documents, none can crowd out the rest. It must not change from page to page.
    per_document = DEEPEST_RESULT if len(scope.paths) == 1 else max(PER_DOCUMENT, count // 4)
    found, note, gaps = context.view.search().passages_with_note(
        arguments.query,
        limit=skipped + count + 1,
        scope=scope,
        per_document=per_document,
        per_named=count,
        question=arguments.as_question,
    )
    note = f"{gaps} {note}".strip()
    page = found[skipped : skipped + count]
    if not page:
        other = "no more passages match" if found else "no passage matches"
        return ToolOutput(
            f"The search found nothing: {other}. {gaps or 'Other words may find more.'}", gaps=gaps
        )
    passages = with_sheets_as_columns(context, page, arguments.query)
    if is_large(context.context_tokens):
        passages = _with_sections(context, passages)

    def more(kept: int) -> str:
        shown = set(items[:kept])
        cut = (n for n, each in enumerate(page) if each in passages and each not in shown)
        start = arguments.start + max(next(cut, len(page)), 1)
        return f"For more, repeat the search with start={start}."

    items: list[str | Passage] = [note, *passages] if note else [*passages]
    # Told that there is more, a small model pages on until its rounds are gone.
    is_invited = not arguments.as_question and (skipped or is_large(context.context_tokens))
    if len(found) > skipped + count and is_invited:
        items.append(more(len(items)))
    return ToolOutput(*items, more=more, gaps=gaps)


def _with_sections(context: ToolContext, passages: list[Passage]) -> list[Passage]:
    """Adds the rest of the best passages' sections. They come last, and so are the first to go."""
    best = [each for each in passages[:WHOLE_SECTIONS] if not is_spreadsheet(each.path)]
    return list(dict.fromkeys([*passages, *(p for each in best for p in _section(context, each))]))


def _section(context: ToolContext, passage: Passage) -> list[Passage]:
    """The passages under the same heading, or of a long section those nearest to this one."""
    everything = context.view.library().document(passage.path).passages
    if passage not in everything:
        return [passage]
    first = last = everything.index(passage)
    for _ in everything:
        before = (first, last)
        for low, high in ((first, last + 1), (first - 1, last)):
            low, high = min(low, first), max(high, last)
            if (
                0 <= low <= high < len(everything)
                and everything[low].heading == everything[high].heading == passage.heading
                and everything[high].end - everything[low].start <= SECTION_CHARS
            ):
                first, last = low, high
        if before == (first, last):
            break
    return everything[first : last + 1]
