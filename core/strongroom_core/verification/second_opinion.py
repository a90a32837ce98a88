"""Asks the site's model about the claims that the local checks left open."""

import asyncio
import re
import threading
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from strongroom_core.base.config.config import Config
from strongroom_core.base.documents.claims import Claim
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.events import Surface
from strongroom_core.base.text.markdown_sentences import Sentence, sentences
from strongroom_core.base.text.quotations import folded_words
from strongroom_core.models.llm.client import ModelClient
from strongroom_core.models.llm.connection_test import Check
from strongroom_core.models.llm.errors import ModelError, NoAnswerError, ReplyLimitError
from strongroom_core.models.llm.messages import Reply, Request
from strongroom_core.models.llm.tokens import estimate_prompt
from strongroom_core.verification.second_opinion_exam import (
    ExamResult,
    ExamResults,
    exam_form,
    grade,
)
from strongroom_core.verification.second_opinion_form import IDS, Opinion, OpinionForm
from strongroom_core.verification.verifier import Verifier

# Of the prompt and the reply together, however large the model's context.
MAX_TOKENS = 12_000
# The passages that are sent for a claim, beside those that it cites.
UNCITED_PASSAGES = 2
# A slow model's exam must not use up the time that `doctor` has for all of the server's checks.
DOCTOR_SECONDS = 60
_EXAM_POLL_SECONDS = 0.1

Observer = Callable[[Request, Reply | ModelError], Awaitable[None]]


class Review(NamedTuple):
    """All of the claims, in their order. `notice` tells the user why no opinion was had."""

    claims: list[Claim]
    notice: str = ""


@dataclass
class _Calls:
    """Sends the requests of one review, and takes their tokens from its budget."""

    model: ModelClient
    template: Request
    observe: Observer | None = None

    async def send(self, form: OpinionForm) -> Reply:
        request = form.request(self.template)
        if (budget := request.token_budget) is not None:
            if budget < _tokens(request):
                raise StrongroomError("The turn has too few tokens left (agent.max_tokens).")
            request = replace(request, token_budget=budget - estimate_prompt(request.messages))
        try:
            reply = await self.model.chat(request)
        except ModelError as error:
            if self.observe:
                await self.observe(request, error)
            raise
        if budget is not None:
            left = budget - reply.input_tokens - reply.output_tokens
            self.template = replace(self.template, token_budget=left)
        if self.observe:
            await self.observe(request, reply)
        return reply


