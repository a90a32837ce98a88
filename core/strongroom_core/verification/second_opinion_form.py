"""The form in which the site's model is asked about claims, and how its reply is read."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Literal, NamedTuple

from strongroom_core.base.documents.claims import Evidence
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.markdown_sentences import Sentence
from strongroom_core.base.text.quotations import QuotationFinder, folded_words
from strongroom_core.base.text.sentences import sentence_spans
from strongroom_core.models.llm.json_replies import object_schema, partial_json
from strongroom_core.models.llm.messages import Message, Request
from strongroom_resources import prompt

# Letters, so that a model cannot take a claim's id for a passage's number.
IDS = ascii_uppercase
TOKENS_PER_CLAIM = 120
MIN_QUOTE_WORDS = 4
_MAX_CONTEXT_CHARS = 500
_OMISSION = re.compile(r"\.{3}|…|\[[^\[\]]*\]")
_ENTRY = object_schema(
    {
        "quote": {"type": "string"},
        "verdict": {"type": "string", "enum": ["supported", "contradicted", "absent"]},
    }
)


class Opinion(NamedTuple):
    """The model's verdict on a claim, with each place where code found its quotation."""

    verdict: Literal["supported", "contradicted", "absent"]
    evidence: tuple[Evidence, ...] = ()


@dataclass(frozen=True)
class OpinionForm:
    """The `asked` sentences of a text, which has `sentences` in all, and the passages to use."""

    asked: Sequence[Sentence]
    sentences: Sequence[Sentence]
    passages: Mapping[int, Passage]
    question: str

    def request(self, template: Request) -> Request:
        # As JSON strings, no passage or claim can end its own fence or pose as another.
        data = {
            "passages": [
                {"number": number, "source": passage.label, "text": passage.text_with_header}
                for number, passage in self.passages.items()
            ],
            "question": self.question[:_MAX_CONTEXT_CHARS],
            "claims": dict(zip(IDS, map(self._described, self.asked), strict=False)),
        }
        ids = list(IDS[: len(self.asked)])
        return replace(
            template,
            messages=[
                Message("system", prompt("second-opinion")),
                Message("user", json.dumps(data, ensure_ascii=False)),
            ],
            max_tokens=TOKENS_PER_CLAIM * (len(ids) + 1),
            json_schema=object_schema(dict.fromkeys(ids, _ENTRY)),
        )

    def read(self, reply: str) -> list[Opinion | None]:
        """An opinion for each claim, or None where the reply has none that can be believed."""
        try:
            start = reply.index("{")
            entries = partial_json(reply[start:])
        except ValueError:
            entries = {}
        finders = {number: QuotationFinder(each.text) for number, each in self.passages.items()}
        return [self._opinion(entries.get(id_), finders) for id_ in IDS[: len(self.asked)]]

    def wording(self, sentence: Sentence) -> str:
        """All of the text that is sent for a claim."""
        return "\n".join(map(str, self._described(sentence).values()))

    def _described(self, sentence: Sentence) -> dict[str, object]:
        before = [
            each.text
            for each in self.sentences
            if each.paragraph == sentence.paragraph and each.end <= sentence.start
        ]
        context = [sentence.lead, *([] if sentence.cells else before[-1:])]
        described = {
            "context": " ".join(dict.fromkeys(context)).strip()[-_MAX_CONTEXT_CHARS:],
            "claim": "; ".join(f"{name}: {cell}" for name, cell in sentence.cells) or sentence.text,
            "cites": [number for number in sentence.cites if number in self.passages],
        }
        return {name: value for name, value in described.items() if value}

    def _opinion(self, entry: object, finders: Mapping[int, QuotationFinder]) -> Opinion | None:
        if not isinstance(entry, dict):
            return None
        verdict = str(entry.get("verdict")).strip().lower()
        if verdict == "absent":
            return Opinion("absent")
        # Scraps with gaps between them could be found in any passage, so one stretch must do.
        quote = max(_OMISSION.split(str(entry.get("quote") or "")), key=len)
        evidence = tuple(
            Evidence(number, words)
            for number, finder in finders.items()
            if (words := _found(quote, self.passages[number].text, finder))
        )
        if not evidence or verdict not in ("supported", "contradicted"):
            return None
        return Opinion("supported" if verdict == "supported" else "contradicted", evidence)


def _found(quote: str, text: str, finder: QuotationFinder) -> str:
    """The text's own words for a quotation. Empty if it lacks them, or they are a mere scrap."""
    words = folded_words(quote)
    if len(words) < MIN_QUOTE_WORDS:
        # A whole sentence or row can be this short and still say something.
        wholes = (text[start:end] for start, end in sentence_spans(text))
        return next((each for each in wholes if len(words) > 1 and folded_words(each) == words), "")
    if not (span := finder.find_verbatim(quote)):
        return ""
    whole_words = (each for each in finder.find(quote) if each[0] <= span[0] < each[1])
    return text[slice(*next(whole_words, span))]
