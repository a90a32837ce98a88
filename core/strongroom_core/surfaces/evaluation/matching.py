"""Whether a text, a name or a path is the expected one, however it is written."""

import re
from collections.abc import Sequence

from strongroom_core.base.text.amounts import Amount, WordOrAmount, tokenise
from strongroom_core.base.text.dates import dates_in
from strongroom_core.base.text.stems import stem
from strongroom_core.search.backend import path_key

# There is no five in A5, INC-005 or 09:05.
_BEFORE_A_NAMES_DIGITS = re.compile(r"(?:[A-Za-z]-?|\d[-:/])\Z")


def spellings(expected: str) -> list[str]:
    return [one.strip() for one in expected.split("|") if one.strip()]


def is_named(path: str, name: str) -> bool:
    path, name = path_key(path), path_key(name)
    return path == name or path.endswith(f"/{name}")


def states(text: str, fact: str) -> bool:
    """Whether the text has one of the fact's spellings, with numbers and dates in any form."""
    return any(
        _has_words(text, one) or _has_date(text, one) or _has_amounts(text, one)
        for one in spellings(fact)
    )


def extra_words(name: str, expected: str) -> int | None:
    """How many words a name has beyond the closest spelling, or None if it holds no spelling."""
    words = _stems(name)
    held = (wanted for one in spellings(expected) if (wanted := _stems(one)) and wanted <= words)
    return min((len(words - wanted) for wanted in held), default=None)


def _stems(name: str) -> set[str]:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return set(map(stem, re.findall(r"[^\W_]+", parted.casefold())))


def _has_words(text: str, fact: str) -> bool:
    """As whole words: "5" is in neither "15" nor "5.5"."""
    words = r"\s*".join(map(re.escape, fact.split()))
    words = re.sub("['’]", "['’]", words)
    return bool(re.search(rf"(?<![a-z0-9])(?<!\d[.,]){words}(?![a-z0-9]|[.,]\d)", text, re.I))


def _has_date(text: str, fact: str) -> bool:
    days = {day for date in dates_in(fact) if date.text == fact for day in date.readings}
    return bool(days) and any(date.readings & days for date in dates_in(text))


def _has_amounts(text: str, fact: str) -> bool:
    wanted = tokenise(fact)
    if dates_in(fact) or not any(isinstance(token, Amount) for token in wanted):
        return False
    tokens = tokenise(text)
    return any(
        _are_same(tokens[at : at + len(wanted)], wanted) and not _is_in_a_name(text, tokens[at])
        for at in range(len(tokens) - len(wanted) + 1)
    )


def _are_same(found: Sequence[WordOrAmount], wanted: Sequence[WordOrAmount]) -> bool:
    return all(
        one.readings & other.readings
        if isinstance(one, Amount) and isinstance(other, Amount)
        else one == other
        for one, other in zip(found, wanted, strict=True)
    )


def _is_in_a_name(text: str, token: WordOrAmount) -> bool:
    if isinstance(token, str) or token.currency:
        return False
    return bool(_BEFORE_A_NAMES_DIGITS.search(text, max(0, token.start - 2), token.start))
