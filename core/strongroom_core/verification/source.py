"""A passage as the checks read it: its sentences and rows, and the figures that they state."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PureWindowsPath

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.amounts import amounts_in
from strongroom_core.base.text.captions import caption_of, scales_named
from strongroom_core.base.text.dates import dates_in
from strongroom_core.base.text.quotations import folded_words
from strongroom_core.base.text.sentences import sentence_spans
from strongroom_core.base.text.units import normalise, unit_name
from strongroom_core.verification.clauses import figures_in
from strongroom_core.verification.columns import ColumnHeader
from strongroom_core.verification.figures import DATE, ERA, PERCENT, YEAR, Figure, states
from strongroom_core.verification.quantities import days_of_month, months_in
from strongroom_core.verification.tables import TableCell, TableRow, rows_in
from strongroom_core.verification.words import REFERS_BACK, Terms, is_english, terms

# A line that was not wrapped, since it is short or the next one starts an item.
_WRAP_CHARS = 55
# Beyond this it is a list of data, whose figures cannot be told apart by their words.
_LONGEST_SENTENCE = 1200
_ANTECEDENT_CHARS = 300
_ITEM = re.compile(r"\s*(?:[-*•▪◦#]|\(?\d{1,3}[.)]\s|\(?[a-z]\)\s)")
# The sign in "7% Notes" belongs to the name.
_UNIT_IN_HEADER = re.compile(r"[$€£]|(?<!\d)%|\((?:in )?([^\s()]+)\)|[ _](USD|EUR|GBP)\b", re.I)
_HEADING = re.compile(r"(?!Table of Contents)[^\W\d][^.!?:;\d\n]{2,50}")
_TERM = re.compile(r"\w+_\w+(?: \(.{0,40}\))?")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_WHEN = re.compile(r"(?:fiscal |financial )?(?:year|period|quarter|date)|FY", re.I)
_BRACKETED = re.compile(r"\([^()]*\)")
_EXCEPTIONS = re.compile(r",?\s+(?:except|unless)[^)]*", re.I)
_IMPLIED = terms(
    "total net consolidated attributable common shareholders stockholders provided activities "
    "related equivalents"
)
_NAMES_COLUMN = {"", "name", "field", "property", "attribute", "item", "title"}


@dataclass(eq=False)
class Excerpt:
    """A sentence or a row. `quote` is its very words, and `lead` the line that introduces it."""

    source: "SourcePassage"
    quote: str
    start: int
    lead: str = ""
    heading: str = ""
    row: TableRow | None = None
    facts: list["Fact"] = field(default_factory=list)

    @cached_property
    def prose(self) -> str:
        """It as one line. A row is written out as sentences."""
        if self.row is None or any(cell.column is None for cell in self.row.cells):
            return " ".join(self.quote.split())
        cells = (cell for cell in self.row.cells if cell.text)
        return " ".join(row_sentence(self.row, cell.column, cell.text) for cell in cells)

    @cached_property
    def terms(self) -> Terms:
        return terms(f"{self.prose} {self.row.section if self.row else self.heading}")

    @cached_property
    def label_words(self) -> frozenset[str]:
        """The words of its row's label, with their numbers."""
        return frozenset(folded_words(self.row.label) if self.row else ())

    @property
    def is_figures(self) -> bool:
        """Whether it is a row of a financial table, whose figures a model cannot tell apart."""
        cells = self.row.cells if self.row else []
        return any(cell.column is None or cell.column.year for cell in cells)

    @cached_property
    def table_terms(self) -> Terms:
        """The terms that tell its table, and its part of that, from another."""
        return terms(f"{self.row.caption} {self.row.section}") if self.row else frozenset()


