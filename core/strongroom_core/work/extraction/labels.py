"""Reads what a document calls a value, and compares that label with a field's name."""

import re
from itertools import chain
from typing import NamedTuple

from strongroom_core.base.text.dates import dates_in
from strongroom_core.base.text.quotations import folded_words
from strongroom_core.base.text.stems import STOP_WORDS, stem
from strongroom_core.base.text.units import CELL_CURRENCY

# Roles that are easily taken for each other. Each is its words, of which the first names it.
_OPPOSITES = (
    (
        "start begin beginning began commence commencement effective inception",
        "end expire expiry expiration terminate termination cease lapse",
    ),
    ("buyer purchaser customer client", "seller vendor supplier"),
    ("landlord lessor", "tenant lessee"),
    ("lender creditor", "borrower debtor"),
    ("licensor", "licensee"),
    ("employer", "employee"),
    ("plaintiff claimant", "defendant"),
    ("sender discloser disclosing", "recipient receiver receiving"),
    ("minimum min lowest", "maximum max highest"),
    ("net", "gross"),
)
_SYNONYMS = ("jurisdiction law governed governing", "incorporation incorporated corporation")
_ROLES = {word: role.split()[0] for role in chain(*_OPPOSITES, _SYNONYMS) for word in role.split()}
# Not the others: "employer" and "employee" have one stem.
_ROLES_BY_STEM = {stem(word): role for word, role in _ROLES.items() if role in ("start", "end")}
_OPPOSITE = {a.split()[0]: b.split()[0] for pair in _OPPOSITES for a, b in (pair, pair[::-1])}
# These say what kind of value it is, and not which.
_GENERIC = STOP_WORDS | {"date", "name", "amount", "value", "total", "number", "hereinafter"}

# An amount's span begins at its digits, so its currency stands between it and its label.
_TO_VALUE = rf"\s*(?:{CELL_CURRENCY}\s*)?\Z"
_LABEL_BEFORE = re.compile(
    rf"(?:^|[\n;,]|\. )[-*•| ]*([^\n:;,.|\t]{{1,60}}?)\** ?(?::\**|\t|\|){_TO_VALUE}"
)
_SUBJECT_BEFORE = re.compile(rf"\A\W*The\s([\w\s-]{{1,60}}?)\s(?:is|shall\sbe)\s{_TO_VALUE}")
# "The total is EUR 500 less than quoted" gives a difference, and not the total.
_COMPARED_AFTER = re.compile(
    r"\s*(?:[\w%]+\s+)?"
    r"(?:(?:less|more|higher|lower|greater|smaller)\b|(?:above|below|short\sof)\s\w)"
)
_DEFINED_AFTER = re.compile(
    r"\.?(?:,\s(?:an?|with|whose|having|of)\s(?:(?!\band\s(?-i:[A-Z]))[^();]){1,160})?,?\s*"
    r"\((?:[^()\"“”]{0,40}[\"“]([^()\"“”]{1,40})[\"”]|the\s([^()]{1,30}))\)"
    r"|,?\sas\s(?:the\s)?(\w+)(?=[,.;]|\sand\b)",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;()]|\b(?:and|but|or|which)\b", re.IGNORECASE)
_HEDGE = re.compile(
    r"\b(?:not?|never|unless|if|may|would|before|after|prior|originally|previously|formerly"
    r"|(?:year|quarter|months|period)\s+ended)\b",
    re.IGNORECASE,
)
_UNTIL = re.compile(r"\b(?:until|till|through)(?:\s+the)?\s*\Z", re.IGNORECASE)
_FROM = re.compile(r"\bfrom(?:\s+the)?\s*\Z", re.IGNORECASE)
_RANGE = re.compile(r"\s*(?:to|[-–—])\s*", re.IGNORECASE)
_AS_OF = re.compile(r"\bas\s+of(?:\s+th(?:e|is))?\s*\Z", re.IGNORECASE)
# In lower case only: "the Bank of Japan" is a name.
_LEAD_IN = re.compile(r"(?:[Tt]he|[Aa]n?) ([a-z ]{1,40}?) of (?:the )?(?=\w)")
_CUE_WORDS = 6
_OPENING_CHARS = 2000


class ValueLabel(NamedTuple):
    """What a document calls a value: its own words, and the terms that they come to."""

    words: str
    terms: frozenset[str]


def terms_of(words: str) -> frozenset[str]:
    """Returns the stems that tell one field from another, with each role under one name."""
    found = (word for word in folded_words(words.replace("_", " ")) if word not in _GENERIC)
    return frozenset(
        _ROLES.get(word.removesuffix("s")) or _ROLES_BY_STEM.get(stem(word), stem(word))
        for word in found
    )


def without_lead_in(value: str, name: str) -> str:
    """Drops words that only repeat a field's name, as in "a term of two years" for the term."""
    found = _LEAD_IN.match(value)
    is_repeat = found and terms_of(found[1]) and terms_of(found[1]) <= terms_of(name)
    return value[found.end() :] if found and is_repeat else value


def are_opposed(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether one has a role, such as the start, where the other has only its opposite."""
    return any(_OPPOSITE.get(term) in other - one for term in one - other)


def stated_label(before: str, after: str) -> ValueLabel | None:
    """Returns a label that is given outright, as in `Supplier: X` or `X (the "Supplier")`."""
    found = _DEFINED_AFTER.match(after) or _LABEL_BEFORE.search(before)
    if not found and not _COMPARED_AFTER.match(after):
        found = _SUBJECT_BEFORE.match(before)
    words = " ".join(found[found.lastindex or 0].split()) if found else ""
    return ValueLabel(words, terms_of(words)) if words else None


def opens_as_of(text: str, position: int) -> bool:
    """Whether a document's first date is here, after "as of", which is how one takes effect."""
    opening = text[:position] if position < _OPENING_CHARS else ""
    return bool(_AS_OF.search(opening)) and not dates_in(opening)


def date_label(before: str) -> ValueLabel | None:
    """Returns the words by which a sentence makes the date after `before` a start or an end."""
    earlier = dates_in(before)
    since = before[earlier[-1].end :] if earlier else before
    if earlier and _RANGE.fullmatch(since):
        return ValueLabel(f"{earlier[-1].text} {since.strip()}", frozenset(["end"]))
    clause = _CLAUSE_END.split(since)[-1]
    words = " ".join(clause.split()[-_CUE_WORDS:])
    if _HEDGE.search(clause):
        return None
    if _UNTIL.search(clause):
        return ValueLabel(words, frozenset(["end"]))
    roles = terms_of(words) & {"start", "end"} | ({"start"} if _FROM.search(clause) else set())
    # "Terminated with effect from" has both, and so has "terminated, effective".
    is_mixed = roles == {"start"} and "end" in terms_of(since)
    return ValueLabel(words, roles) if len(roles) == 1 and not is_mixed else None
