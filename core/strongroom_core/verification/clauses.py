"""Reads what each figure of a sentence is said of: its subject, its year and its role."""

import re
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import pairwise

from strongroom_core.verification.figures import (
    DATE,
    YEAR,
    Bound,
    Figure,
    Role,
)
from strongroom_core.verification.quantities import (
    quantities_in,
    whole_dates,
)
from strongroom_core.verification.words import DIRECTIONS, DOWN, UP, Terms, terms

_BOUNDS: dict[Bound, str] = {
    "about": r"about|approx(?:imately|\.)?|around|roughly|nearly|almost|some|close to|circa|[~≈]"
    r"|rund|etwa|ca\.|environ|unos|около",
    "over": r"(?<!not )(?<!no )(?:(?:more|greater|higher|longer|larger|later) than|over|above)"
    r"|at least|exceed(?:s|ed|ing)?|in excess of|after|not? (?:less|fewer) than",
    "under": r"(?<!not )(?<!no )(?:(?:less|fewer|lower|shorter|smaller|earlier) than|under|below)"
    r"|up to|at most|before|prior to|not? more than",
}
_BOUND = re.compile(
    r"(?<!\w)(?:" + "|".join(f"(?P<{name}>{words})" for name, words in _BOUNDS.items()) + r") ?\Z",
    re.I,
)
_ROLE = re.compile(
    r"\b(by|from|(?<!compared )(?<!due )(?<!related )(?<!equal )to|up|down)\s\Z", re.I
)
_SIDES = {"more": UP, "less": DOWN, "fewer": DOWN}
_MORE_OR_LESS = re.compile(
    r" (?:(?P<word>more|less|fewer|higher|lower|larger|smaller)(?=(?: \w+){0,5} than )"
    r"|(?:increase|decrease|rise|drop)\b)"
)
# "Despite lower volumes" and "fell short" do not say how the figure itself moved.
_OF_SOMETHING_ELSE = re.compile(
    r"\b(?:higher|lower)(?= (?!(?:than|in|at|by|for|and)\b)[a-z])|\bf[ae]ll(?= short)", re.I
)
_RANGE = re.compile(r" ?[-–] ?| (?:to|and) ")
_NEXT_CLAUSE = re.compile(r"[,;:]|\b(?:and|while|whereas|but|with|compared|versus|against)\b")
_JOINED = re.compile(r"\s*(?:,|,?\s*(?:and|or|und|et))\s*(?:fiscal\s)?")
_COMPARED = re.compile(r"\b(?:compared|than|versus|vs|from|against|over|since|between)\b", re.I)
_BASELINE = re.compile(rf"{_COMPARED.pattern}(?: [^\W\d]+\.?){{0,5}} ?\Z", re.I)
_LIST_ITEMS = re.compile(r",? and |, ")
_LINKING = terms(
    "compared versus against fiscal year prior previous last earlier same period respectively "
    "approximately roughly nearly around ended end representing million billion thousand "
    "months three six nine twelve"
)


def figures_in(sentence: str) -> list[Figure]:
    """The figures of one sentence, in order. The year of a date is also a figure of its own."""
    dates = whole_dates(sentence)
    found = sorted([*dates, *quantities_in(sentence)], key=lambda figure: figure.start)
    found = [*map(partial(_in_range, sentence), found, found[1:]), *found[-1:]]
    found = _without_repeats([_with_lead(sentence, figure) for figure in found])
    times = [figure for figure in found if figure.is_time]
    amounts = _with_years(sentence, [figure for figure in found if not figure.is_time], times)
    years = [
        replace(date, values=frozenset(map(Decimal, date.years)), unit=YEAR, bound="")
        for date in times
        if date.unit == DATE
    ]
    undated = list(sentence)
    for time in times:
        undated[time.start : time.end] = " " * len(time.text)
    return [*_with_words("".join(undated), amounts), *_with_words(sentence, times), *years]


def without_years_of_dates(figures: list[Figure]) -> list[Figure]:
    """The figures as they are written, in order: each date once, without its year beside it."""
    dates = {figure.start for figure in figures if figure.unit == DATE}
    written = (each for each in figures if not (each.unit == YEAR and each.start in dates))
    return sorted(written, key=lambda figure: figure.start)


def is_baseline(sentence: str, time: Figure) -> bool:
    """Whether a year is the one that the sentence compares with, as in "more than in 2021"."""
    return bool(_BASELINE.search(sentence, max(0, time.start - 50), time.start))


def _with_lead(sentence: str, figure: Figure) -> Figure:
    """Reads the words just before it: "by", "about", "more than"."""
    start = figure.start
    if found := _BOUND.search(sentence, max(0, start - 20), start):
        name = next(name for name in _BOUNDS if found[name])
        is_about_time = found[0].lower().startswith(("after", "before", "prior", "later", "earli"))
        # "After 2,000 hours" is no bound on the hours, and "up 5% over 2021" none on the year.
        if name == "about" or is_about_time == figure.is_time:
            start, figure = found.start(), replace(figure, bound=name, hedge=found[0])
    role = _ROLE.search(sentence, max(0, start - 6), start)
    word = role[1].lower() if role else ""
    roles: dict[str, Role] = {"from": "from", "to": "to", "by": "by", "up": "by", "down": "by"}
    if _MORE_OR_LESS.match(sentence, figure.end):
        return replace(figure, role="by")
    is_change = terms(" ".join(sentence[:start].removesuffix("of ").split()[-1:])) & DIRECTIONS
    return replace(figure, role=roles.get(word, "by" if is_change else ""))


