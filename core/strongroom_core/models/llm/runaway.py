"""Stops a reply that loops, only copies its prompt, or makes up passages."""

import re

from strongroom_core.models.llm.classify_errors import ServerFailure
from strongroom_core.models.llm.copying import Copyable, CopyDetector
from strongroom_core.models.llm.loops import LoopDetector
from strongroom_core.models.llm.messages import Request

# Reasoning goes over things again, and JSON has many entries that are alike.
_MORE_PATIENCE = 3
_NUMBER = re.compile(r"\d{1,9}")


class RunawayGuard:
    """Watches one reply. Building it reads the whole prompt, so do that in a worker."""

    def __init__(self, request: Request, model: str) -> None:
        self._model = model
        numbers = {int(n) for message in request.messages for n in _NUMBER.findall(message.text)}
        copyable = Copyable.of(request)
        self._text_loop = LoopDetector(numbers, _MORE_PATIENCE if request.json_schema else 1)
        self._text_copy = CopyDetector(copyable)
        self._reasoning_loop = LoopDetector(numbers, _MORE_PATIENCE)
        self._reasoning_copy = CopyDetector(copyable, _MORE_PATIENCE)
        # A call may copy: it can hold the text of a note.
        self._arguments_loop = LoopDetector(numbers, _MORE_PATIENCE)
        self._last_reasoning = ""

    def check(self, reasoning: str, text: str, arguments: str) -> None:
        """Takes what one event added to the reply. Raises ServerFailure if it has run away."""
        if reasoning:
            # One event behind: reasoning that came whole has cost all that it will, and the
            # answer after it may be sound.
            self._check(self._reasoning_loop, self._reasoning_copy, self._last_reasoning)
            self._last_reasoning = reasoning
        if text:
            self._check(self._text_loop, self._text_copy, text)
        if arguments and self._arguments_loop.feed(arguments):
            raise ServerFailure("loop", f"{self._model} kept repeating itself")

    def _check(self, loop: LoopDetector, copy: CopyDetector, chunk: str) -> None:
        if copy.feed(chunk):
            raise ServerFailure("copy", f"{self._model} only copied out what it was given")
        if copy.invents_passages:
            raise ServerFailure("copy", f"{self._model} made up passages of its own")
        if loop.feed(chunk):
            raise ServerFailure("loop", f"{self._model} kept repeating itself")
