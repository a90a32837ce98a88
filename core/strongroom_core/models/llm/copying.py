"""Notices, while a reply arrives, that it only copies its prompt or makes up passages."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from strongroom_core.base.text.fences import QUOTE_MARK
from strongroom_core.base.text.scripts import UNSPACED
from strongroom_core.models.llm.messages import Message, Request

# In bytes, which follow tokens across scripts better than characters do.
_MAX_COPIED = 2000
_MAX_IN_PASSAGE_FORM = 800
# A shorter stretch is a sentence that the model chose. A citation ends a stretch.
_MIN_STRETCH = 400
_MIN_SHARE = 0.8
_MAX_PASSAGES, _MAX_INVENTED = 2, 1
_SHINGLE_WORDS = 6
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]{{1,40}}")
_HEADER = re.compile(r"^\[(\d{1,6})\] ", re.MULTILINE)
_FENCE = re.compile(rf"^(?:{QUOTE_MARK}|<document>$)", re.MULTILINE)
_FENCED = re.compile(
    rf"^{QUOTE_MARK}[^\n]*|^<document>$.*?(?:^</document>|\Z)", re.MULTILINE | re.DOTALL
)
# As a chat template lists the tools. A call has arguments there, and no description.
_TOOL_DEFINITION = re.compile(r"""name["']: ?["'](\w+)["'], ?["']description["']""")
_TAIL_CHARS = 100
_ASKS_FOR_WORDS = re.compile(
    r"(?<!not )(?<!n't )(?<!never )\b(?:quot(?:e|ing|ation)|verbatim|word.for.word|in full|copy"
    r"|reproduce|transcribe|(?:write|read|print|type) (?:\w+ )?out|wording|exact words"
    r"|(?:full|whole|entire|complete|exact|original) text|text of|what does .{1,80} say"
    r"|excerpts?|proof.?read|reformat|typos|(?:show|give)(?: me| us)? the (?:whole|entire|full)"
    r"(?! (?:total|sum|count|summary|picture|story))"
    r"|zitier|wörtlich|wortlaut|cite[rz]\b|mot pour mot|texte intégral|textual|literalmente"
    r"|дословн|процитир|цитат|полный текст)|原文|引用|全文|逐字|그대로|حرفي",
    re.IGNORECASE,
)
_ASKS_FOR_A_PART = re.compile(
    r"\b(?:show|give|list|print|display|extract|pull out|what (?:is|are))\b.{0,60}"
    r"\b(?:all|every|tables?|rows|lines|entries|steps|clauses?|sections?|paragraphs?|articles?|pages?|code"
    r"|passages?|procedures?|checklists?|instructions)\b",
    re.IGNORECASE,
)
_ASKS_FOR_A_RESULT = re.compile(r"\b(?:total|sum|average|mean|count|how many|summar)", re.I)


@dataclass(frozen=True)
class Copyable:
    """What a prompt holds to copy: hashes of its runs of words, and its passages' numbers."""

    shingles: frozenset[int]
    passages: frozenset[int]
    may_copy: bool
    tools: frozenset[str]

    @classmethod
    def of(cls, request: Request) -> "Copyable":
        # A user's own text may well come back, corrected or laid out.
        given = "\n".join(
            message.text
            for message in request.messages
            if message.role in ("system", "tool")
            or (message.role == "user" and _FENCE.search(message.text))
        )
        may_copy = request.may_copy or bool(request.json_schema) or _asks_to_copy(request.messages)
        words = [] if may_copy else _WORD.findall(given.casefold())
        runs = zip(*(words[start:] for start in range(_SHINGLE_WORDS)), strict=False)
        numbers = frozenset(map(int, _HEADER.findall(given)))
        tools = frozenset(tool.name for tool in request.tools)
        return cls(frozenset(map(hash, runs)), numbers, may_copy, tools)


class CopyDetector:
    def __init__(self, prompt: Copyable, patience: int = 1) -> None:
        self._prompt = prompt
        self._patience = patience
        self._size = 0
        self._begun_word = self._tail = ""
        self._shingle: deque[str] = deque(maxlen=_SHINGLE_WORDS)
        self._stretch = self._earlier_stretches = 0
        self._line_start, self._line_size = "", 0
        self._header: int | None = None
        self._is_in_passage = False
        self._in_passage_form = self._passages = self._invented = 0

    @property
    def invents_passages(self) -> bool:
        return self._invented > _MAX_INVENTED * self._patience

    def feed(self, chunk: str) -> bool:
        """Takes the next piece of the reply, and returns whether it is no more than a copy."""
        self._size += _size(chunk)
        if self._prompt.passages:
            self._read_lines(chunk)
        self._tail = self._tail[-_TAIL_CHARS:] + chunk
        if not self._prompt.tools.isdisjoint(_TOOL_DEFINITION.findall(self._tail)):
            return True
        if self._prompt.may_copy:
            return False
        self._read_words(chunk)
        least = self._size * _MIN_SHARE
        if self._copied() > max(_MAX_COPIED * self._patience, least):
            return True
        return self._passages > _MAX_PASSAGES and self._in_passage_form > max(
            _MAX_IN_PASSAGE_FORM * self._patience, least
        )

    def _copied(self) -> int:
        return self._earlier_stretches + (self._stretch if self._stretch >= _MIN_STRETCH else 0)

    def _read_words(self, chunk: str) -> None:
        text, end, self._begun_word = self._begun_word + chunk.casefold(), 0, ""
        for word in _WORD.finditer(text):
            if word.end() == len(text):
                self._begun_word = word[0]
                text = text[: word.start()]
                break
            self._shingle.append(word[0])
            if hash(tuple(self._shingle)) in self._prompt.shingles:
                self._stretch += _size(text[end : word.end()])
            else:
                self._earlier_stretches, self._stretch = self._copied(), 0
            end = word.end()
        if self._stretch:
            self._stretch += _size(text[end:])

    def _read_lines(self, chunk: str) -> None:
        for piece in chunk.splitlines(keepends=True):
            self._line_start = (self._line_start + piece)[:12]
            self._line_size += _size(piece)
            if piece.endswith("\n"):
                self._end_line(self._line_start, self._line_size)
                self._line_start, self._line_size = "", 0

    def _end_line(self, start: str, size: int) -> None:
        """Counts a line that is set out as the prompt's passages are."""
        if header := _HEADER.match(start):
            self._header, self._is_in_passage = int(header[1]), True
        elif start.startswith(QUOTE_MARK):
            if self._header is not None:
                self._passages += 1
                self._invented += self._header not in self._prompt.passages
            self._header = None
        elif start.strip():
            self._header, self._is_in_passage = None, False
        self._in_passage_form += size * self._is_in_passage


def _asks_to_copy(messages: Sequence[Message]) -> bool:
    """Whether the user wants a document's own words. The last message may only follow that up."""
    asked = [_FENCED.sub("", message.text) for message in messages if message.role == "user"]
    return any(
        _ASKS_FOR_WORDS.search(text)
        or (_ASKS_FOR_A_PART.search(text) and not _ASKS_FOR_A_RESULT.search(text))
        for text in asked[-2:]
        if text is asked[-1] or not _ASKS_FOR_A_RESULT.search(asked[-1])
    )


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
