"""Works out which documents a request is about, from their names and titles."""

import math
import re
from asyncio import to_thread
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from strongroom_core.agent.research.catalogue import is_of_other_years, years_in
from strongroom_core.agent.run_state import RunState
from strongroom_core.agent.wording import plain
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.stems import STOP_WORDS, stem
from strongroom_core.base.text.wording import counted
from strongroom_core.library.paths import file_name
from strongroom_core.library.store.analyser import fold
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.records.conversations.turns import Turn
from strongroom_core.search.results import DocumentRow

CHOICES_SHOWN = 8
# Words that say what to do, or that are true of any document.
JOB_WORDS = frozenset(
    map(
        stem,
        """summarise summarize summary compare comparison difference different change between
        please give make tell show need want document doc file version revision rev issue two both
        all each every everything anything main key point short brief quick say""".split(),
    )
)
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_EARLIER_DOCUMENTS = re.compile(
    r"\b(?:it|them|(?:this|that|these|those|both)(?= two\b|\W*$| (?:one|doc|file|report|for|in)))"
)
_SEVERAL = re.compile(r"\b(?:all|both|each|every|two|three|these|those)\b")
_LAST_VERSION = re.compile(r"\b(?:latest|newest|current|new|last|most recent|revised|updated)\b")
_SUBJECT = re.compile(
    r"\bwhat (?:the |our )?(?:documents|files|library|we) (?:says?|knows?|have)\b"
    r"|\beverything (?:on|about)\b|\bacross\b"
)
_EARLY = re.compile(
    r"(?<![a-z])(?:old|draft|original|previous|before|superseded|archived?)(?![a-z])"
)
_LATE = re.compile(r"(?<![a-z])(?:new|final|revised|signed|current|after|amended|updated)(?![a-z])")


class UnclearRequestError(StrongroomError):
    """The user has to say more. The message asks for it, and becomes the turn's answer."""


@dataclass(frozen=True)
class NameMatch:
    """The words of a request that a document's name, folder or title has, and their IDF."""

    row: DocumentRow
    words: frozenset[str]
    weight: float
    share: float


async def documents_meant(state: RunState, *, least: int, most: int) -> list[StoredDocument]:
    """Returns the documents in scope that the request is about. Of two versions, the old is first.

    The list is empty if the request is about a subject and names no document.
    """

    def find() -> list[StoredDocument]:
        view, scope = state.context.view, state.context.scope
        rows = view.search().documents("", scope)
        meant = rows_meant(state.turn.question.text, rows, state.earlier, least, most)
        return [view.library().document(row.path) for row in meant]

    return await to_thread(find)


def rows_meant(
    request: str, rows: Sequence[DocumentRow], earlier: Sequence[Turn], least: int, most: int
) -> list[DocumentRow]:
    asked = plain(request)
    meant = by_file_name(request, rows)
    if not meant and len(rows) == least:
        meant = list(rows)
    if not meant and _SUBJECT.search(asked):
        return []
    if len(meant) < least:
        meant += [row for row in _by_words(request, rows, least) if row not in meant]
    if len(meant) < least and _EARLIER_DOCUMENTS.search(asked):
        meant += [row for row in last_cited(rows, earlier) if row not in meant]
        meant = meant or list(rows if len(rows) <= most and _SEVERAL.search(asked) else ())
        if not meant:
            raise UnclearRequestError("Which document do you mean? Give its name.")
    if len(meant) == 1 and least == 2:
        # Asked for 2017's, which is not there, it must not take 2022's.
        years = years_in(request) - years_in(file_name(meant[0].path))
        others = _other_version(meant[0], rows)
        meant += [row for row in others if not is_of_other_years(row.path, years)]
    if len(meant) > most:
        raise _which(meant)
    if len(meant) < least:
        return []
    return sorted(meant, key=_age) if least == 2 and _are_versions(*meant[:2]) else meant