@dataclass(frozen=True, eq=False)
class Fact:
    """A figure that a source states. In a table it has a `cell`, and may have a caption's scale."""

    figure: Figure
    excerpt: Excerpt
    cell: TableCell | None = None
    caption: str = ""

    @property
    def column(self) -> ColumnHeader | None:
        return self.cell.column if self.cell else None

    @cached_property
    def label(self) -> Terms:
        """The terms that name its row, without asides in brackets."""
        row = self.excerpt.row
        return terms(_BRACKETED.sub("", row.label)) if row else frozenset()

    @cached_property
    def key_terms(self) -> Terms:
        """The terms of its row's label that a claim cannot leave out."""
        key = self.label - _IMPLIED or self.label
        is_expense = self.excerpt.row and re.search(r"\w+ \w+ expenses?\Z", self.excerpt.row.label)
        return key - {"expense"} if is_expense and len(key) > 2 else key

    @cached_property
    def column_terms(self) -> Terms:
        """The terms that tell its column from the others. A card has no others."""
        row = self.excerpt.row
        return terms(self.column.name) if self.column and row and not _is_card(row) else frozenset()

    @cached_property
    def terms(self) -> Terms:
        return self.figure.topic | self.column_terms

    def is_told_apart_by(self, words: Terms) -> bool:
        """Whether these words tell it from other rows of its label, in other sections or groups."""
        twins = (
            other
            for other in self.excerpt.source.facts
            if other.label == self.label
            and other.column == self.column
            and other.figure.years == self.figure.years
            if other.cell and other.figure.values != self.figure.values
        )
        own = (self.figure.topic - twin.figure.topic for twin in twins)
        return all(not each or each & words for each in own)

    @property
    def is_yearly(self) -> bool:
        """Whether it is a year's figure in a row of several years'."""
        return bool(self.column and self.column.year and not self.column.is_change)

    @cached_property
    def months(self) -> int:
        """The length of the period that it is for, or 0 if that is not clear."""
        if self.column:
            return self.column.months
        prose, start = self.excerpt.prose, self.figure.start
        periods = months_in(prose[prose.rfind(";", 0, start) + 1 :].partition(";")[0])
        return min(periods) if len(periods) == 1 else 0

    @property
    def name(self) -> str:
        """Its subject, for a sentence about it."""
        row = self.excerpt.row
        is_named = self.column and self.column_terms and not self.column.year
        return (
            "It"
            if not row
            else f"{row.label} ({self.column.name})"
            if self.column and is_named
            else row.label
        )

    @property
    def described(self) -> str:
        """Such as "$66,608 (Revenues, 2022, in millions)"."""
        row, text = self.excerpt.row, " ".join(self.figure.text.split())
        parts = [row.label if row and self.cell else "", self.column.name if self.column else ""]
        where = ", ".join(filter(None, [*parts, self.caption]))
        return f"{text} ({where})" if where else text


