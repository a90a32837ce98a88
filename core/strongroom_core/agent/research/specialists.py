"""The specialists. Each reads one document for one part of the plan, in a context of its own."""

from asyncio import to_thread
from dataclasses import dataclass, field, replace

from strongroom_core.agent.events import Working
from strongroom_core.agent.research import replies
from strongroom_core.agent.research.calls import ResearchCalls
from strongroom_core.agent.research.catalogue import Catalogue, mentions, name_lists, with_name
from strongroom_core.agent.research.findings import Finding, checked, states_something
from strongroom_core.agent.research.journal import Outcome, ResearchJournal
from strongroom_core.agent.research.passages import passages_to_read
from strongroom_core.agent.research.plan import MAX_PART_CHARS, Part, Plan
from strongroom_core.agent.research.sizes import Sizes, reply_tokens
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.services import Services
from strongroom_core.agent.tools.result import ToolOutput
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import NotFoundError, RefusedError
from strongroom_core.base.text.fences import fenced_passage, one_line
from strongroom_core.base.text.wording import counted
from strongroom_core.library.paths import file_name
from strongroom_core.models.llm.errors import ContextOverflowError
from strongroom_core.work.jobs.runner import ItemError

NOT_UNDERSTOOD = "The model's reply could not be understood."
OUT_OF_SCOPE = "It is no longer among this conversation's documents."


@dataclass
class Assignment:
    """One specialist's work. `search` is its own follow-up search, and empty for a first reading.

    `subject` is the name that the document is read for, and `question` is the part's, put for that
    name alone. `total` counts the document's passages, and `damage` says what else it has that
    gave no text. `outcome` is None until the model is asked.
    """

    part: Part
    path: str
    search: str = ""
    key: str = ""
    subject: str = ""
    question: str = ""
    total: int = 0
    damage: str = ""
    passages: list[Passage] = field(default_factory=list)
    outcome: Outcome | None = None
    findings: list[Finding] = field(default_factory=list)

    @property
    def problem(self) -> str:
        return self.outcome.problem if self.outcome else ""

    @property
    def is_silent(self) -> bool:
        """Whether the model offered nothing, as against offering what code then threw out."""
        said = self.outcome.statements if self.outcome else ()
        return not any(states_something(each.text, self.question) for each in said)