def by_file_name(request: str, rows: Iterable[DocumentRow]) -> list[DocumentRow]:
    """The documents whose whole file name is in the request, in its order."""
    asked = plain(request).replace("\\", "/")
    found: dict[int, list[tuple[int, DocumentRow]]] = {}
    for row in rows:
        for path in (row.path, *row.copies):
            name = fold(file_name(path))
            bare = name.rpartition(".")[0]
            # Without its extension, a name such as "pump" is only a word.
            is_telling = re.search(r"[\d_-]", bare) and re.search(r"[^\W\d_]", bare)
            for spelling in (name, bare) if is_telling else (name,):
                if spelling in asked and (
                    at := re.search(rf"(?<![\w.-]){re.escape(spelling)}(?![\w-]|\.\w)", asked)
                ):
                    typed = _common_end(asked[: at.start()], fold(path)[: -len(name)])
                    found.setdefault(at.start(), []).append((typed + len(spelling), row))
                    break
    # Of files with one name, those whose folders were typed too are meant.
    best = []
    for _, fitting in sorted(found.items()):
        closest = max(fit for fit, _ in fitting)
        best += [row for fit, row in fitting if fit == closest]
    return list(dict.fromkeys(best))


def name_matches(request: str, rows: Sequence[DocumentRow]) -> list[NameMatch]:
    """The documents that the request's words name, best first."""
    asked = _asked_words(request)
    parts = [
        (
            name_words(file_name(row.path).rpartition(".")[0] or file_name(row.path)),
            name_words(row.title),
            folder_words(row),
        )
        for row in rows
    ]
    counts = Counter(word for each in parts for word in frozenset().union(*each))
    spelt = {word: found for word in counts if (found := _spelling(word, asked))}

    def weight(words: Iterable[str]) -> float:
        return sum(math.log(1 + len(rows) / counts[word]) for word in words)

    matches = []
    for row, (name, title, folder) in zip(rows, parts, strict=True):
        if shared := (name | title | folder) & spelt.keys():
            own = [set(filter(_is_word, each)) for each in (name, title)]
            share = max(weight(each & shared) / (weight(each) or 1) for each in own)
            words = frozenset(spelt[word] for word in shared)
            matches.append(NameMatch(row, words, round(weight(shared), 6), share))
    return sorted(matches, key=lambda match: (-match.weight, -match.share))


def name_words(text: str) -> frozenset[str]:
    tokens = _TOKEN.findall(fold(text))
    # A letter alone tells revision A from revision B.
    return frozenset(stem(t) for t in tokens if len(t) == 1 or t not in STOP_WORDS) - JOB_WORDS


def own_words(row: DocumentRow) -> frozenset[str]:
    """The words of a document's file name and title."""
    return name_words(f"{file_name(row.path)} {row.title}")


def folder_words(row: DocumentRow) -> frozenset[str]:
    return name_words(file_name(row.path.removesuffix(file_name(row.path)).rstrip("/\\")))


def _asked_words(request: str) -> frozenset[str]:
    """The request's words, and its neighbours joined, as in AMERICANWATERWORKS_2021."""
    text = re.sub(r"['’]s\b|\b(?:I|(?<!\w )A|(?<!rev )(?<!sion )a)\b", " ", request[:2000])
    tokens = _TOKEN.findall(fold(text))
    joined = ("".join(tokens[at : at + n]) for n in (2, 3) for at in range(len(tokens) - n + 1))
    return name_words(text) | {stem(each) for each in joined if each.isalpha() and len(each) > 6}


def _spelling(word: str, asked: frozenset[str]) -> str:
    """The request's word for a name's word: the same, or the start of a longer one."""
    if word in asked:
        return word
    starts = (word[:size] for size in range(len(word) - 3, 4, -1)) if word.isalpha() else ()
    return next((start for start in starts if start in asked), "")


