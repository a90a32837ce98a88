"""A research plan, and the plain text in which a command shows it and takes it back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.fences import one_line
from strongroom_core.library.paths import file_name

MAX_PARTS, MAX_DOCUMENTS, MAX_READINGS, MAX_PART_CHARS = 20, 200, 1000, 1000
# What a step's `subject` begins with, before the plan's id.
PLAN_SUBJECT = "research:"
_KEYWORDS = "search:"

PlanState = Literal["planned", "started", "done"]


@dataclass(frozen=True)
class Part:
    """A question that is put to each of `paths`. `keywords` are searched for beside it.

    Where `paths` is empty, code chooses them when the plan is stored.
    """

    question: str
    keywords: str = ""
    paths: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    """`context_tokens` is the model's context when the plan was made, which sizes its budget."""

    id: str
    session: str
    question: str
    parts: tuple[Part, ...]
    context_tokens: int
    state: PlanState = "planned"

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(path for part in self.parts for path in part.paths))


def tidy_parts(parts: Iterable[Part]) -> list[Part]:
    """Returns the parts without blanks and repeats. Raises if they are past a limit."""
    kept: dict[str, Part] = {}
    for part in parts:
        if question := one_line(part.question):
            same = kept.get(question.casefold(), Part(question, one_line(part.keywords)))
            paths = tuple(dict.fromkeys(same.paths + part.paths))
            kept[question.casefold()] = replace(same, paths=paths)
    if not 0 < len(kept) <= MAX_PARTS:
        raise StrongroomError(f"A plan needs from 1 to {MAX_PARTS} parts. This has {len(kept):,}.")
    for part in kept.values():
        if max(len(part.question), len(part.keywords)) > MAX_PART_CHARS:
            raise StrongroomError(f"A part can have at most {MAX_PART_CHARS:,} characters.")
        if len(part.paths) > MAX_DOCUMENTS:
            raise StrongroomError(f"A part can look at {MAX_DOCUMENTS} documents at most.")
    if (readings := sum(len(part.paths) for part in kept.values())) > MAX_READINGS:
        raise StrongroomError(
            f"The parts can look at {MAX_READINGS:,} documents between them, and not {readings:,}."
        )
    return list(kept.values())


def document_names(paths: Sequence[str]) -> dict[str, str]:
    """Each path's file name, or the whole path where two files share a name."""
    paths_of: dict[str, set[str]] = {}
    for path in paths:
        paths_of.setdefault(file_name(path), set()).add(path)
    return {p: file_name(p) if len(paths_of[file_name(p)]) == 1 else p for p in paths}


def plan_text(plan: Plan) -> str:
    """A line for each part, with its search words and its documents indented under it."""
    lines = []
    for part in plan.parts:
        lines.append(part.question)
        lines += [f"    {_KEYWORDS} {part.keywords}"] if part.keywords else []
        lines += [f"    {path}" for path in part.paths]
    return "\n".join(lines)


def read_parts(text: str) -> list[Part]:
    """Reads what `plan_text` writes. A document may be given by its name."""
    parts: list[Part] = []
    for number, line in enumerate(text.splitlines(), 1):
        if not (words := line.strip()):
            continue
        if not line[0].isspace():
            parts.append(Part(words))
        elif not parts:
            raise StrongroomError(f"Line {number} of the plan is indented, but is under no part.")
        elif words.lower().startswith(_KEYWORDS):
            parts[-1] = replace(parts[-1], keywords=words[len(_KEYWORDS) :].strip())
        else:
            parts[-1] = replace(parts[-1], paths=(*parts[-1].paths, words))
        if len(parts) > MAX_PARTS or len(parts[-1].paths) > MAX_DOCUMENTS:
            break
    return tidy_parts(parts)
