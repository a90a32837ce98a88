"""The documents in scope, and which of them a question is about.

File names are trusted over titles, which are often only a register's number.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from strongroom_core.agent.research.plan import Part
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.sequences import interleaved
from strongroom_core.base.text.dates import month_number
from strongroom_core.base.text.stems import STOP_WORDS
from strongroom_core.library.paths import file_name
from strongroom_core.search.service import Search

_QUESTION_CHARS, _SAMPLED_PASSAGES, _LONGEST_NAME, _SHORTEST_START = 2000, 10, 3, 3
_WORD = re.compile(r"[^\W_]+")
_GAP = r"[\W_]*"
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_YEARS_BETWEEN = re.compile(
    rf"(?:between (?:FY)?({_YEAR.pattern}) and |({_YEAR.pattern}) ?(?:to|through|[-–]) ?)"
    rf"(?:FY)?({_YEAR.pattern})"
)
_LATEST = re.compile(r"\b(?:latest|newest|most recent)\b", re.I)
_PERIOD = re.compile(r"[QH]\d|FY\d*|\d+", re.I)
_JOINER = r"(?:['’]s)?(?:,|,? (?:and|or|vs\.?|versus|with)) "
_NEXT_IN_LIST = re.compile(rf"{_JOINER}(?P<name>[A-Z][\w&]+(?: [A-Z][\w&]+){{0,2}})")


class Subject(NamedTuple):
    """A name in a question, and the documents that are named after it."""

    name: str
    paths: list[str]


class Catalogue:
    """Its methods block. Identical copies count as one document."""

    def __init__(self, search: Search, scope: Scope) -> None:
        self._search, self._scope = search, scope
        rows = search.documents("", scope)
        self._titles = {row.path: row.title for row in rows}
        self._listed_as = {path: row.path for row in rows for path in (row.path, *row.copies)}
        self.is_name = cache(self._is_name)
        self.subjects = cache(self._subjects)

    def __len__(self) -> int:
        return len(self._titles)

    def __contains__(self, path: str) -> bool:
        return path in self._listed_as

    def choose(self, part: Part, question: str, most: int) -> list[str]:
        """The documents for a part: those of its subjects, or else the best that a search finds.

        Each subject has its turn, so that one firm's documents cannot crowd out the rest.
        """
        subjects = self.subjects(part.question) or self.subjects(question)
        years = years_in(part.question) or years_in(question)
        if not subjects and len(self) <= most:
            return list(self._titles)
        query = " ".join([part.question, part.keywords, *(each.name for each in subjects)])
        best = self._best_passages(query, 2 * most)
        if not subjects:
            series: dict[str, list[str]] = {}
            for path in best:
                series.setdefault(series_of(path), []).append(path)
            found = interleaved([of_years(paths, years) for paths in series.values()])
            return sorted(found, key=lambda path: is_of_other_years(path, years))[:most]
        rank = {path: number for number, path in enumerate(best)}
        named = {path for subject in subjects for path in subject.paths}
        lists = []
        for name, paths in subjects:
            meant = years or latest_year(f"{part.question} {question}", paths)
            own = sorted(of_years(paths, meant), key=lambda path: rank.get(path, len(rank)))
            others = (path for path in best if path not in named and mentions(best[path], name))
            lists.append([*own, *others] or list(self._best_passages(f'"{name}"', most, False)))
        chosen = set(interleaved(lists)[: max(most, len(subjects))])
        return list(dict.fromkeys(p for paths in lists for p in sorted(paths) if p in chosen))

    def unmentioned(self, question: str) -> list[str]:
        """The question's subjects that no document is named after or mentions."""
        unnamed = (name for name, paths in self.subjects(question) if not paths)
        return [name for name in unnamed if not self._best_passages(f'"{name}"', 1, False)]

    def _subjects(self, question: str) -> list[Subject]:
        text = question[:_QUESTION_CHARS]
        found: dict[str, Subject] = {}
        for start, end, paths in self._names(text):
            found.setdefault(text[start:end].casefold(), Subject(text[start:end], paths))
            # What is listed beside a subject is one too, though no file is named after it.
            while (listed := _NEXT_IN_LIST.match(text, end)) and not any(
                self._names(f"of {listed['name']}")
            ):
                name, end = listed["name"], listed.end()
                if not (_PERIOD.fullmatch(name) or name.lower() in STOP_WORDS):
                    found.setdefault(name.casefold(), Subject(name, []))
        return list(found.values())

    def _names(self, text: str) -> Iterator[tuple[int, int, list[str]]]:
        """The span of each name that documents are named after, with their paths."""
        words, done = list(_WORD.finditer(text)), 0
        for at, first in enumerate(words):
            if first.start() < done or first[0].lower() in STOP_WORDS or month_number(first[0]):
                continue
            opens = re.search(r"(?:\A|[.?!\n])\W*\Z", text[: first.start()]) is not None
            for last in reversed(words[at : at + _LONGEST_NAME]):
                name = text[first.start() : last.end()]
                # Any word may open a sentence, but one that opens a list of names is a name.
                is_free = not opens or bool(_NEXT_IN_LIST.match(text, last.end()))
                if paths := self._named_after(name, has_capital=is_free and name != name.lower()):
                    done = last.end()
                    yield first.start(), done, paths
                    break

    def _named_after(self, name: str, *, has_capital: bool) -> list[str]:
        key = "".join(_WORD.findall(name.casefold()))
        if _PERIOD.fullmatch(key) or len(key) < 2:
            return []
        # CVS_2022 and CVSHEALTH_2022 are both named after CVS.
        is_start = len(key) >= _SHORTEST_START
        leading = [
            path
            for word, paths in self._series.items()
            if word == key or (is_start and word.startswith(key))
            for path in paths
        ]
        # A form's number, such as 10-K, is no subject, but 3M is.
        elsewhere = [] if key[0].isdigit() else self._holders(key)
        paths = list(dict.fromkeys(leading + elsewhere))
        # A name that all of them have, such as the site's own, chooses nothing.
        if not 0 < len(paths) < len(self):
            return []
        return paths if (leading and has_capital) or self.is_name(name) else []

    @cached_property
    def _series(self) -> dict[str, list[str]]:
        series: dict[str, list[str]] = {}
        for path in self._titles:
            series.setdefault(series_of(path).casefold(), []).append(path)
        return series

    def _holders(self, key: str) -> list[str]:
        """The paths that have it as a word, or a run of words, in their name, folder or title."""
        run = re.compile(rf"(?<![^\W_]){_GAP.join(map(re.escape, key))}(?![^\W_])")
        return [
            path
            for path, (text, joined) in self._labels.items()
            if key in joined and run.search(text)
        ]

    @cached_property
    def _labels(self) -> dict[str, tuple[str, str]]:
        """Each document's folder, name and title: as written, and with its words run together."""
        places = ((path, " ".join(re.split(r"[/\\]", path)[-2:])) for path in self._titles)
        texts = ((path, f"{place} {self._titles[path]}".casefold()) for path, place in places)
        return {path: (text, "".join(_WORD.findall(text))) for path, text in texts}

    def _is_name(self, words: str) -> bool:
        """Whether the documents nearly always give it a capital within a sentence."""
        phrase = " ".join(_WORD.findall(words))
        sample = self._search.passages(f'"{phrase}"', limit=_SAMPLED_PASSAGES, scope=self._scope)
        # Not inside an address, where a name is in lower case too.
        use = re.compile(rf"(?<=\w )(?:{re.escape(phrase)})(?![^\s.,;'’]|\.\w)", re.I)
        uses = Counter(each.islower() for p in sample for each in use.findall(p.text))
        return uses[False] > 4 * uses[True]

    def _best_passages(self, query: str, most: int, is_question: bool = True) -> dict[str, str]:
        """The best documents, each with the text of its best passage."""
        found = self._search.passages(
            query, limit=most, scope=self._scope, per_document=1, question=is_question
        )
        return {self._listed_as[each.path]: each.text for each in found if each.path in self}


