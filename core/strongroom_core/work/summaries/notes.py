"""The notes that a model makes on a part: lines of text, each with its citation markers."""

import re
from collections.abc import Sequence
from itertools import chain, islice, zip_longest

from strongroom_core.base.text.citation_markers import MARKER
from strongroom_core.base.text.declining import SignedAnswer, is_narration
from strongroom_core.base.text.markdown_sentences import claims_in
from strongroom_core.base.text.quotations import folded_words
from strongroom_core.models.llm.tokens import estimate_tokens
from strongroom_core.verification.words import is_english
from strongroom_core.work.summaries.citations import features, is_telling

_NOTHING = re.compile(r"\W*none\W*", re.IGNORECASE)
# How a small model that talks about the passages says that they hold nothing on a subject.
_BESIDE_THE_POINT = re.compile(
    r"\birrelevant|\bnot? (?:\w+ )?(?:relevant|about|present|available|included)\b|, not\b", re.I
)
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s+")
# A longer line is taken sentence by sentence.
_LONGEST_NOTE = 600
# A reply that holds this share of a note's words has used it.
_USED = 0.6


def says_nothing(text: str) -> bool:
    """Whether the model only says that it found nothing."""
    plain = MARKER.sub("", text)
    return bool(_NOTHING.fullmatch(plain)) or SignedAnswer.read(plain, "").is_declined


def notes_in(reply: str) -> list[str]:
    """The lines of a reply that state something, without preamble or thinking aloud."""
    notes: list[str] = []
    above = ""
    for line in reply.splitlines():
        words = _BULLET.sub("", line.strip(), count=1) if is_bullet(line.strip()) else line.strip()
        claims = claims_in(words)
        if not claims:
            # The items under "Pumps:" mean little without it.
            above = MARKER.sub("", words).strip("#*: ") if is_bullet(line) else ""
        elif not (says_nothing(words) or all(is_narration(each.text) for each in claims)):
            above = above if line[:1].isspace() else ""
            is_paragraph = len(words) > _LONGEST_NOTE
            pieces = [words[each.start : each.end] for each in claims] if is_paragraph else [words]
            notes += (f"{above}: {piece}" if above else piece for piece in pieces)
    return notes


def is_usable(reply: str) -> bool:
    """Whether a reply on a part has notes or says that there are none, and is not only talk."""
    if notes_in(reply) or _BESIDE_THE_POINT.search(reply):
        return True
    return any(map(says_nothing, [reply, *reply.splitlines()]))


def is_bullet(line: str) -> bool:
    return bool(_BULLET.match(line))


def first_bullets(text: str, most: int) -> str:
    """Ends the text after so many bullets, which a small model overruns. 0 keeps them all."""
    lines = text.splitlines()
    bullets = [index for index, line in enumerate(lines) if is_bullet(line)]
    return "\n".join(lines[: bullets[most]]).strip() if 0 < most < len(bullets) else text


def as_bullets(notes: Sequence[str]) -> str:
    return "\n".join(f"- {note}" for note in notes)


def distinct(groups: Sequence[Sequence[str]]) -> list[list[str]]:
    """The groups without any note that an earlier one has word for word."""
    seen: set[tuple[str, ...]] = set()

    def is_new(note: str) -> bool:
        before = len(seen)
        seen.add(tuple(folded_words(MARKER.sub("", note))))
        return len(seen) > before

    return [kept for group in groups if (kept := list(filter(is_new, group)))]


def batches(notes: Sequence[str], room: int) -> list[list[str]]:
    """Runs of notes of about equal size, each of at most `room` tokens."""
    sizes = list(map(note_tokens, notes))
    share = sum(sizes) / max(-(-sum(sizes) // room), 1)
    runs: list[list[str]] = []
    used = 0
    for note, size in zip(notes, sizes, strict=True):
        if not runs or used >= share or used + size > room:
            runs.append([])
            used = 0
        runs[-1].append(note)
        used += size
    return runs


def thinned(notes: Sequence[str], room: int) -> list[str]:
    """As many notes as fit into `room` tokens, taken evenly from first to last."""
    kept = [note for note in notes if note_tokens(note) <= room]
    while sum(map(note_tokens, kept)) > room:
        kept = spread(kept, len(kept) * 9 // 10)
    return kept


def overlooked(reply: str, notes: Sequence[str], most: int) -> list[str]:
    """Notes to add to a reply that was to choose `most` of them. Those with figures go first.

    A small model may copy the first few and stop. A reply that is full and draws on more than the
    first third needs none, and of one in other words nothing can be told.
    """
    said, held = features(MARKER.sub("", reply)), [features(MARKER.sub("", n)) for n in notes]
    used = {at for at, each in enumerate(held) if len(each & said) >= _USED * len(each)}
    if not used or is_english(reply) != is_english(" ".join(notes)):
        return []
    count = len(claims_in(reply))
    is_short, is_early = 3 * count < 2 * min(most, len(notes)), 3 * max(used) < len(notes) - 1
    wanted = max((most - count) * is_short, most // 2 * is_early)
    rest = [at for at in range(max(used) * is_early, len(notes)) if at not in used]
    with_figures = [notes[at] for at in rest if any(map(is_telling, held[at]))]
    return spread(with_figures or [notes[at] for at in rest], wanted)


def spread(notes: Sequence[str], most: int) -> list[str]:
    count = min(most, len(notes))
    return [notes[index * len(notes) // count] for index in range(count)]


def leading(groups: Sequence[Sequence[str]], most: int) -> list[str]:
    """The first notes of each group, in their order, and at most so many."""
    if len(groups) >= most:
        return spread([group[0] for group in groups], most)
    by_rank = filter(None, chain.from_iterable(zip_longest(*groups)))
    kept = set(islice(by_rank, most))
    return [note for group in groups for note in group if note in kept]


def note_tokens(note: str) -> int:
    return estimate_tokens(note) + 2
