"""The site's rules for what may be asked and what may be shown."""

import json
import re
from collections.abc import Mapping

from strongroom_core.agent.events import EmitTurnEvent
from strongroom_core.base.config.declared.agent import GuardrailSettings
from strongroom_core.base.errors import RefusedError
from strongroom_core.base.text.declining import SignFilter, without_begun_sign, without_sign
from strongroom_core.models.llm.messages import (
    Delta,
    ModelNotice,
    ReasoningDelta,
    Reply,
    Restarted,
    TextDelta,
)
from strongroom_core.records.conversations.transcript import StopReason, TurnNotice, TurnResult

_SHOWN: tuple[type[ReasoningDelta | TextDelta], ...] = (ReasoningDelta, TextDelta)


def check_question(rules: GuardrailSettings, question: str) -> None:
    if len(question) > rules.max_input_chars:
        raise RefusedError(
            f"The question was not sent: it has {len(question):,} characters, and the rule "
            f"guardrails.max_input_chars allows {rules.max_input_chars:,}."
        )
    if rule := _broken_rule(rules.input_patterns, question):
        raise RefusedError(f'The question was not sent: it breaks the site\'s rule "{rule}".')


class StreamBuffer:
    """The reply that is arriving, which is what Stop keeps.

    While the site has a rule on output, nothing is passed on until it has been checked.
    """

    def __init__(self, rules: GuardrailSettings, emit: EmitTurnEvent) -> None:
        self.rules = rules
        self.notices: list[TurnNotice] = []
        self._emit = emit
        self._held = bool(rules.output_patterns or rules.max_output_chars)
        self._deltas: list[TextDelta | ReasoningDelta] = []
        self._filters = {kind: SignFilter() for kind in _SHOWN}

    def take(self, delta: Delta) -> None:
        match delta:
            case ModelNotice(text, passing=True):
                self._emit(TurnNotice(text))
            case ModelNotice(text):
                if TurnNotice(text) not in self.notices:
                    self.notices.append(TurnNotice(text))
                    self._emit(TurnNotice(text))
            case Restarted():
                if self._deltas:
                    self._deltas.clear()
                    self._filters = {kind: SignFilter() for kind in _SHOWN}
                    self._emit(delta)
            case _:
                self._deltas.append(delta)
                if not self._held and (text := self._filters[type(delta)].feed(delta.text)):
                    self._emit(type(delta)(text))

    def check(self, reply: Reply) -> None:
        """Raises RefusedError if the whole reply, with its calls' arguments, breaks a rule."""
        arguments = [json.dumps(json.loads(c.arguments), ensure_ascii=False) for c in reply.calls]
        _check_output(self.rules, without_sign(reply.text), reply.reasoning, *arguments)

    def release(self) -> None:
        """Passes on what was held, now that the whole reply has passed the rules."""
        if self._held:
            self._emit(ReasoningDelta(without_sign(self._joined(ReasoningDelta))))
            self._emit(TextDelta(without_sign(self._joined(TextDelta))))
        for kind, sign_filter in self._filters.items():
            if rest := sign_filter.flush():
                self._emit(kind(rest))

    def interrupted(self, stop: StopReason, error: str = "") -> TurnResult:
        """Returns an ending with what has arrived, unless that breaks a rule."""
        text, reasoning = without_begun_sign(self._joined(TextDelta)), self._joined(ReasoningDelta)
        try:
            _check_output(self.rules, without_sign(text), reasoning)
        except RefusedError as refusal:
            return TurnResult(stop, error=error or str(refusal))
        return TurnResult(stop, text, reasoning, error)

    def _joined(self, kind: type) -> str:
        return "".join(delta.text for delta in self._deltas if isinstance(delta, kind))


def _check_output(rules: GuardrailSettings, answer: str, *also_shown: str) -> None:
    if rules.max_output_chars and len(answer) > rules.max_output_chars:
        raise RefusedError(
            f"The answer was withheld: it has {len(answer):,} characters, and the rule "
            f"guardrails.max_output_chars allows {rules.max_output_chars:,}."
        )
    if rule := _broken_rule(rules.output_patterns, "\n".join([answer, *also_shown])):
        raise RefusedError(f'The answer was withheld: it breaks the site\'s rule "{rule}".')


def _broken_rule(patterns: Mapping[str, str], text: str) -> str | None:
    matching = (name for name, pattern in patterns.items() if re.search(pattern, text, re.I))
    return next(matching, None)