class SourcePassage:
    """`before` is the document's text just before the passage, where a table's header may be."""

    def __init__(self, number: int, passage: Passage, before: str = "") -> None:
        self.number, self.passage = number, passage
        # The header of a long table is further back, or on an earlier page.
        header = passage.table_header.split("\n")
        is_near = header[-1] in before.rpartition("\n\n")[2] and header[0] in before
        if "\t" in header[-1] and not is_near:
            before = f"{passage.table_header}\n"
        self._text, self._offset = before + passage.text, len(before)
        rows = rows_in(self._text)
        self.excerpts = [
            excerpt for excerpt in self._excerpts(rows) if excerpt.start >= 0 and excerpt.quote
        ]
        self.facts = [fact for excerpt in self.excerpts for fact in excerpt.facts]
        captions = {each.row.caption + self._header(each.row) for each in self.excerpts if each.row}
        path = PureWindowsPath(passage.path)
        self.document = " ".join(re.findall(r"[^\W_]+", f"{path.stem} {passage.title}"))
        self.context = " ".join([self.document, path.parent.name, passage.heading, *captions])
        self.whole = f"{self.context}\n{passage.label}\n{passage.text_with_header}"
        self.context_terms = terms(_EXCEPTIONS.sub("", self.context))
        self.terms = terms(self.whole)
        self.title = " ".join(
            word
            for word in re.findall(r"[^\W_]+", passage.title or path.stem)
            if word.isalpha() and word != path.suffix[1:]
        )
        # A passage that opens with "He" or "It" goes on about what the text before it names.
        self.antecedents = before[-_ANTECEDENT_CHARS:] if REFERS_BACK.match(passage.text) else ""
        self.is_english = is_english(passage.text)

    @cached_property
    def own_years(self) -> frozenset[int]:
        """The years in its document's name."""
        return frozenset(map(int, _YEAR.findall(self.document)))

    @cached_property
    def years(self) -> frozenset[int]:
        named = map(int, _YEAR.findall(self.whole))
        return frozenset(named).union(
            *(fact.figure.years for fact in self.facts if fact.figure.unit != ERA)
        )

    def has_time(self, time: Figure) -> bool:
        """Whether the passage or its document's name has this date, year or decade."""
        if time.unit != DATE:
            eras = (fact.figure.years for fact in self.facts if fact.figure.unit == time.unit)
            return bool(time.years & self.years.union(*eras))
        days = {day for date in dates_in(self.whole) for day in date.readings}
        if time.values & {day.toordinal() for day in days}:
            return True
        # A header may give the day once for several years: "December 31, 2022 2021".
        written = {day for _, day in days_of_month(self.whole)}
        has_another_day = len(written) > 1 and any(day.year in time.years for day in days)
        has_day = any(day in written for _, day in days_of_month(time.text))
        return has_day and not has_another_day and bool(time.years & self.years)

    def has_value(self, figure: Figure) -> bool:
        return any(states(figure, value) for fact in self.facts for value in fact.figure.values)

    def has_unit(self, unit: str, excerpt: Excerpt) -> bool:
        """Whether its sentence or its table names it. Often only a table's first row does."""
        text = excerpt.prose
        if row := excerpt.row:
            text = f"{row.caption} {self._text[row.header[0] : row.end]}"
        return unit in map(unit_name, set(re.findall(r"[^\W\d_]+|[^\w\s]", text)))

    def header_quote(self, excerpt: Excerpt) -> str:
        """The words that name a row's columns, if the passage itself has them."""
        row = excerpt.row
        return self._header(row).strip() if row and row.header[0] >= self._offset else ""

    def _header(self, row: TableRow) -> str:
        return f" {self._text[slice(*row.header)]}"

    def _excerpts(self, rows: list[TableRow]) -> Iterator[Excerpt]:
        position = self._offset
        for row in (row for row in rows if row.end > self._offset):
            is_delimited = bool(row.corner) or "|" in self._text[row.start : row.end]
            skips_header = is_delimited and position <= row.header[0] < row.start
            yield from self._sentences(position, row.header[0] if skips_header else row.start)
            start = max(row.start, self._offset)
            excerpt = Excerpt(self, self._text[start : row.end], start - self._offset, row=row)
            excerpt.facts = list(self._row_facts(excerpt, row))
            yield excerpt
            position = row.end
        yield from self._sentences(position, len(self._text))

    def _sentences(self, start: int, end: int) -> Iterator[Excerpt]:
        text, lead, heading = self._text[start:end], "", ""
        for first, after in sentence_spans(_unwrapped(text)):
            is_item = bool(_ITEM.match(text, first)) or text[first].islower()
            excerpt = Excerpt(self, text[first:after], start + first - self._offset)
            excerpt.lead = lead if is_item else ""
            if (
                _HEADING.fullmatch(excerpt.quote)
                and text[after : after + 1] == "\n"
                and not is_item
            ) or _TERM.fullmatch(excerpt.quote):
                heading = excerpt.prose
            else:
                excerpt.heading = heading
            excerpt.facts = [
                Fact(replace(figure, topic=figure.topic | terms(excerpt.heading)), excerpt)
                for figure in figures_in(excerpt.prose[:_LONGEST_SENTENCE])
            ]
            leads_in = excerpt.quote.endswith(":") or ("following" in excerpt.quote and not is_item)
            lead = excerpt.prose if leads_in else excerpt.lead
            yield excerpt

    def _row_facts(self, excerpt: Excerpt, row: TableRow) -> Iterator[Fact]:
        names = " ".join(cell.text for cell in row.cells if not re.search(r"\d", cell.text))
        label = terms(f"{row.label} {names if len(names) < 200 else ''}")
        dating = [
            cell.text for cell in row.cells if cell.column and _WHEN.fullmatch(cell.column.name)
        ]
        row_years = [
            f.years for text in (row.label, *dating) for f in figures_in(text) if f.is_time
        ]
        for cell in [TableCell(row.label, row.start, None), *row.cells]:
            column, is_label = cell.column, cell.start == row.start and cell.text == row.label
            for figure in figures_in(cell.text):
                years = frozenset([column.year] if column and column.year else [])
                figure = replace(
                    figure,
                    words=label | figure.words,
                    topic=label | figure.words | terms(row.section),
                    years=figure.years or years or frozenset().union(*row_years),
                    role="by" if column and column.is_change else figure.role,
                )
                if is_label:
                    yield Fact(figure, excerpt)
                elif figure.is_time or figure.text != cell.text.strip():
                    yield Fact(figure, excerpt, cell)
                else:
                    yield self._cell_fact(figure, excerpt, cell)

    def _cell_fact(self, figure: Figure, excerpt: Excerpt, cell: TableCell) -> Fact:
        """Gives a bare cell the unit and scale that its header, its label or the caption names."""
        assert excerpt.row
        # In a sentence "(5)" may be an aside, but a cell in brackets is negative.
        if "(" in cell.text and (negative := {value for value in figure.values if value < 0}):
            figure = replace(figure, values=frozenset(negative))
        named = f"{cell.column.name if cell.column else ''} {excerpt.row.label}"
        if not figure.unit and (found := _UNIT_IN_HEADER.search(named)):
            figure = replace(figure, unit=unit_name(found[1] or found[2] or found[0]))
        if figure.scale > 1 or figure.unit in (PERCENT, YEAR):
            return Fact(figure, excerpt, cell)
        scales, words = scales_named(normalise(named)), ""
        is_certain = len(scales) == 1
        if not scales and self._has_caption and (amounts := amounts_in(cell.text)):
            start, end = cell.start + amounts[0].start, cell.start + amounts[0].end
            amount = amounts[0]._replace(start=start, end=end)
            if caption := caption_of(self._lower_case, amount, self._text):
                scales, words = scales_named(normalise(caption.words)), caption.words
                is_certain = caption.scale is not None
        values = {value * scale for value in figure.values for scale in scales}
        if is_certain and scales:
            scale = max(scales)
            figure = replace(
                figure, values=frozenset(values), step=figure.step * scale, scale=scale
            )
        elif scales:
            figure = replace(figure, values=figure.values | values)
        return Fact(figure, excerpt, cell, _EXCEPTIONS.sub("", words))

    @cached_property
    def _has_caption(self) -> bool:
        return bool(scales_named(self._lower_case))

    @cached_property
    def _lower_case(self) -> str:
        """In lower case, with every offset as it was."""
        return "".join(letter.lower()[0] for letter in self._text)


