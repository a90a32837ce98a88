"""How often a right cell is supported, and a value in the wrong field is not.

The labelled values of real agreements stand in for a model's replies. A value's quotation is the
first sentence that holds it, and for a jurisdiction the first that also speaks of law.
"""

import json
import re
from collections import Counter
from datetime import date

from benchmarks.cache import FOLDER, folder_in, open_home
from benchmarks.table import print_table
from strongroom_core.base.text.dates import dates_in
from strongroom_core.base.text.sentences import sentence_spans
from strongroom_core.work.extraction.cells import Checker
from strongroom_core.work.extraction.fields import field_from_text
from strongroom_core.work.extraction.meaning import MeaningChecker
from strongroom_core.work.extraction.plan import excerpt
from strongroom_core.work.extraction.replies import FieldReply

# Each labelled field, and another of its kind that its value is wrongly put in.
PAIRS = {
    "effective_date": ("effective date", "expiry date"),
    "jurisdiction": (
        "jurisdiction: the state whose law governs the agreement",
        "state of incorporation",
    ),
    "term": ("term: the duration of the agreement", "notice period"),
}
FIELDS = {key: tuple(map(field_from_text, pair)) for key, pair in PAIRS.items()}
SPELT = "zero one two three four five six seven eight nine ten".split()
PERIOD = re.compile(rf"(?i)\b({'|'.join(SPELT)}|\d+)\s(?:\(\d+\)\s)?(year|month|day)s?\b")
STATE = re.compile(
    r"\b(?:(?:State|Commonwealth)\sof\s((?:(?:New|North|South|West)\s)?[A-Z]\w+)|an?\s([A-Z]\w+)\scorp)"
)
KINDS = ("right", "put in another field", "another value of its kind")


def values_in(key, sentence):
    """Each value of the field's kind in a sentence, as the labels write it."""
    if key == "effective_date":
        return [date.isoformat(min(each.readings)) for each in dates_in(sentence)]
    if key == "jurisdiction":
        return [" ".join((one or other).split()).title() for one, other in STATE.findall(sentence)]
    found = ((count.lower(), unit.lower()) for count, unit in PERIOD.findall(sentence))
    return [f"{SPELT.index(n) if n in SPELT else n} {unit}s" for n, unit in found]


def cases(labels, text):
    """Yields the kind of each case, its field and the reply."""
    quotes = [text[start:end] for start, end in sentence_spans(text, is_wrapped=True)]
    for key, (own, other) in FIELDS.items():
        if not (label := labels.get(key)):
            continue
        stated = [(value, quote) for quote in quotes for value in values_in(key, quote)]
        right = [quote for value, quote in stated if value == label]
        if key == "jurisdiction":
            lawful = (quote for quote in quotes if re.search(r"(?i)govern|construed", quote))
            right = [quote for quote in lawful if label.lower() in quote.lower()] or right
        if right:
            yield KINDS[0], own, FieldReply(label, right[0])
            yield KINDS[1], other, FieldReply(label, right[0])
        for value, quote in dict(reversed(stated)).items():
            if value != label:
                yield KINDS[2], own, FieldReply(value, quote)


def judged(runtime, folder, rows):
    """Yields the kind of each case, its field and its cell."""
    fields = [field for pair in FIELDS.values() for field in pair]
    for labels in rows:
        document = runtime.library.document(str(folder / "pdf" / labels["file"]))
        call = excerpt(document.text, tuple(fields), [(0, len(document.text))])
        checker = Checker(document, call, str)
        meaning = MeaningChecker(runtime.entailment, document.text, fields)
        for kind, field, claim in cases(labels, document.text):
            yield kind, field, checker.judged(field, checker.cell(field, claim), meaning)


def main():
    folder = folder_in("STRONGROOM_TEST_DATA") / "agreements"
    rows = list(map(json.loads, (folder / "labels.jsonl").read_text("utf-8").splitlines()))
    with open_home(FOLDER / "homes" / "agreements") as runtime:
        if not runtime.entailment.is_installed:
            runtime.entailment.install(folder_in("STRONGROOM_TEST_CHECKER"))
        if not runtime.library.sources():
            runtime.library.add(folder / "pdf", "agreements")
        runtime.library.refresh()
        verdicts = ("supported", "unchecked", "unconfirmed", "contradicted", None)
        lines = []
        for half, chosen in (("tuning", rows[::2]), ("held out", rows[1::2])):
            counts = Counter(
                (kind, cell.verdict) for kind, _, cell in judged(runtime, folder, chosen)
            )
            lines += ([half, kind, *(counts[kind, v] for v in verdicts)] for kind in KINDS)
    print_table(["Half", "Value", *verdicts[:-1], "not found"], lines)