def _in_range(sentence: str, low: Figure, high: Figure) -> Figure:
    """Gives the start of a range such as "$850-950 million" the scale and unit of its end."""
    is_range = _RANGE.fullmatch(sentence, low.end, high.start) and not (low.is_time or high.is_time)
    is_like = high.value / 100 <= low.value * high.scale <= high.value * 100
    if not (
        is_range and is_like and low.scale == 1 and (not low.unit or high.unit in ("", low.unit))
    ):
        return low
    values = frozenset(value * high.scale for value in low.values)
    return replace(
        low, values=values, step=low.step * high.scale, scale=high.scale, unit=low.unit or high.unit
    )


def _without_repeats(figures: list[Figure]) -> list[Figure]:
    """Takes "thirty (30) days" for one figure."""
    repeated = [
        first
        for first, second in pairwise(figures)
        if first.text[0].isalpha() and first.values & second.values and second.start - first.end < 3
    ]
    return [figure for figure in figures if figure not in repeated]


def _runs(sentence: str, figures: list[Figure]) -> list[list[Figure]]:
    """Groups the figures that make a list, as "2022 and 2021" do."""
    runs: list[list[Figure]] = []
    for figure in figures:
        if runs and _JOINED.fullmatch(sentence, runs[-1][-1].end, figure.start):
            runs[-1].append(figure)
        else:
            runs.append([figure])
    return runs


def _with_years(sentence: str, amounts: list[Figure], times: list[Figure]) -> list[Figure]:
    """Gives each amount the year that is said of it: the one right after it, or else before."""
    periods, runs = _runs(sentence, times), _runs(sentence, amounts)
    following = {}
    for index, run in enumerate(runs):
        limit = runs[index + 1][0].start if index + 1 < len(runs) else len(sentence)
        period = next((each for each in periods if run[-1].end <= each[0].start < limit), None)
        between = sentence[run[-1].end : period[0].start] if period else ""
        # A year after a comma or an "and" may open the next figure's clause.
        is_parted = index + 1 < len(runs) and re.search(r"[,;]| and ", between)
        if period and not (is_parted or ";" in between or _COMPARED.search(between)):
            following[index] = period
    dated = []
    for index, run in enumerate(runs):
        before = [each for each in periods if each[0].start < run[0].start]
        free = [
            each
            for each in before
            if each not in following.values() and not is_baseline(sentence, each[0])
        ]
        is_compared = _COMPARED.search(sentence, max(0, run[0].start - 16), run[0].start)
        # In "sales in 2021 rose from 5 to 6", the 5 is not 2021's.
        period = following.get(index) or ([] if is_compared or not free else free[-1])
        if not period and not is_compared and index + 1 in following and run[0].role == "by":
            period = following[index + 1] if runs[index + 1][0].role != "from" else []
        for position, figure in enumerate(run):
            own = [period[position]] if len(period) == len(run) else period
            dated.append(replace(figure, years=frozenset().union(*(each.years for each in own))))
    return dated


def _with_words(sentence: str, figures: list[Figure]) -> list[Figure]:
    """Gives each figure the words of its clause."""
    runs, start = _runs(sentence, figures), 0
    topic: Terms = frozenset()
    described = []
    for index, run in enumerate(runs):
        limit = runs[index + 1][0].start if index + 1 < len(runs) else len(sentence)
        clause = _NEXT_CLAUSE.search(sentence, run[-1].end, max(limit, run[-1].end))
        is_last = index + 1 == len(runs)
        end = clause.start() if clause else limit if is_last else run[-1].end
        if not (clause or is_last):
            # "5 pumps for 3 sites": the word after a figure names it.
            end += len(" ".join(sentence[end:limit].split(" ")[:2]))
        before, after = sentence[start : run[0].start], sentence[run[-1].end : end]
        items = [item for item in _LIST_ITEMS.split(before) if terms(item) - DIRECTIONS]
        is_respective = len(items) >= len(run) > 1 and "respectively" in sentence[run[-1].end :]
        own = terms(_OF_SOMETHING_ELSE.sub("", f"{before} {after}")) - _LINKING
        own |= {UP} if before.endswith("+") else set()
        if (more := _MORE_OR_LESS.match(sentence, run[-1].end)) and more["word"] in _SIDES:
            own |= {_SIDES[more["word"]]}
        if len(own - DIRECTIONS) > 1 or (
            own - DIRECTIONS and terms(before) - DIRECTIONS - _LINKING
        ):
            topic = own
        else:
            topic = (topic - DIRECTIONS if own & DIRECTIONS else topic) | own
        for position, figure in enumerate(run):
            figure = replace(figure, role=figure.role or run[0].role)
            if is_respective and not figure.years - run[position - 1].years:
                # The first item runs on from the sentence, so it is cut to the last one's length.
                size = len(items[-1].split())
                named = [terms(" ".join(item.split()[-size:])) for item in items[-len(run) :]]
                others = frozenset().union(*named) - named[position]
                described.append(replace(figure, words=own - others, topic=topic - others))
            else:
                described.append(replace(figure, words=own, topic=topic))
        start = end
    return described