@dataclass(frozen=True)
class SecondOpinion:
    _config: Config
    _model: ModelClient
    _verifier: Callable[[], Verifier]
    _results: ExamResults
    # Not asyncio's lock, which serves only one event loop.
    _examining: threading.Lock = field(default_factory=threading.Lock)

    async def review(
        self,
        text: str,
        claims: Sequence[Claim],
        sources: Mapping[int, Passage],
        template: Request,
        *,
        question: str = "",
        observe: Observer | None = None,
    ) -> Review:
        """Settles open claims with one model call, after the exam if the model has yet to sit it.

        `claims` are the Verifier's for this text and these sources. `template` says whom to
        charge, as in `Request((), surface="flows", purpose="action")`. `observe` hears of each
        call. Claims that do not fit into the one call keep their verdicts, as all do if it fails.
        Cancel the task to stop it.
        """
        unchanged = list(claims)
        sources = {n: passage for n, passage in sources.items() if not passage.is_from_picture}
        if not (sources and any(c.is_open for c in claims) and await to_thread(self._is_on)):
            return Review(unchanged)
        calls = _Calls(self._model, template, observe)
        settings = self._config.current
        is_job = template.purpose == "action"
        seconds = settings.work.max_call_seconds if is_job else settings.agent.max_seconds
        try:
            async with asyncio.timeout(seconds):
                return await self._review(calls, text, unchanged, sources, question)
        except TimeoutError:
            why = f"The model did not finish in {seconds:g} s."
        except StrongroomError as error:
            why = str(error)
        return Review(unchanged, f"There is no second opinion, so the local checks stand. {why}")

    async def test(self, surface: Surface) -> list[Check]:
        """Sets the exam afresh, since another model may now answer to the same name.

        A command waits only so long, and then shows the last result.
        """
        if not await to_thread(self._is_on):
            return []
        calls = _Calls(self._model, Request((), surface=surface))
        try:
            model = await self._model.model_for(calls.template)
            result = await to_thread(self._results.get, self._config.current.model.endpoint, model)
            with suppress(TimeoutError):
                async with asyncio.timeout(DOCTOR_SECONDS if surface == "cli" else None):
                    model, result = await self._examine(calls)
        except StrongroomError as error:
            return [Check("Second opinion", None, f"The exam could not be held. {error}")]
        if result is None:
            detail = f"{model} did not finish the exam for checking claims in {DOCTOR_SECONDS} s."
            return [Check("Second opinion", None, f"{detail} It sits it when it is first needed.")]
        return [Check("Second opinion", result.is_pass or None, result.describe(model))]

    def _is_on(self) -> bool:
        return self._config.current.verification.second_opinion and not self._model.unavailable()

    async def _review(
        self,
        calls: _Calls,
        text: str,
        claims: list[Claim],
        sources: Mapping[int, Passage],
        question: str,
    ) -> Review:
        endpoint = self._config.current.model.endpoint
        room = min(await self._model.context_tokens(calls.template.surface), MAX_TOKENS)
        form = await to_thread(self._form, text, claims, sources, question, room)
        if not form.asked:
            return Review(claims)
        result, notice = await self._qualification(calls, endpoint)
        if not result.is_pass:
            return Review(claims, notice)
        reply = await calls.send(form)
        record = await to_thread(self._results.get, endpoint, reply.model)
        if not (record and record.is_pass):
            raise StrongroomError(f"{reply.model} replied, and it has not passed the exam.")
        return Review(await to_thread(self._settled, claims, form, reply.text))

    async def _qualification(self, calls: _Calls, endpoint: str) -> tuple[ExamResult, str]:
        """The model's result, and that in words if it had to sit the exam just now."""
        model = await self._model.model_for(calls.template)
        while not self._examining.acquire(blocking=False):
            await asyncio.sleep(_EXAM_POLL_SECONDS)
        try:
            if result := await to_thread(self._results.get, endpoint, model):
                return result, ""
            model, result = await self._examine(calls)
            return result, result.describe(model)
        finally:
            self._examining.release()

    async def _examine(self, calls: _Calls) -> tuple[str, ExamResult]:
        """Sets the exam, and records the result for the model that replied. An outage raises."""
        endpoint, form = self._config.current.model.endpoint, exam_form()
        try:
            reply = await calls.send(form)
        except (NoAnswerError, ReplyLimitError):
            reply = Reply("", model=await self._model.model_for(calls.template))
        result = grade(form.read(reply.text))
        await to_thread(self._results.put, endpoint, reply.model, result)
        return reply.model, result

    def _form(
        self,
        text: str,
        claims: Sequence[Claim],
        sources: Mapping[int, Passage],
        question: str,
        room: int,
    ) -> OpinionForm:
        """The open claims that fit into `room` tokens, with the passages that they need."""
        spans = {(claim.start, claim.end) for claim in claims if claim.is_open}
        found = sentences(text, sources)
        # A draft is a user's own text, which the site's rules may keep from the model.
        rules = self._config.current.guardrails.input_patterns.values()
        words = {number: set(folded_words(each.text)) for number, each in sources.items()}
        form = OpinionForm([], found, {}, question)
        candidates = [each for each in found if (each.start, each.end) in spans]
        for sentence in candidates[: len(IDS)]:
            if any(re.search(rule, form.wording(sentence), re.I) for rule in rules):
                continue
            own = set(folded_words(sentence.text))
            cited = [number for number in sentence.cites if number in sources]
            others = sorted(words.keys() - cited, key=lambda n: (-len(words[n] & own), n))
            for numbers in (cited + others[:UNCITED_PASSAGES], cited or others[:1]):
                passages = {**form.passages, **{number: sources[number] for number in numbers}}
                larger = replace(form, asked=[*form.asked, sentence], passages=passages)
                if _tokens(larger.request(Request(()))) <= room:
                    form = larger
                    break
        return form

    def _settled(self, claims: Sequence[Claim], form: OpinionForm, reply: str) -> list[Claim]:
        opinions = form.read(reply)
        if not any(opinions):
            raise StrongroomError("The model's reply gave no verdict with words from a passage.")
        by_start = {claim.start: claim for claim in claims}
        for sentence, opinion in zip(form.asked, opinions, strict=True):
            if opinion:
                local = by_start[sentence.start]
                by_start[sentence.start] = self._judged(local, sentence, opinion, form)
        return list(by_start.values())

    def _judged(
        self, claim: Claim, sentence: Sentence, opinion: Opinion, form: OpinionForm
    ) -> Claim:
        """The claim with the model's verdict, as far as code lets that stand."""
        settled = Claim(claim.start, claim.end, method="second opinion")
        cited = [number for number in sentence.cites if number in form.passages]
        if opinion.verdict == "absent":
            # An uncited claim may rest on something that the model was not shown.
            if claim.verdict == "unchecked" and cited:
                reason = "The site's model did not find this in the passage."
                return replace(settled, verdict="unconfirmed", reason=reason)
            return claim
        for evidence in sorted(opinion.evidence, key=lambda each: each.number not in cited):
            passage, is_matched = form.passages[evidence.number], evidence.number not in cited
            settled = replace(settled, evidence=(evidence,), is_matched=is_matched)
            if opinion.verdict == "supported":
                if not self._verifier().objection(sentence, passage, question=form.question):
                    reason = "The site's model found this in these words, which code located."
                    return replace(settled, verdict="supported", reason=reason)
            elif not (cited and is_matched):
                reason = "The site's model found that these words say otherwise."
                return replace(settled, verdict="contradicted", reason=reason)
        return claim


def _tokens(request: Request) -> int:
    return estimate_prompt(request.messages) + (request.max_tokens or 0)
