"""Finds what a source says of a figure, and a claim cannot leave out: whose it is, and when.

A segment's sales are not the company's, nor a budget the outcome. An entailment model would pass
these, since leaving words out of a sentence usually keeps it true.
"""

import re
from itertools import pairwise

from strongroom_core.base.text.quotations import folded_words
from strongroom_core.verification.assertion import Assertion
from strongroom_core.verification.figures import Figure, states
from strongroom_core.verification.names import is_in_file_name
from strongroom_core.verification.results import CheckResult, in_the_source
from strongroom_core.verification.source import Fact
from strongroom_core.verification.words import CHANGE, FRAME, NEGATION, Terms, terms

_RESTRICTED = re.compile(
    r"\b(?:exclud\w+|strip\w+|without|other than|apart from"
    r"|adjusted|organic\w*|non-GAAP|pro forma|constant.currency)\b",
    re.I,
)
_TABLE_OF = re.compile(
    r"(?i:pro forma)|(?<=the )(?:[A-Z][\w/&]* ){1,4}(?=segment\b)"
    r"|(?:(?<=joint venture )|(?<=subsidiary ))[A-Z]\w+"
)
_WHOLE = re.compile(r"\b(?:total|overall|consolidated) (?:net )?([a-z]+)", re.I)
_NAME = r"[A-Z][\w&-]*(?: [A-Z][\w&-]*){0,3}"
# These have a negative word and deny nothing: "No, it is red", "not only", "no later than".
_NO_DENIAL = re.compile(r"^\W*no,|\bnot? (?:only|\w+ than|(?:to )?exceed)|\bor not\b", re.I)
_IMPLIED_DENIAL = re.compile(
    r"\b(?:no(?:thing|body|n)|nil\b|zero|prohibit|forb[ia]d|prevent|refus|reject|den[iy]|fail|lack"
    r"|absen|except|exclu|exempt|waive|unless|regardless|only|sole|ceas|stop|instead|rather"
    r"|free (?:of|from)|un(?!it|der)\w*(?:ed|able|likely|known)\b"
    r"|in(?:valid|sufficient|eligible|correct)|im(?:poss|material))",
    re.I,
)
_PLAIN_COLUMN = FRAME | terms("total actual months million thousand usd eur gbp")


def part_for_whole(assertion: Assertion, result: CheckResult) -> CheckResult | None:
    """Objects where "total revenue rose" rests on "revenue from Cloud rose"."""
    whole = _WHOLE.search(assertion.text)
    if result.verdict != "supported" or not whole:
        return None
    quotes = [excerpt.quote for excerpt in result.excerpts]
    part = re.compile(rf"(?i:{re.escape(whole[1].rstrip('s'))}s?) from (?:the |our )?({_NAME})")
    names = [found[1] for quote in quotes if (found := part.search(quote))]
    if not names or any(map(_WHOLE.search, quotes)) or terms(names[0]) & assertion.terms:
        return None
    return CheckResult("unconfirmed", f"The passage speaks only of “{names[0]}”.", result.excerpts)


def unstated_denial(assertion: Assertion, result: CheckResult) -> CheckResult | None:
    """Objects where "it did not pay" rests on words that deny nothing. Silence is no denial."""
    if result.verdict != "supported" or not NEGATION.search(_NO_DENIAL.sub("", assertion.text)):
        return None
    said = " ".join(f"{each.heading} {each.lead} {each.quote}" for each in result.excerpts)
    if NEGATION.search(said) or _IMPLIED_DENIAL.search(said):
        return None
    reason = "This denies something, and the passage does not."
    return CheckResult("unconfirmed", reason, result.excerpts)


