"""Finds a claim's figure in its sources, and checks that it stands for the same thing there."""

from collections.abc import Sequence
from itertools import islice

from strongroom_core.base.documents.claims import Method
from strongroom_core.base.text.quotations import folded_words
from strongroom_core.verification.assertion import Assertion
from strongroom_core.verification.figures import (
    DATE,
    ERA,
    PERCENT,
    Figure,
    may_agree,
    same_kind,
    satisfies,
    states,
    values_as,
)
from strongroom_core.verification.qualifiers import dropped_qualifier
from strongroom_core.verification.results import CheckResult, Grounds, in_the_source
from strongroom_core.verification.source import Fact, row_sentence
from strongroom_core.verification.words import (
    CHANGE,
    DIRECTIONS,
    DOWN,
    FRAME,
    LOSS,
    OUTGOING,
    Terms,
    direction,
    terms,
    with_income,
)

_INCOMING = terms("provided generated inflow received earned income")
_ADJUSTED = terms("adjusted non-GAAP forma underlying restated")
# The share of a claim's words that a sentence must hold before its other figure contradicts it.
_SAME_SUBJECT = 0.75
# Facts are in order of fit, so the rest of a large table need not be compared.
_MOST_TRIED, _MOST_RIVALS = 10, 50


class Placement:
    """One figure of an assertion, against the facts that could be it."""

    def __init__(self, figure: Figure, assertion: Assertion, facts: Sequence[Fact]) -> None:
        self.figure, self._assertion = figure, assertion
        self._wanted = figure.topic - FRAME or assertion.terms - FRAME
        if not any(map(self._hits, facts)):
            self._wanted |= assertion.subject - FRAME
        self._said = with_income(self._wanted | assertion.terms)
        self._years = assertion.years_of(figure)
        alike = (fact for fact in facts if same_kind(figure, fact.figure))
        self._words = frozenset(folded_words(assertion.text))
        self._facts = sorted(
            alike, key=lambda fact: (self._fit(fact), len(self._label_hits(fact))), reverse=True
        )

    def find(self) -> Fact | CheckResult | None:
        """The fact that it states, else what is wrong with one that has its value, else None."""
        first_fault = None
        for fact in islice(filter(self._has_value, self._facts), _MOST_TRIED):
            if (fault := self._fault(fact)) is None:
                return fact
            first_fault = first_fault or fault
        if self.figure.is_limit and (named := self._counterpart()):
            if satisfies(self.figure, min(values_as(named.figure, self.figure))):
                return dropped_qualifier(self.figure, named, self._assertion, self._wanted) or named
            if self._is_same_subject(named):
                return self._differs(named)
        return first_fault

    def grounds(self, fact: Fact) -> Grounds:
        """What finding it has confirmed, with the fact's figure spelt as the claim's is."""
        figure, stated, excerpt = self.figure, fact.figure, fact.excerpt
        is_implied = figure.is_limit and not self._has_value(fact)
        grounds = Grounds(needs_reading=figure.is_limit and not is_implied)
        if figure.is_time and not is_implied:
            return grounds
        spelling = figure.hedge + figure.text if is_implied else figure.text
        if excerpt.row and fact.cell:
            cell = fact.cell.text[: stated.start] + spelling + fact.cell.text[stated.end :]
            grounds.add(excerpt, row_sentence(excerpt.row, fact.column, cell))
            grounds.covered = fact.terms | (CHANGE if stated.role == "by" else frozenset())
            grounds.covered |= LOSS if stated.is_negative else frozenset()
            grounds.needs_reading |= cell.strip() != spelling
            grounds.reasons.append(f"The table gives {fact.described}.")
        else:
            grounds.add(excerpt)
            grounds.needs_reading = True
            if not excerpt.row:
                grounds.spellings[excerpt] = {(stated.start, stated.end): spelling}
        return grounds

    def absence(self) -> CheckResult:
        """Says that no source has it, and what stands in its place if something clearly does."""
        figure = self.figure
        other = None if figure.is_spelt or figure.unit == ERA else self._counterpart()
        for fact in self._facts:
            stated = fact.figure
            has_digits = states(figure, stated.value / stated.scale * figure.scale)
            if (
                has_digits
                and self._hits(fact)
                and not figure.is_spelt
                and stated.scale != figure.scale
                and 1 in (stated.scale, figure.scale)
            ):
                scale = f"the table is “{fact.caption}”" if fact.caption else "not at that scale"
                reason = f"The source has the digits of {figure.text}, but {scale}."
                return CheckResult("unconfirmed", reason, (fact.excerpt,))
        if other and self._is_same_subject(other) and not self._may_go_with(other):
            return self._differs(other)
        # A number in words may be there in other words, which the site's model could tell.
        method: Method = "entailment" if figure.is_spelt else "code"
        return CheckResult("unconfirmed", f"“{figure.text}” is not in the passage.", method=method)

    def _may_go_with(self, fact: Fact) -> bool:
        """Whether the claim could be true beside this fact, though no source has its figure."""
        figure, assertion = self.figure, self._assertion
        is_claimed = any(states(each, fact.figure.value) for each in assertion.figures)
        # A share or a yearly sum that the claim worked out is not the rate that the source gives.
        is_share = figure.unit == PERCENT and assertion.text.startswith(" of ", figure.end)
        own = fact.figure.words - FRAME - CHANGE
        says_more = not fact.cell and 2 * len(own & self._said) <= len(own) > 1
        return is_claimed or is_share or says_more or may_agree(figure, fact.figure)

    def _has_value(self, fact: Fact) -> bool:
        scales = self._assertion.scales_of(self.figure)
        values = values_as(fact.figure, self.figure)
        if self.figure.is_limit:
            # 44,900 rounds to 45 thousand, but it is not more than that.
            return bool(values & self.figure.values)
        return any(states(self.figure, value / scale) for value in values for scale in scales)

    def _hits(self, fact: Fact) -> Terms:
        """The claim's words that name this fact."""
        return self._wanted & fact.terms - DIRECTIONS

    def _label_hits(self, fact: Fact) -> frozenset[str]:
        """The claim's words in its row's label, with numbers: "Part 7" does not name "Part 8"."""
        return self._words & fact.excerpt.label_words

    def _fit(self, fact: Fact) -> float:
        return (
            2 * len(self._hits(fact))
            + len(self._wanted & fact.excerpt.terms) / 2
            + len(self._assertion.terms & fact.excerpt.source.context_terms) / 2
            - len(fact.label - self._said) / 3
            + 2 * bool(self._years & fact.figure.years)
            - 3 * bool(self._other_meaning(fact))
            + (fact.figure.unit == self.figure.unit) / 4
        )

    def _other_meaning(self, fact: Fact) -> str:
        """Says how it is of another time, or a change where the claim has a level."""
        ours, theirs, assertion = self.figure, fact.figure, self._assertion
        if ours.is_time:
            return ""
        if self._is_of_another_year(fact):
            return f"is for {' and '.join(map(str, sorted(theirs.years)))}"
        if (
            fact.column
            and fact.column.month
            and assertion.months
            and fact.column.month not in assertion.months
        ):
            return f"is for {fact.column.name}"
        if not (assertion.is_english and fact.excerpt.source.is_english):
            return ""
        if not assertion.fits_period(fact.months):
            return f"is for {fact.months} months"
        if ours.role == "by" and ours.topic & CHANGE:
            is_cell = fact.column and not (theirs.role or fact.excerpt.terms & CHANGE)
            return "is not a change" if is_cell or theirs.role in ("from", "to") else ""
        if theirs.role == "by" and (theirs.topic & CHANGE or fact.cell):
            # A verb that code does not know, such as "shed", may say that it is a change.
            is_plain = assertion.terms <= FRAME | fact.terms | fact.excerpt.source.terms - CHANGE
            is_level = ours.role in ("from", "to") or (is_plain and not ours.topic & CHANGE)
            return "is the size of a change" if is_level else ""
        is_reversed = {ours.role, theirs.role} == {"from", "to"}
        return "is the change's other end" if is_reversed else ""

    def _is_of_another_year(self, fact: Fact) -> bool:
        theirs = fact.figure.years
        if not (self._years and theirs) or self._years & theirs:
            return False
        if fact.cell:
            return True
        # "In 2022 the board raised it to $2, from 2023": either year may be said of the $2.
        beside = fact.excerpt.facts
        is_shared = theirs <= self._assertion.years and any(
            f.figure.is_time and f.figure.years & self._years for f in beside
        )
        has_rival = any(
            not f.figure.is_time
            and f.figure.unit == fact.figure.unit
            and f.figure.years & self._years
            for f in beside
        )
        return has_rival or not is_shared

    def _fault(self, fact: Fact) -> CheckResult | None:
        """Why a fact that has the figure's value is not what the claim says it is."""
        if meaning := self._other_meaning(fact):
            if (other := self._counterpart()) and self._is_same_subject(other):
                return self._differs(other)
            return in_the_source("unconfirmed", fact, meaning)
        if rival := next(
            (each for each in self._facts[:_MOST_RIVALS] if self._fits_better(each, fact)), None
        ):
            if self._is_same_subject(rival):
                return self._differs(rival, fact)
            return in_the_source("unconfirmed", fact, "is said of something else")
        if self.figure.is_time:
            return None
        # "That was a fall of 1%" fits any figure, unless what it answers says whose it is.
        is_bare = self._assertion.is_english and not self._assertion.terms - FRAME - CHANGE
        if is_bare and not self._wanted & (fact.terms | fact.excerpt.terms) - DIRECTIONS:
            return in_the_source("unconfirmed", fact, "may be said of something else", "entailment")
        directions = {direction(self.figure.topic), direction(fact.figure.topic)}
        if directions == DIRECTIONS and self._hits(fact) and not fact.cell:
            return in_the_source("contradicted", fact, "is a change the other way")
        if sign := self._other_sign(fact):
            is_named = self._hits(fact) and (fact.cell is None or fact.column)
            return in_the_source("contradicted" if is_named else "unconfirmed", fact, f"is {sign}")
        if (
            self.figure.unit
            and not fact.figure.unit
            and not fact.excerpt.source.has_unit(self.figure.unit, fact.excerpt)
        ):
            return in_the_source(
                "unconfirmed", fact, f"does not have the unit of {self.figure.text}"
            )
        return dropped_qualifier(self.figure, fact, self._assertion, self._wanted)

    def _other_sign(self, fact: Fact) -> str:
        ours, theirs = self.figure, fact.figure
        said = self._wanted | ours.topic
        if theirs.is_negative and min(ours.values) > 0:
            # "Provided" denies the "used" of the row's label.
            is_inflow = said & _INCOMING and not fact.label & _INCOMING
            return (
                "" if said & OUTGOING or (fact.label & OUTGOING and not is_inflow) else "negative"
            )
        is_positive = min(theirs.values) > 0 and not (fact.label or theirs.topic) & OUTGOING
        # A row such as "Income (loss)", or a column of changes, says by its sign which it is.
        is_loss = fact.cell and fact.excerpt.terms & LOSS and said & LOSS
        is_fall = fact.cell and theirs.role == "by" and direction(ours.topic) == DOWN
        return "positive" if is_positive and (ours.is_negative or is_loss or is_fall) else ""

    def _fits_better(self, rival: Fact, fact: Fact) -> bool:
        """Whether the claim's words name the rival, and not the fact."""
        is_year = self.figure.is_time and self.figure.unit != DATE
        if is_year or rival.figure.is_spelt or self._has_value(rival) or not self._could_be(rival):
            return False
        ours, theirs = self._hits(fact), self._hits(rival)
        if rival.excerpt is fact.excerpt:
            return theirs > ours
        if fact.cell is None:
            # A sentence often leaves its subject to the one before it or to a heading.
            subject = fact.figure.words if rival.cell else fact.figure.topic
            if not subject - self._said - FRAME - DIRECTIONS:
                return False
            ours = ours or self._wanted & fact.excerpt.terms
        if rival.cell is None:
            return theirs > ours and fact.cell is None
        if 3 * len(rival.label & self._said) < 2 * len(rival.label) or not rival.label:
            return False
        if rival.label == fact.label and ours == theirs:
            own, other = fact.excerpt.table_terms, rival.excerpt.table_terms
            is_adjusted = own & _ADJUSTED and not (other | self._said) & _ADJUSTED
            return bool(is_adjusted) or other & self._said > own & self._said
        is_exact = (
            fact.cell is not None and rival.label <= self._said and not fact.label <= self._said
        )
        return theirs > ours or (theirs >= ours and is_exact)

    def _could_be(self, fact: Fact) -> bool:
        """Whether it is the same sort of figure, and not one that the claim gives elsewhere."""
        is_comparable = fact.cell or bool(fact.figure.unit) == bool(self.figure.unit)
        is_taken = any(
            same_kind(other, fact.figure)
            and states(other, fact.figure.value)
            and other.topic & fact.terms >= self._hits(fact)
            for other in self._assertion.figures
            if other is not self.figure
        )
        return bool(is_comparable) and not is_taken and not self._other_meaning(fact)

    def _counterpart(self) -> Fact | None:
        """The fact that the claim's words name best, if they name one."""
        best = next(filter(self._could_be, self._facts[:_MOST_RIVALS]), None)
        return best if best and (self._hits(best) or len(self._facts) == 1) else None

    def _is_same_subject(self, fact: Fact) -> bool:
        """Whether the fact is about what the claim is about, so that a difference is a conflict."""
        is_in_label = fact.excerpt.row and not fact.cell
        if is_in_label or self._assertion.is_numbered(self.figure):
            return False
        said = (self._assertion.terms & self._wanted or self._wanted) - CHANGE
        held = fact.excerpt.terms | fact.column_terms | fact.excerpt.source.context_terms
        if fact.cell is None:
            is_dated = (
                fact.figure.years or not self._years or self._years <= fact.excerpt.source.own_years
            )
            return bool(said and is_dated) and len(said & held) >= _SAME_SUBJECT * len(said)
        is_placed = fact.column is not None or len(fact.excerpt.facts) == 1
        has_year = bool(self._years) or not fact.figure.years or self.figure.is_time
        is_alone = (
            sum(each.cell is fact.cell for each in fact.excerpt.facts) == 1 or self.figure.is_time
        )
        # A share of a row is not its change.
        is_share = (
            self.figure.unit == PERCENT and fact.figure.role == "by" and self.figure.role != "by"
        )
        is_named = said <= held and fact.key_terms <= self._said
        is_meant = is_named and not self._has_namesake(fact)
        return is_placed and has_year and is_alone and is_meant and not is_share

    def _has_namesake(self, fact: Fact) -> bool:
        """Whether another row fits the claim as well, so that it may mean that one or their sum."""
        return any(
            other.excerpt is not fact.excerpt
            and (other.terms, other.column) == (fact.terms, fact.column)
            and other.figure.years == fact.figure.years
            and other.figure.values != fact.figure.values
            and self._label_hits(other) >= self._label_hits(fact)
            for other in self._facts[:_MOST_RIVALS]
        )

    def _differs(self, fact: Fact, mistaken: Fact | None = None) -> CheckResult:
        reason = f"The source gives {fact.described}, not {self.figure.hedge}{self.figure.text}."
        if mistaken and mistaken.excerpt.row and mistaken.excerpt is not fact.excerpt:
            reason += f" That figure is from the row “{mistaken.excerpt.row.label}”."
        return CheckResult("contradicted", reason, (fact.excerpt,))