def series_of(path: str) -> str:
    """The first word of a file's name that is no number: ADOBE for 2022_ADOBE_10K.pdf."""
    words = _WORD.findall(file_name(path).rpartition(".")[0] or file_name(path))
    word = next((each for each in words if not _PERIOD.fullmatch(each)), "")
    return re.sub(r"(?<=[^\W\d]{2})\d.*", "", word)


def years_in(text: str) -> set[int]:
    years = set(map(int, _YEAR.findall(text)))
    for between, start, end in _YEARS_BETWEEN.findall(text):
        years.update(range(int(between or start), int(end)))
    return years


def name_lists(text: str, names: Sequence[str]) -> list[str]:
    """Each run of these names in the text, such as "3M, Adobe and Corning"."""
    return _list_of(names).findall(text) if names else []


def with_name(text: str, names: Sequence[str], name: str) -> str:
    """The text with `name` in the place of each run of these names."""
    return _list_of(names).sub(lambda _: name, text) if names else text


def _list_of(names: Sequence[str]) -> re.Pattern[str]:
    name = f"(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})"
    return re.compile(rf"(?<!\w){name}(?:{_JOINER}{name})*(?!\w)", re.I)


def mentions(text: str, name: str) -> bool:
    """Whether the text has the name with a capital, so that "block" is not Block."""
    found = re.findall(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.I)
    return any(not each.islower() for each in found)


def latest_year(text: str, paths: list[str]) -> set[int]:
    """The last year that these are named for, if the text asks for the latest."""
    years = sorted(year for path in paths for year in years_in(file_name(path)))
    return set(years[-1:] if _LATEST.search(text) else ())


def of_years(paths: list[str], years: set[int]) -> list[str]:
    """Leaves out those that are named for other years, if any is named for one of these."""
    if not any(years_in(file_name(path)) & years for path in paths):
        return paths
    return [path for path in paths if not is_of_other_years(path, years)]


def is_of_other_years(path: str, years: set[int]) -> bool:
    own = years_in(file_name(path))
    return bool(own and years) and not own & years
