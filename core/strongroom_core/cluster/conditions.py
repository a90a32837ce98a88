"""Translates a query's filters and conditions for OpenSearch.

What the user typed is only ever a value in the result. In a pattern, all its signs are escaped.
"""

import re
from collections.abc import Iterable, Sequence

from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.text.languages import written_in
from strongroom_core.cluster.client import Json
from strongroom_core.cluster.layout import hashed
from strongroom_core.library.store.analyser import GAP, signed_words, words
from strongroom_core.search.filter_values import (
    NO_DATE,
    NO_SOURCE,
    NO_TAG,
    PEOPLE,
    Tagged,
    plain_path,
    start_of,
    types_named,
)
from strongroom_core.search.forms import forms_in
from strongroom_core.search.name_pattern import NamePattern
from strongroom_core.search.query import (
    All,
    Either,
    Filter,
    Near,
    Node,
    Not,
    Query,
    QueryText,
    wanted_in,
)
from strongroom_core.search.respelt import has_umlaut
from strongroom_core.search.terms import QueryTerm, is_plain_word, terms_in

PASSAGE, DOCUMENT = ("terms",), ("content", "variants")
EVERYTHING: Json = {"match_all": {}}
NOTHING: Json = {"match_none": {}}
# What only reading a file could tell.
_STATED = (*PEOPLE, "after", "before")


def all_of(parts: Iterable[Json]) -> Json:
    return {"bool": {"filter": list(parts)}}


def any_of(parts: Iterable[Json]) -> Json:
    """Matches any of the parts, and scores as the best of them."""
    queries = list(parts)
    if len(queries) > 1:
        return {"dis_max": {"queries": queries}}
    return queries[0] if queries else NOTHING


def match_phrase(run: Sequence[str], fields: Sequence[str], **options: float) -> Json:
    return any_of(
        {"match_phrase": {field: {"query": " ".join(run), **options}}} for field in fields
    )


def containing(field: str, text: str, before: str = "*", after: str = "*") -> Json:
    return {"wildcard": {field: before + re.sub(r"[\\*?]", r"\\\g<0>", text) + after}}


def any_form(term: QueryTerm, fields: Sequence[str], languages: Sequence[str]) -> Json:
    """Matches a term in all its forms and spellings."""
    exact, word = f"{fields[0]}.exact", term.words[0]
    if term.suffix:
        return containing(exact, word, after="*" if term.prefix else "")
    ways = [
        match_phrase(term.words, fields),
        *(match_phrase([each], fields) for each in term.spellings),
    ]
    written = term.written or word
    for language in written_in(written, languages) if len(term.words) == 1 else ():
        forms = forms_in(language, written)
        ways += [match_phrase([each], fields[-1:]) for each in forms.stems]
        ways += [{"prefix": {fields[-1]: forms.part}}] if forms.part else []
        ways += [
            {"match": {fields[-1]: {"query": " ".join(pair), "operator": "and", "boost": 0.25}}}
            for pair in forms.halves
        ]
    if term.prefix:
        starts = [word, *(term.spellings if term.written else ())]
        ways += [{"prefix": {exact: start}} for start in starts]
    return any_of(ways)


def clauses_in(form: Json) -> int:
    """How many of Lucene's clauses a result of `any_form` takes."""
    if "dis_max" in form:
        return sum(map(clauses_in, form["dis_max"]["queries"]))
    return 2 if "match" in form else 1


