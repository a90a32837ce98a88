"""What the words of a claim or a source say: their terms, their direction and their language."""

import re
from functools import lru_cache

from strongroom_core.base.text.quotations import folded_words
from strongroom_core.base.text.scripts import is_latin
from strongroom_core.base.text.stems import STOP_WORDS, stem

Terms = frozenset[str]

UP, DOWN = "↑", "↓"
DIRECTIONS = frozenset([UP, DOWN])
# Words that stand for one term, so that a sentence finds its row however it is worded.
_SYNONYMS = {
    UP: "increase rise rose risen grow grew grown growth up higher climb jump widen expand "
    "expansion favorable favourable boost added",
    DOWN: "decrease fall fell fallen decline drop down lower shrink shrank reduce reduction "
    "narrow dip cut slip slow ease unfavorable unfavourable",
    "revenue": "sales turnover",
    "income": "profit earnings",
    "employee": "employ staff workforce headcount worker",
    "expense": "expenditure cost spend spent",
}
_TERM_OF = {stem(word): term for term, words in _SYNONYMS.items() for word in words.split()}
_TERM_OF |= {stem(term): term for term in _SYNONYMS}
# QX-204 is not QX-310, and non-GAAP is not GAAP.
_ONE_WORD = re.compile(r"\b[Nn]on-\w|[A-Z]-\d|\w*_\w*")
NEGATION = re.compile(r"\b(?:not|no|never|none|neither|nor|without|cannot)\b|n['’]t\b", re.I)
# These are stop words to a search, but they change what a sentence asserts.
QUALIFIER = re.compile(r"\b(?:will|would|may|might|must|shall|should|can|could|if|or)\b")
REFERS_BACK = re.compile(r"(?:it|its|they|their|this|these|that|those|he|she|his|her|such)\b", re.I)
_COMPARISON = re.compile(
    r"\b(?:than|same|different|both|before|after|most|least|(?:high|low|larg|small|great)est)\b",
    re.I,
)
_COMPLETED = re.compile(r"\b(?:completed|finali[sz]ed|already)\b")
_OPINION = re.compile(r"\b(?:i|my|me|you)\b(?![.-]\w)", re.I)
_CAUSE = re.compile(
    r"\b(?:because|due to|owing to|thanks to|(?:as a )?result(?:s|ed|ing)? (?:of|from|in)|caus\w+"
    r"|driv(?:en|es|ing)|drove|le(?:d|ads?|ading) to|attribut\w+ to|reflect\w+|so that|therefore"
    r"|reasons?|on account of|in response to)\b",
    re.I,
)
# Function words of other languages in Latin letters, without those that English has too.
_FOREIGN = frozenset(
    """
    der das und ist sind von mit auf für im um zum zur ein eine einen einem nicht wurde wurden
    bei aus nach auch sich dem des oder wird werden als über rund betrug le la les du et est sont
    une dans pour avec sur au aux qui que été pas ont el los las del es una por para con su fue
    se il di che della nel sono gli è alla dei não uma foi os da em são het een van zijn voor
    niet werd bij naar och att är av för på og af ikke er til jest nie się w z na oraz był je ze
    jsou byl ve bir bu ile için ja oli ovat ei az és egy nem și în este cu yang dan dengan untuk
    adalah của và là có trong được
    """.split()
)
_ENGLISH = frozenset(
    """
    the of and to is was were are by with that for from has have had it its at on as be not this
    which their they than only one can should must been there after before about more when who but
    """.split()
)


@lru_cache(maxsize=4096)
def terms(text: str) -> Terms:
    """The stems of the words that carry meaning. Figures are left out."""
    words = folded_words(_ONE_WORD.sub(lambda found: re.sub("[-_]", "", found[0]), text))
    words += [part for word in re.findall(r"\w+_\w+", text.lower()) for part in word.split("_")]
    words = [word for word in words if word.isalnum() and not word.isdigit()]
    words = [word for word in words if word not in STOP_WORDS]
    return frozenset(_TERM_OF.get(stem(word), stem(word)) for word in words)


# Words with which any sentence reports a figure. They assert nothing of their own.
FRAME = terms(
    """
    amounted approximately around between came company compared during end ended equal equals fiscal
    fy figure had held number period prior previous reached recorded reported roughly stood totaled
    totalled value versus year earlier nearly almost posted generated amount
    """
)
CHANGE = DIRECTIONS | terms("change difference")
LOSS = terms("loss lost lose deficit negative minus shortfall")
# Words that let a sentence give a negative figure without its sign.
OUTGOING = LOSS | terms(
    "decrease outflow used paid pay payment expense purchase buy bought repay repayment repurchase "
    "dividend less charge benefit gain capex depreciation"
)


def with_income(words: Terms) -> Terms:
    """A loss is found in the row for income."""
    return words | {"income"} if words & LOSS else words


def added_logic(claim: str, premise: str) -> int:
    """Counts what a claim has and its premise has not: a denial, cause, opinion and the like.

    A small entailment model tends to overlook these.
    """
    kinds = (NEGATION, _CAUSE, _COMPARISON, _OPINION, _COMPLETED)
    return _is_plan_as_fact(claim, premise) + sum(
        bool(kind.search(claim)) and not kind.search(premise) for kind in kinds
    )


def _is_plan_as_fact(claim: str, premise: str) -> bool:
    """Whether the claim has "acquired" where the premise has only "to acquire" or "may acquire"."""
    done = {stem(word) for word in re.findall(r"\b[a-z]{3,}ed\b", premise)}
    planned = {
        stem(word) for word in re.findall(r"\b(?:to|will|may|might|could|would) ([a-z]+)", premise)
    }
    claimed = {stem(word) for word in re.findall(r"(?<! be )\b[a-z]{3,}ed\b", claim)}
    return bool(claimed & planned - done) and not QUALIFIER.search(claim)


def direction(words: Terms) -> str:
    """UP or DOWN, or empty where the words say neither or both."""
    found = words & DIRECTIONS
    return next(iter(found)) if len(found) == 1 else ""


def is_english(text: str) -> bool:
    """Whether it is in English, judged by its script and its function words. Names do not count."""
    words = re.findall(r"[^\W\d_]+", text)
    common = [word.lower() for word in words[:1]] + [word for word in words if not word.istitle()]
    english = sum(word.lower() in _ENGLISH for word in words)
    foreign = sum(word in _FOREIGN for word in common)
    if 4 * sum(len(word) for word in words if not is_latin(word)) > sum(map(len, words)):
        return False
    if english or foreign:
        return english > foreign or (english == foreign and text.isascii())
    return all(word.isascii() for word in common)
