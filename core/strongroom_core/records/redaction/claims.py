"""Redacts what the checks say of a text, where a secret stands without the label that marks it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from strongroom_core.base.documents.claims import Claim, Evidence
from strongroom_core.base.documents.passage import REDACTED, Passage
from strongroom_core.records.redaction.redactor import BuiltInRedactor, clipped, masked

# A reason may name a whole code or figure, or a part of one.
_WORDS = re.compile(r"\w+(?:[.,-]\w+)+"), re.compile(r"\w{3,}")


class ClaimRedactor:
    """Keeps out of reasons and quotations whatever is redacted in `text` or in its `sources`."""

    def __init__(
        self, redactor: BuiltInRedactor, text: str, sources: Mapping[int, Passage]
    ) -> None:
        self._redactor, self._text, self._sources = redactor, text, sources
        self.spans = cache(redactor.spans)
        self._secret_words = cache(self._find_secret_words)

    def claim(self, claim: Claim) -> Claim:
        passages = (self._sources[n].text for n in claim.numbers if n in self._sources)
        evidence = tuple(Evidence(each.number, self._quote(each)) for each in claim.evidence)
        return replace(claim, reason=self.reason(claim.reason, *passages), evidence=evidence)

    def reason(self, reason: str, *passages: str) -> str:
        """Redacts words that speak of the text, and of these passages."""
        secret = set[str]().union(*map(self._secret_words, (self._text, *passages)))
        reason = self._redactor.text(reason)
        for word in _WORDS if secret else ():
            reason = word.sub(lambda found: REDACTED if found[0] in secret else found[0], reason)
        return reason

    def _quote(self, evidence: Evidence) -> str:
        quote, passage = evidence.quote, self._sources.get(evidence.number)
        if passage is None:
            return self._redactor.text(quote)
        if (start := passage.text.find(quote)) < 0:
            return self.reason(quote, passage.text)
        spans = clipped(self.spans(passage.text), start, start + len(quote))
        return self._redactor.text(masked(quote, spans))

    def _find_secret_words(self, text: str) -> set[str]:
        """The words that stand only in the text's secrets."""
        if not (spans := self.spans(text)):
            return set()
        secrets = " ".join(text[start:end] for start, end in spans)
        return _words(secrets) - _words(masked(text, spans))


def _words(text: str) -> set[str]:
    return {word for pattern in _WORDS for word in pattern.findall(text)}