def _by_words(request: str, rows: Sequence[DocumentRow], least: int) -> list[DocumentRow]:
    asked = plain(request)
    matches = [each for each in name_matches(request, rows) if _is_telling(each)]
    if not matches:
        return []
    best = [each for each in matches if each.words == matches[0].words]
    if len(best) == 1 and (least == 2 or re.search(r"\b(?:and|und|et|y)\b", asked)):
        # A second document is one that accounts for a word which the first does not.
        others = [each for each in matches if each.words - best[0].words]
        if others and (least == 2 or others[0].weight >= best[0].weight * 0.7):
            best += [each for each in others if each.words == others[0].words]
            return sorted((each.row for each in best), key=lambda row: _place(row, asked))
    whole = [each for each in best if each.share == best[0].share]
    if _SEVERAL.search(asked) or len(best) <= least:
        return [each.row for each in best]
    if len(whole) == least and best[0].share > 0.99:
        return [each.row for each in whole]
    if _LAST_VERSION.search(asked) and all(_are_versions(best[0].row, each.row) for each in best):
        return sorted((each.row for each in best), key=_age)[-least:]
    raise _which([each.row for each in best])


def _is_telling(match: NameMatch) -> bool:
    """Whether it is more than one chance word, or a number, that a name shares with the request."""
    return len(match.words) > 1 or match.share >= 0.25


def _is_word(token: str) -> bool:
    return len(token) > 1 and not token.isdecimal()


def _place(row: DocumentRow, asked: str) -> int:
    words = own_words(row)
    places = (at for at, token in enumerate(_TOKEN.findall(asked)) if stem(token) in words)
    return next(places, 0)


def last_cited(rows: Iterable[DocumentRow], earlier: Sequence[Turn]) -> list[DocumentRow]:
    by_path = {path: row for row in rows for path in (row.path, *row.copies)}
    for turn in reversed(earlier):
        cited = (turn.source(citation.number) for citation in turn.ending.citations)
        if found := [by_path[each.path] for each in cited if each and each.path in by_path]:
            return list(dict.fromkeys(found))
    return []


def _other_version(row: DocumentRow, rows: Iterable[DocumentRow]) -> list[DocumentRow]:
    """The version before it, or else the one after."""
    versions = sorted((each for each in rows if each == row or _are_versions(row, each)), key=_age)
    at = versions.index(row)
    return [versions[at - 1]] if at else versions[1:2]


def _are_versions(one: DocumentRow, other: DocumentRow) -> bool:
    """Whether their names or titles are the same but for numbers and words such as "old"."""

    def bare(text: str) -> set[str]:
        words = name_words(_LATE.sub(" ", _EARLY.sub(" ", fold(text))))
        return set(filter(_is_word, words))

    names = [bare(file_name(row.path).rpartition(".")[0]) for row in (one, other)]
    return any(a and a == b for a, b in (names, (bare(one.title), bare(other.title))))


def _age(row: DocumentRow) -> tuple[str, int, list[tuple[int, str]], float]:
    """Sorts the older version first: by the name's date, a word such as "draft", its numbers."""
    name = fold(file_name(row.path).rpartition(".")[0])
    path = fold("/".join(re.split(r"[/\\]", row.path)[-2:]))
    if day_first := re.search(r"(?<!\d)(\d\d)[._-](0\d|1[0-2])[._-]((?:19|20)\d\d)(?!\d)", name):
        date = "".join(reversed(day_first.groups()))
    else:
        date = max(re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", name), default="")
    marks = [t for t in _TOKEN.findall(name) if t.isdecimal() or len(t) == 1]
    order = [(int(mark[:12]), "") if mark.isdecimal() else (0, mark) for mark in marks]
    return date, bool(_LATE.search(path)) - bool(_EARLY.search(path)), order, row.modified


def _common_end(typed: str, folder: str) -> int:
    pairs = zip(reversed(typed), reversed(folder.replace("\\", "/")), strict=False)
    return next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(typed), len(folder)))


def _which(rows: Sequence[DocumentRow]) -> UnclearRequestError:
    names = [file_name(row.path) for row in rows]
    shown = names if len(set(names)) == len(names) else [row.path for row in rows]
    listed = "".join(f"\n- `{name.replace('`', '')}`" for name in shown[:CHOICES_SHOWN])
    more = "\n- …" if len(rows) > CHOICES_SHOWN else ""
    return UnclearRequestError(
        f"That fits {counted(len(rows), 'document')}. Which do you mean? "
        f"Ask again with the file name.\n{listed}{more}"
    )
