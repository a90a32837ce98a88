"""Finds the names in a claim, and whether a source has them."""

import re
from collections.abc import Container, Iterator, Sequence

from strongroom_core.base.text.dates import month_number
from strongroom_core.base.text.quotations import folded_words
from strongroom_core.base.text.stems import STOP_WORDS, stem
from strongroom_core.verification.assertion import Assertion
from strongroom_core.verification.quantities import IDENTIFIER, REFERENCE
from strongroom_core.verification.source import SourcePassage
from strongroom_core.verification.words import terms

_WORD = re.compile(r"(?:[A-Z]\.){2,}|(?:[OD]['’])?[^\W_][\w&]*(?:['’]s?\b|['’](?=\s))?")
_POSSESSIVE = re.compile(r"['’]s?\Z")
_OPENS = re.compile(r"(?:\A|[:.!?“\"(—–]|\A[^:]{0,60}:)\W*\Z")
# "Italian" need not be in a passage that says "Italy", nor "Spring" in one that says "April".
_NO_NAME = re.compile(
    r"\w{2,}(?:ian|ican|ean|ese|ish)|French|Dutch|Greek|Swiss|German|Spring|Summer|Autumn|Winter"
)
_GENERIC = frozenset(
    "inc corp corporation company co ltd plc llc gmbh ag group mr mrs ms dr".split()
)
_AUXILIARY = r"(?:(?:shall|will|must|may|not|has|have|agree[sd]? to) )"
_SHORTEST_IN_FILE_NAME = 4


def doubtful_words(assertion: Assertion) -> set[str]:
    """The words that have a capital by their place, so that only a dictionary can tell a name."""
    first = re.match(r"\W*([^\W\d_]+)(?<!ly)\b(?!,)", assertion.text)
    words = [first[1]] if first else []
    words += re.findall(r"[^\W\d_]+", " ".join(assertion.labels))
    return {word for word in words if word.istitle() and word.lower() not in STOP_WORDS}


def names_in(assertion: Assertion, proper_nouns: Container[str]) -> list[str]:
    """Its identifiers and its runs of capitalised words. Any word may open a sentence."""
    letters = list(assertion.text)
    for figure in [*assertion.figures, *assertion.times]:
        letters[figure.start : figure.end] = "," * (figure.end - figure.start)
    text = re.sub(r"\b[QH][1-4]\b", ",", "".join(letters))
    identifiers = REFERENCE.findall(text)
    text = REFERENCE.sub(",", text)
    identifiers += IDENTIFIER.findall(text)
    # German gives every noun a capital.
    runs = _runs(IDENTIFIER.sub(",", text), proper_nouns) if assertion.is_english else ()
    labels = re.findall(r"[^\W\d_]+", " ".join(assertion.labels))
    common = {word for word in labels if word.istitle() and word not in proper_nouns}
    names = (run for run in runs if not (_NO_NAME.fullmatch(run) or common >= {*run.split()}))
    return list(dict.fromkeys([*names, *identifiers]))


def _runs(text: str, proper_nouns: Container[str]) -> Iterator[str]:
    run: list[str] = []
    end = 0
    for match in _WORD.finditer(text):
        word = _POSSESSIVE.sub("", match[0])
        is_name = word != word.lower() and word.lower() not in STOP_WORDS - {"us", "may"}
        if is_name and word.istitle() and _OPENS.search(text, 0, match.start()):
            is_name = word in proper_nouns or (word != match[0] and word.lower() not in _GENERIC)
        if run and (not is_name or text[end : match.start()] not in (" ", "-", ". ", " & ")):
            yield " ".join(run)
            run = []
        if is_name and len(word) > 1:
            run.append(word)
        # A possessive ends a name, since its letters then stand between it and the next word.
        end = match.start() + len(word)
    if run:
        yield " ".join(run)


def is_in_file_name(name: str, source: SourcePassage) -> bool:
    """Whether the document is named after it. A file's name often runs its words together."""
    words = [word for word in folded_words(name) if word not in _GENERIC]
    document = folded_words(source.document)
    joined = "".join(words)
    is_run_together = len(joined) >= _SHORTEST_IN_FILE_NAME - name.isupper() and any(
        each.startswith(joined) and (each == joined or each.upper() in source.document)
        for each in document
    )
    return is_run_together or (bool(words) and set(words) <= set(document))


def has_name(source: SourcePassage, name: str) -> bool:
    """Whether the passage, its headings or its document's name has it, a part or its initials."""
    if IDENTIFIER.fullmatch(name) or name.replace(".", "").isdecimal():
        pattern = r"[\W_]?".join(map(re.escape, re.findall(r"[^\W\d_]+|\d+", name)))
        return bool(re.search(rf"(?<![^\W_]){pattern}(?![^\W_]|\.\d)", source.whole, re.I))
    words = [word for word in name.split() if word.lower() not in _GENERIC]
    if not words or (terms(" ".join(words)) and terms(" ".join(words)) <= source.terms):
        return True
    written = {word.replace(".", "") for word in _WORD.findall(source.whole)}
    written |= {_POSSESSIVE.sub("", word) for word in written}
    if month_number(name):
        return month_number(name) in {month_number(word) for word in written if word.isalpha()}
    capitals = "".join(
        word[0] for word in re.findall(r"[^\W\d_]+", source.whole) if word[0].isupper()
    )
    short, initials = name.replace(".", ""), "".join(word[0] for word in words)
    return (
        is_in_file_name(name, source)
        or (name in source.antecedents)
        or any(word.replace(".", "") in written or word.upper() in written for word in words)
        or (short.isupper() and (short in capitals or _spells_out(short, source)))
        or (
            len(initials) > 1
            and any(word.isupper() and word.startswith(initials) for word in written)
        )
    )


def _spells_out(acronym: str, source: SourcePassage) -> bool:
    """Whether words in a row have its letters for initials, as "earnings per share" has EPS."""
    letters = [re.escape(letter) for letter in acronym if letter.isalpha()]
    pattern = r"\w*\W+(?:(?:and|of|the|for)\s+)?".join(letters)
    return (len(letters) > 2 or "&" in acronym) and bool(
        re.search(rf"\b{pattern}", source.whole, re.I)
    )


def swapped_party(claim: str, names: Sequence[str], premise: str) -> str:
    """Says how a name has another part in the premise, which a small model tends to overlook."""
    for name in names:
        party = rf"(?:the )?{re.escape(name)}\b(?!['’])"
        # "A claim by Buyer against Seller", where the premise has them the other way round.
        ours, theirs = (_prepositions(party, text) for text in (claim, premise))
        for other in (other for other in names if other != name and ours and theirs):
            others = _prepositions(rf"(?:the )?{re.escape(other)}\b", premise)
            if not ours & theirs and ours & others:
                return f"In the passage, {name} and {other} are the other way round."
        # "Colt agrees to release", where the premise has only "release Colt".
        action = re.search(rf"{party} {_AUXILIARY}*+(?P<verb>[a-z]{{3,}})", claim, re.I)
        if action and terms(action["verb"]):
            verb = stem(action["verb"].lower()).removesuffix("i")
            acts = re.search(rf"{party}[^.;]{{0,80}}?\b{verb}", premise, re.I)
            if not acts and re.search(rf"\b{verb}\w* {party}", premise, re.I):
                return f"In the passage, that is done to {name}, not by it."
    return ""


def _prepositions(party: str, text: str) -> set[str]:
    return {word.lower() for word in re.findall(rf"\b(by|against|to|from) {party}", text, re.I)}