def later_subject(assertion: Assertion, result: CheckResult) -> CheckResult | None:
    """Objects where a figure is given to something that the passage brings in only after it.

    "We serve 9 million people. Our retail arm has 40 shops." does not say whom the arm serves.
    """
    amounts = [each for each in assertion.figures if not each.is_time]
    if result.verdict != "supported" or not amounts:
        return None
    opening = folded_words(assertion.text[: amounts[0].start])
    pairs = [" ".join(pair) for pair in pairwise(opening) if all(terms(w) - FRAME for w in pair)]
    for excerpt in (each for each in result.excerpts if not each.row):
        stated = (fact.figure for fact in excerpt.facts if not fact.figure.is_time)
        held = next((a for figure in stated for a in amounts if states(a, figure.value)), None)
        if held is None:
            continue
        source, end = excerpt.source, excerpt.start + len(excerpt.quote)
        known = source.context_terms | terms(source.antecedents + source.passage.text[:end])
        later = f" {' '.join(folded_words(source.passage.text[end:]))} "
        for pair in pairs:
            is_new = terms(pair) - known - CHANGE and not is_in_file_name(pair, source)
            if is_new and f" {pair} " in later:
                reason = f"The passage does not give {held.text} for “{pair}”."
                return CheckResult("unconfirmed", reason, (excerpt,), "entailment")
    return None


def dropped_qualifier(
    figure: Figure, fact: Fact, assertion: Assertion, wanted: Terms
) -> CheckResult | None:
    """Objects if the fact is narrower than the claim, whose words for the figure are `wanted`."""
    row = fact.excerpt.row
    if figure.is_time:
        return None
    if fact.cell is None or row is None:
        limit = _RESTRICTED.search(fact.excerpt.prose, 0, fact.figure.start)
        is_said = _RESTRICTED.search(f"{assertion.text} {assertion.context}")
        if limit and terms(limit[0]) <= fact.figure.topic and not is_said:
            return in_the_source("unconfirmed", fact, f"is qualified by “{limit[0]}”")
        return None
    if result := _column(figure, fact, assertion):
        return result
    document = terms(fact.excerpt.source.document)
    is_shortened = wanted - CHANGE <= fact.label | document
    if is_shortened and fact.is_yearly and fact.key_terms - assertion.subject - document:
        return in_the_source("unconfirmed", fact, f"is only for “{row.label}”")
    if not fact.is_told_apart_by(assertion.subject):
        return in_the_source("unconfirmed", fact, f"is from one of several rows “{row.label}”")
    if (whose := _TABLE_OF.search(row.caption)) and not terms(whose[0]) & assertion.subject:
        return in_the_source("unconfirmed", fact, f"is only for “{whose[0].strip()}”")
    return None


def _column(figure: Figure, fact: Fact, assertion: Assertion) -> CheckResult | None:
    cells = [each for each in fact.excerpt.facts if each.cell and not each.figure.is_time]
    column = fact.column
    if column is None:
        if all(each.figure.value == fact.figure.value for each in cells):
            return None
        why = "is in this row, but its column could not be told"
        return in_the_source("unconfirmed", fact, why, "entailment")
    if column.month and not assertion.months:
        why = f"is for {column.name}, which may not be meant"
        return in_the_source("unconfirmed", fact, why, "entailment")
    if not (fact.is_yearly and column.year):
        return None
    shares_its_year = (
        sum(each.is_yearly and each.figure.years == fact.figure.years for each in cells) > 1
    )
    if (
        shares_its_year
        and not column.month
        and fact.column_terms - _PLAIN_COLUMN - assertion.subject
    ):
        return in_the_source("unconfirmed", fact, f"is only for “{column.name}”", "entailment")
    if assertion.years_of(figure) or column.year in assertion.years:
        return None
    # With no year of its own, it is for the claim's year or the latest. The 4 of "5, against 4"
    # may be for the year before.
    years = sorted({max(each.figure.years) for each in cells if each.is_yearly})
    main = max(assertion.years or assertion.context_years or years)
    earlier = max((year for year in years if year < main), default=0)
    is_later = figure.role != "to" and figure != assertion.figures[0]
    is_earlier = figure.role == "from" or assertion.says_year_before(figure)
    meant = {earlier} if is_earlier else {main, years[-1], earlier * is_later}
    if column.year not in meant:
        return in_the_source(
            "unconfirmed", fact, f"is for {column.year}, which the claim leaves out"
        )
    return None
