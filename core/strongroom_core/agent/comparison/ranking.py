"""Orders differences so that figures, dates, obligations and negations come first."""

import re
from collections import Counter
from collections.abc import Sequence
from math import sqrt

from strongroom_core.agent.comparison.alignment import similarity
from strongroom_core.agent.comparison.differences import Comparison, Difference
from strongroom_core.base.text.amounts import amounts_in, is_year
from strongroom_core.base.text.dates import month_number
from strongroom_core.verification.words import NEGATION

_OBLIGATION = re.compile(
    r"\b(?:shall|must|may(?! \d)|should|required?s?|prohibit\w*|permit\w*|entitled|liable|only"
    r"|unless|except|mandatory|optional)\b",
    re.I,
)
# Each further difference of one kind in one section counts for this much of the one before.
_REPEAT = 0.85


def ranked(comparison: Comparison, differences: Sequence[Difference]) -> list[Difference]:
    """Sorts differences by importance. One long table cannot take all the first places."""
    weights = {difference: _weight(difference) for difference in differences}
    seen: Counter[tuple[str, str]] = Counter()
    for difference in sorted(differences, key=lambda each: -weights[each]):
        group = comparison.place(difference).partition(" › ")[0], difference.change
        if weights[difference] >= 3:
            weights[difference] = 3 + (weights[difference] - 3) * _REPEAT ** seen[group]
        seen[group] += 1
    return sorted(differences, key=lambda each: -weights[each])


def _weight(difference: Difference) -> float:
    """Scores a difference's importance.

    Below 3 for wording and moves, and up to 10 for one figure or "not" in a whole sentence.
    """
    old, new = difference.old, difference.new
    if old and new:
        if not difference.edits:
            return 1
        before = " ".join(old.written[slice(*edit.old)] for edit in difference.edits)
        after = " ".join(new.written[slice(*edit.new)] for edit in difference.edits)
        if not any(map(str.isalnum, before + after)):
            return 0
        alike = similarity(old, new)
        if not (stake := _stake(before, after)):
            return 2.9 - alike
        is_sentence = old.kind == "row" or new.key.endswith((".", ";", "。"))
        return 3 + stake * alike**2 * (1 if is_sentence else 0.25) / sqrt(len(difference.edits))
    whole = new or old
    if not whole:
        return 0
    words = sum(word.isalpha() for word in whole.words)
    stake = _stake("", whole.written[:600])
    return min(words, 40) / 20 + (3 + stake / 4 if stake and words >= 4 else 0.9)


def _stake(before: str, after: str) -> float:
    """How much hangs on the words that changed."""
    before, after = (text.replace("not limited to", "") for text in (before, after))
    if len(NEGATION.findall(before)) != len(NEGATION.findall(after)):
        return 7
    duties = [Counter(_OBLIGATION.findall(text.lower())) for text in (before, after)]
    figures = [[amount.text for amount in amounts_in(text)] for text in (before, after)]
    changed = set(figures[0]) ^ set(figures[1])
    if duties[0] != duties[1] or not all(map(is_year, changed)):
        return 6
    months = [
        {month_number(word) for word in text.split() if word.istitle()} for text in (before, after)
    ]
    if months[0] - {0} != months[1] - {0}:
        return 5
    # A yearly report moves every year on by one.
    return 1 if changed or re.search(r"\d", before + after) else 0