class ClusterConditions:
    """Makes queries on documents.

    `problems` names the filters that are wrong, and `notes` those that only match nothing.
    """

    def __init__(self, sources: Iterable[str], languages: Sequence[str], tagged: Tagged) -> None:
        self._sources = {name.casefold() for name in sources}
        self.languages, self._tagged = languages, tagged
        self.problems: list[str] = []
        self.notes: list[str] = []

    def searchable(self, query: Query, scope: Scope, if_unknown: bool | None = None) -> list[Json]:
        """What a document must pass. `if_unknown` judges what is not known of an unread file."""
        found = [self.of(node, if_unknown) for node in query.filters]
        if scope.sources:
            found.append(any_of(self._filter(Filter("in", name)) for name in scope.sources))
        if scope.tags:
            found.append(_at(path for tag in scope.tags for path in self._tagged(tag)))
        if scope.paths:
            found.append(_at(scope.paths))
        return found

    def of(self, node: Node, if_unknown: bool | None = None) -> Json:
        match node:
            case Not(part):
                return {
                    "bool": {
                        "must_not": self.of(part, None if if_unknown is None else not if_unknown)
                    }
                }
            case All(parts):
                return all_of(self.of(part, if_unknown) for part in parts)
            case Either(parts):
                return any_of(self.of(part, if_unknown) for part in parts)
            case Near(parts, distance):
                sides = [{"any_of": {"intervals": [*map(_interval, wanted_in(p))]}} for p in parts]
                near = {"all_of": {"intervals": sides, "max_gaps": distance - 1}}
                return all_of([*map(self.of, parts), {"intervals": {"content": near}}])
            case Filter():
                passing = self._filter(node)
                is_unknown = if_unknown is not None and node.field in _STATED
                return (EVERYTHING if if_unknown else NOTHING) if is_unknown else passing
            case _:
                return self._text(node)

    def _text(self, text: QueryText) -> Json:
        terms = [term for _, term in terms_in(text)]
        if text.suffix:
            term = QueryTerm(terms[0].words, prefix=text.prefix, suffix=True)
            return any_form(term, DOCUMENT, self.languages)
        if is_plain_word(text):
            return any_form(terms[0], DOCUMENT, self.languages)
        typed = words(text.text)
        ways: list[Json] = [{"intervals": {"content": _interval(text, exact=True)}}]
        if text.prefix and len(typed) == 1:
            # An interval takes no more than 128 words with a prefix.
            ways = [{"prefix": {"content.exact": typed[0]}}]
        elif len(terms) == 1 or text.numbers:
            is_respelt = len(typed) == 1 and (typed[0].isdecimal() or has_umlaut(typed[0]))
            spellings = dict.fromkeys([*terms[0].spellings, *text.numbers])
            ways += [match_phrase([each], DOCUMENT) for each in spellings]
            ways += [match_phrase(typed, DOCUMENT[1:])] if is_respelt else []
        return all_of(
            [any_of(ways), *(match_phrase([s], DOCUMENT[1:]) for s in signed_words(text.text))]
        )

    def _filter(self, wanted: Filter) -> Json:
        match wanted:
            case Filter("type", names):
                return {"terms": {"type": types_named(names)}}
            case Filter("in", name):
                if name.casefold() not in self._sources:
                    self.problems.append(NO_SOURCE.format(name))
                return {"term": {"source_key": name.casefold()}}
            case Filter("path", text):
                return containing("folded_path", plain_path(text))
            case Filter("name", text) if len((pattern := NamePattern(text)).pieces) > 1:
                return {"wildcard": {"name": pattern.text.replace("\\", "\\\\")}}
            case Filter("name", text):
                return _named("name_words", NamePattern(text))
            case Filter("from" | "to" | "author" as field, text):
                return _named(PEOPLE[field], NamePattern(text))
            case Filter("tag", tag):
                if not (paths := self._tagged(tag)):
                    self.notes.append(NO_TAG.format(tag))
                return _at(paths)
        if (moment := start_of(wanted.value)) is None:
            self.problems.append(NO_DATE.format(wanted))
            return NOTHING
        date = "modified" if wanted.field.startswith("changed-") else "date"
        return {"range": {date: {"gte" if wanted.field.endswith("after") else "lt": moment}}}


def _at(paths: Iterable[str]) -> Json:
    return {"terms": {"path_hash": [*map(hashed, paths)]}}


def _named(field: str, pattern: NamePattern) -> Json:
    """Matches a name in a field that has it whole, and then each of its words on a line."""

    def having(parts: Iterable[str], before: str) -> Json:
        escaped = (re.sub(r"[^\w]", r"\\\g<0>", part) for part in parts)
        value = "&".join(f"({before}{part}.*)" for part in escaped)
        return {"regexp": {field: {"value": value, "flags": "INTERSECTION"}}}

    as_typed = having([pattern.text] if pattern.starts else pattern.pieces, "[^\n]*")
    return any_of([as_typed, having(pattern.starts, ".*\n")]) if pattern.starts else as_typed


def _interval(text: QueryText, exact: bool = False) -> Json:
    """Matches a text's words in a row, in `content`."""
    # A space in Chinese stands for any break, which may or may not be in the text.
    typed = words(",".join(text.text.split()))
    field = {"use_field": "content.exact"}
    if text.suffix:
        return {"wildcard": {"pattern": f"*{typed[0]}{'*' * text.prefix}"} | field}
    options = {"ordered": True, "max_gaps": 0} | (
        field if exact or text.quoted or len(typed) > 1 else {}
    )
    runs = " ".join(typed[: -1 if text.prefix else None]).split(GAP)
    rules: list[Json] = [{"match": {"query": run} | options} for run in runs if run.strip()]
    rules += [{"prefix": {"prefix": typed[-1]} | field}] if text.prefix else []
    return {"all_of": {"intervals": rules, "ordered": True, "max_gaps": len(runs) - 1}}