def row_sentence(row: TableRow, column: ColumnHeader | None, value: str) -> str:
    """Writes a cell as a sentence, which is what an entailment model can read."""
    value = value.replace(";", ",").rstrip(".")
    if column is None or not column.name:
        return f"{row.label}: {value}."
    if column.is_change:
        return f"{row.label} changed by {value}{f' in {column.year}' if column.year else ''}."
    if column.year:
        return f"{row.label} was {value} in {column.name}."
    if _is_card(row):
        return f"The {row.label.lower()} of {column.name} is {value}."
    return f"The {column.name.lower()} of {row.label} is {value}."


def _is_card(row: TableRow) -> bool:
    """Whether its table lists the details of one thing, which heads its only column."""
    return len(row.cells) == 1 and row.corner.lower() in _NAMES_COLUMN


def _unwrapped(text: str) -> str:
    """The text with a space for each line break that only wraps a sentence."""

    def joined(line: re.Match[str]) -> str:
        following = text[line.end() : line.end() + 8]
        goes_on = len(line[0]) > _WRAP_CHARS or following[:1].islower()
        is_wrapped = goes_on and following[:1] != "\n" and not _ITEM.match(following)
        return f"{line[0][:-1]} " if is_wrapped else line[0]

    return re.sub(r"[^\n]+\n", joined, text)