class Specialists:
    def __init__(
        self,
        state: RunState,
        services: Services,
        plan: Plan,
        catalogue: Catalogue,
        calls: ResearchCalls,
    ) -> None:
        self._state, self._services, self._plan = state, services, plan
        self._catalogue, self._calls = catalogue, calls
        self._journal, self._sizes = ResearchJournal(services), Sizes(state.context_tokens)

    async def read(self) -> list[Assignment]:
        """Makes every reading of the plan that the journal lacks, and checks what each found."""
        first = [Assignment(part, path) for part in self._plan.parts for path in part.paths]
        await self._read_all([(each, []) for each in first], "Searched")
        further = [
            (Assignment(each.part, each.path, each.outcome.search), each.passages)
            for each in first
            if each.outcome and each.outcome.search and len(each.passages) < each.total
        ]
        await self._read_all(further, "Searched again in")
        readings = [*first, *(each for each, _ in further)]
        numbers = {passage: number for number, passage in self._state.turn.passages.items()}
        for done, reading in enumerate(readings):
            self._state.emit(Working("Checking the findings", done, len(readings)))
            reading.findings = await to_thread(self._checked, reading, numbers)
        return readings

    async def _read_all(self, readings: list[tuple[Assignment, list[Passage]]], verb: str) -> None:
        """Each reading comes with the passages that its specialist has already seen."""
        state = self._state
        for done, (reading, seen) in enumerate(readings):
            state.emit(Working("Searching the documents", done, len(readings)))
            await to_thread(self._prepare, reading, seen)
        for part in self._plan.parts:
            if own := [each for each, _ in readings if each.part == part]:
                label = f"{verb} {counted(len(own), 'document')}: {part.question}"
                passages = (passage for each in own for passage in each.passages)
                await state.record_step("search_documents", label, ToolOutput(*passages))
        left = [each for each, _ in readings if each.outcome is None]
        done = len(readings) - len(left)

        async def step(reading: Assignment) -> None:
            nonlocal done
            label = f"Reading {file_name(reading.path)}"
            state.emit(Working(label, done, len(readings)))
            reading.outcome = await self._ask(reading)
            await to_thread(self._journal.keep, self._plan, reading.key, reading.outcome)
            done += 1
            state.emit(Working("Reading the documents", done, len(readings)))

        await self._calls.for_each(left, step)

    def _prepare(self, reading: Assignment, seen: list[Passage]) -> None:
        """Gives a reading its passages: those that it read before, if the journal has it."""
        part, path = reading.part, reading.path
        try:
            if path not in self._catalogue:
                raise NotFoundError(OUT_OF_SCOPE)
            document = self._services.library().document(path)
        except (NotFoundError, RefusedError) as error:
            reading.outcome = Outcome(problem=str(error))
            return
        reading.total = len(document.passages)
        reading.damage = document.problem.detail if document.problem else ""
        reading.key = self._journal.reading_key(part, path, reading.search)
        subjects = self._catalogue.subjects(part.question)
        subjects = subjects or self._catalogue.subjects(self._plan.question)
        own = [name for name, paths in subjects if path in paths]
        others = [] if own else [name for name, _ in subjects if mentions(document.text, name)]
        names, reading.subject = [name for name, _ in subjects], " and ".join(own or others)
        is_one_list = reading.subject and len(set(name_lists(part.question, names))) == 1
        reading.question = (
            with_name(part.question, names, reading.subject) if is_one_list else part.question
        )
        at = {(each.start, each.end): each for each in document.passages}
        kept = self._journal.outcome(self._plan, reading.key)
        if kept and all(span in at for span in kept.spans):
            reading.passages, reading.outcome = [at[span] for span in kept.spans], kept
            return
        # A document's own subject is on every page, so its name would only mislead the search.
        queries = [reading.search] if reading.search else [part.question, part.keywords]
        reading.passages = passages_to_read(
            self._services.search(),
            document,
            [" ".join([with_name(query, names, ""), *others]).strip() for query in queries],
            self._sizes.reading_tokens,
            {(each.start, each.end) for each in seen},
        )
        if not reading.passages:
            reading.outcome = Outcome()
            self._journal.keep(self._plan, reading.key, reading.outcome)

    async def _ask(self, reading: Assignment) -> Outcome:
        sizes = self._sizes
        may_search = sizes.is_large and not reading.search and len(reading.passages) < reading.total
        prompts = ["research-read", "research-search"] if may_search else ["research-read"]
        schema = replies.statements_schema("findings", sizes.findings, with_search=may_search)
        try:
            task = self._task(reading)
            reply = await self._calls.ask(prompts, task, schema, reply_tokens(sizes.findings))
        except ItemError as error:
            if isinstance(error.__cause__, ContextOverflowError) and len(reading.passages) > 1:
                del reading.passages[len(reading.passages) // 2 :]
                return await self._ask(reading)
            return Outcome(problem=str(error))
        if (statements := replies.read_statements(reply, reading.question)) is None:
            return Outcome(problem=NOT_UNDERSTOOD)
        spans = tuple((each.start, each.end) for each in reading.passages)
        search = replies.read_search(reply) if may_search else ""
        # A server that ignores the schema may give any number.
        kept = tuple(statements[: 2 * sizes.findings])
        is_cut = reply.finish == "length" or len(kept) < len(statements)
        return Outcome(kept, spans, search, is_cut=is_cut)

    def _task(self, reading: Assignment) -> str:
        name = file_name(reading.path)
        passages = (
            fenced_passage(number, replace(each, title=name).label, each.text_with_header)
            for number, each in enumerate(reading.passages, 1)
        )
        lines = [f"Question: {reading.question}"]
        # A small model would answer the whole request, and for every name in it.
        is_safe = self._sizes.is_large or not reading.subject
        if is_safe and reading.part.question != self._plan.question:
            request = one_line(self._plan.question)[:MAX_PART_CHARS]
            lines.insert(0, f"Only for context, the whole request is: {request}")
        lines.append(f"Give at most {self._sizes.findings} short findings that answer it.")
        if reading.subject:
            lines.append(f'Begin each with "{reading.subject}".')
        return "\n\n".join([*passages, "\n".join(lines)])

    def _checked(self, reading: Assignment, numbers: dict[Passage, int]) -> list[Finding]:
        if not (reading.outcome and reading.outcome.statements):
            return []
        sources = self._state.turn.passages
        shown = [[numbers[each]] for each in reading.passages]
        statements, question = reading.outcome.statements, reading.question
        return list(checked(self._services.verifier(), statements, shown, sources, question))
