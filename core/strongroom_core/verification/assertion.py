"""A claim as the checks read it: its words, figures, names and quotations."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from strongroom_core.base.text.captions import scales_named
from strongroom_core.base.text.dates import month_number
from strongroom_core.base.text.markdown_sentences import Sentence
from strongroom_core.base.text.units import normalise
from strongroom_core.verification.clauses import figures_in, without_years_of_dates
from strongroom_core.verification.figures import Figure
from strongroom_core.verification.quantities import days_of_month, months_in
from strongroom_core.verification.words import FRAME, Terms, is_english, terms, with_income

_SOURCE = (
    r"(?:(?:the|this|that|these|your) )?(?:(?:provided|given|cited|same|first|second|third) )?"
    r"(?:documents?|passages?|sources?|texts?|manual|report|filing|table|library|information)"
    r"(?: (?:provided|given|above|\d+))?"
)
_SAYS = r"(?:says?|states?|notes?|shows?|mentions?|indicates?|reports?)"
# Words that say where a statement comes from, or that it answers a question.
_PREAMBLE = re.compile(
    rf"\A(?:(?:yes|yeah|no|well|however|additionally|also|furthermore|moreover|specifically|overall"
    rf"|in (?:addition|summary|short)|therefore|so|thus)[,.!] "
    rf"|(?:according to|based on|looking at|as (?:stated|shown|noted|mentioned|reported) in)"
    rf" {_SOURCE},? "
    rf"|(?:{_SOURCE}|it) (?:also )?{_SAYS}(?: that\b|:|,)? "
    # What is left of "[1] states that".
    rf"|(?:also )?{_SAYS} that |(?:so )?(?:the )?answer(?: is|:) (?:that )?)+",
    re.I,
)
_POSTSCRIPT = re.compile(
    rf",? (?:according to|as (?:stated|shown|noted|mentioned|reported) in)(?: {_SOURCE})?(?=\W*\Z)",
    re.I,
)
_YEAR_BEFORE = re.compile(
    r" (?:in |for )?(?:(?:the )?(?:prior|previous) (?:fiscal )?year"
    r"|a year (?:earlier|ago))"
)
# "Model 40" is another thing than "Model 30", and not another figure for the same thing.
_NUMBERED = re.compile(r"(?:\w [A-Z]\w*|(?i:no\.|number|model|type|version|section|clause)|#) ?\Z")
_PERIOD_COLUMN = re.compile(r"(?:fiscal |financial )?(?:year|period|quarter)|FY", re.I)
_PLAIN_COLUMN = re.compile(r"(?:value|amount|figure|details?|description|answer|result)?", re.I)


@dataclass(frozen=True)
class Assertion:
    """One thing to check: a sentence, or a cell of a row written as one.

    `context` is what it answers or stands under. That can say which figure is meant, but it is
    never evidence. `labels` are a cell's row and column, which have capitals but need be no names.
    """

    text: str
    quotes: tuple[str, ...] = ()
    context: str = ""
    labels: tuple[str, ...] = ()

    @cached_property
    def figures(self) -> list[Figure]:
        """What must be found. Years that only date an amount are checked with that amount."""
        found = [each for each in figures_in(self.text) if not (each.is_spelt and each.value < 2)]
        has_amounts = any(not each.is_time for each in found)
        return without_years_of_dates([f for f in found if not (has_amounts and f.is_time)])

    @cached_property
    def times(self) -> list[Figure]:
        return without_years_of_dates([each for each in figures_in(self.text) if each.is_time])

    @cached_property
    def years(self) -> frozenset[int]:
        return frozenset().union(*(each.years for each in self.times if not each.bound))

    @cached_property
    def months(self) -> set[int]:
        """The months that it names."""
        return {month_number(word) for word in re.findall(r"\b[A-Z][a-z]{2,8}\b", self.text)} - {0}

    @cached_property
    def context_years(self) -> frozenset[int]:
        return frozenset().union(*(each.years for each in figures_in(self.context)))

    def years_of(self, figure: Figure) -> frozenset[int]:
        """The years that a figure is said to be for, by its sentence or else by the question."""
        is_asked = len(self.context_years) == 1 and not self.years
        is_earlier = figure.role == "from" or self.says_year_before(figure)
        return figure.years or (self.context_years if is_asked and not is_earlier else frozenset())

    def is_numbered(self, figure: Figure) -> bool:
        """Whether the figure says which thing is meant, as in "Part 199"."""
        return not figure.unit and bool(_NUMBERED.search(self.text, 0, figure.start))

    def says_year_before(self, figure: Figure) -> bool:
        return bool(_YEAR_BEFORE.match(self.text, figure.end))

    def scales_of(self, figure: Figure) -> set[int]:
        """What a figure may be in: a bare one may rely on a "(USD millions)" beside or above it."""
        return {1, *self._scales} if figure.scale == 1 else {1}

    def fits_period(self, months: int) -> bool:
        """Whether a figure for so many months can be meant. A year's is not a quarter's."""
        said = months_in(self.text) or months_in(self.context)
        if not said and (self.years or self.context_years):
            said = {12}
        return not (months and said) or months in said

    @cached_property
    def _scales(self) -> set[int]:
        return scales_named(normalise(f"{self.text}\n{self.context}"))

    @cached_property
    def context_terms(self) -> Terms:
        return terms(self.context)

    @cached_property
    def subject(self) -> Terms:
        """The terms that may say what it is about: its own and its context's."""
        return with_income(self.terms | self.context_terms)

    @cached_property
    def terms(self) -> Terms:
        """The terms of all but its figures and dates."""
        letters = list(self.text)
        spans = [(each.start - len(each.hedge), each.end) for each in [*self.figures, *self.times]]
        spans += [span for span, _ in days_of_month(self.text)]
        for start, end in spans:
            letters[start:end] = " " * (end - start)
        return terms("".join(letters))

    @cached_property
    def is_english(self) -> bool:
        return is_english(self.text)


def assertions_of(sentence: Sentence, question: str) -> Iterator[Assertion]:
    """A sentence is one assertion. A row is one for each cell after its first."""
    context = f"{sentence.lead}\n{question}".strip()
    if len(sentence.cells) < 2:
        text = sentence.cells[0][1] if sentence.cells else sentence.text
        text = _POSTSCRIPT.sub("", _PREAMBLE.sub("", text)) or text
        yield Assertion(text, tuple(sentence.quotes), context)
        return
    (corner, label), *cells = sentence.cells
    # A column of years says when the row's other cells hold.
    dating = [cell for cell in cells if _PERIOD_COLUMN.fullmatch(cell[0])][: len(cells) - 1]
    when = "".join(f" in {value}" for _, value in dating)
    for name, value in (cell for cell in cells if cell not in dating):
        quotes = tuple(quote for quote in sentence.quotes if quote in value)
        text = _cell_sentence(label, name, value + when)
        yield Assertion(text, quotes, f"{corner}\n{context}", (label, name))


def _cell_sentence(label: str, column: str, value: str) -> str:
    if _PLAIN_COLUMN.fullmatch(column):
        return f"{label}: {value}"
    times = [figure for figure in figures_in(column) if figure.is_time]
    if times and not terms(column.replace(times[0].text, "")) - FRAME:
        return f"{label} was {value} in {column}."
    return f"The {column} of {label} is {value}."
