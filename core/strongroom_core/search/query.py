"""Parses a query into a tree.

Whatever is not syntax is text, so only length is an error.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple

from strongroom_core.base.errors import RefusedError
from strongroom_core.base.text.languages import is_any_stop_word
from strongroom_core.base.text.stems import STOP_WORDS
from strongroom_core.library.store.analyser import (
    respellings,
    words,
)

MAX_QUERY_CHARS = 500_000
_MAX_BRACKETS = 16
TOO_DEEP = f"The query's brackets are nested more than {_MAX_BRACKETS} deep."
# A query is a list if it has more names than this, and they are at least half of it.
_LIST_NAMES = 10
_NEAR = re.compile(r"(?i:NEAR)/([1-9][0-9]{0,3})")
_OPERATOR = re.compile(f"AND|OR|NOT|{_NEAR.pattern}")
_STARRED_START = re.compile(r"\*([^\W_]{3,})(\*?)")
# Each costs a reading of all text. More than these are the stars of pasted code or Markdown.
_MAX_STARRED_STARTS = 4

_QUOTES = str.maketrans(dict.fromkeys("“”„«»＂", '"'))
_TOKEN = re.compile(
    r"""
    (?P<open>-?\(*)
    (?: (?P<field>(?i:type|in|path|name|tag|from|to|author|(?:changed-)?(?:after|before))):
        (?: "(?P<quoted_value>[^"]+)" | (?P<value>[^\s":][^\s"]*+)(?!") )
      | "(?P<phrase>[^"]*)"(?![A-Za-z0-9])
      | (?P<text>\S+) )
    (?P<close>\)*)
    """,
    re.VERBOSE | re.ASCII,
)
# So many words are prose if two of them are stop words, and twice as many are in any language.
_PROSE_WORDS = 6
_SENTENCE_END = re.compile(r"[\w)\"*][.?!]$|[。？！؟]")
# Prose has these before a colon too often for them to be filters in the middle of a sentence.
_PROSE_FIELDS = ("name", "from", "to", "author")
_NAME_SIGN = re.compile(
    r"\w[_./:\\@=]+\w|[^\W\d]-?\d|\d-?[^\W\d]|\d-\d|[a-z][A-Z]|(?<![\w.])[-.$@/]\w|\w[+#]"
)
_LIST_SEPARATOR = re.compile("[,;|，；、]")
_AMOUNT = re.compile(r"\D{0,3}\d{1,3}(,\d{3}){1,3}(\.\d+)?\W*")
_AROUND = "\"'`.,:;!?()[]{}<>。？！"


@dataclass(frozen=True)
class QueryText:
    """What was typed between two spaces, or between quotes.

    `numbers` has the words for a number with spaces in it, of which this is one piece.
    A `prefix` had a star after it, and a `suffix` had one before it.
    """

    text: str
    quoted: bool = False
    prefix: bool = False
    numbers: tuple[str, ...] = ()
    suffix: bool = False

    @property
    def is_wildcard(self) -> bool:
        return self.prefix or self.suffix


@dataclass(frozen=True)
class Filter:
    field: str
    value: str


@dataclass(frozen=True)
class Not:
    part: Node


@dataclass(frozen=True)
class All:
    parts: tuple[Node, ...]


@dataclass(frozen=True)
class Either:
    parts: tuple[Node, ...]


@dataclass(frozen=True)
class Near:
    """Both parts hold, and a text of the one is within `distance` words of one of the other."""

    parts: tuple[Node, Node]
    distance: int


Node = QueryText | Filter | Not | All | Either | Near


@dataclass(frozen=True)
class Query:
    """A parsed query. `wanted` ranks; `required` and `filters` decide which documents take part.

    `pasted` is the text without its filters, for a query that may be a line from a document
    which only looks like syntax, such as `rm -rf` or `NOT NULL`. `unfinished` says that the
    last of `wanted` is still being typed. In a list, `wanted` has the entries.
    """

    wanted: tuple[QueryText, ...]
    required: tuple[Node, ...]
    filters: tuple[Node, ...]
    pasted: str
    unfinished: bool = False
    is_list: bool = False
    too_deep: bool = False

    @property
    def text(self) -> str:
        return " ".join(text.text for text in self.wanted)

    @property
    def mixes_filters_in(self) -> bool:
        """Whether an operator joins a filter to text, as in `pump OR tag:urgent`."""
        return any(isinstance(leaf, Filter) for leaf in leaves(All(self.required)))

    @property
    def has_syntax(self) -> bool:
        """Whether quotes, operators or exclusions narrow it, so that as text it may find more."""
        return bool(self.required)

    @property
    def terms_are_optional(self) -> bool:
        """Whether a document that meets the conditions is a hit even with none of the words."""
        return not self.wanted or any(not isinstance(node, Not) for node in self.required)

    @property
    def is_empty(self) -> bool:
        return not (self.wanted or self.required or self.filters)


class _Token(NamedTuple):
    """What was typed between two spaces or quotes, and its groups in `_TOKEN`."""

    typed: str
    open: str = ""
    field: str | None = None
    quoted_value: str | None = None
    value: str | None = None
    phrase: str | None = None
    text: str | None = None
    close: str = ""
    is_prose: bool = False


def parse(typed: str, *, typing: bool = False, question: bool = False) -> Query:
    """Parses a query. A `question` is plain text, in which only filters are syntax."""
    if len(typed) > MAX_QUERY_CHARS:
        raise RefusedError(
            f"The query is longer than {MAX_QUERY_CHARS:,} characters. Search for it in parts."
        )
    typed = typed.encode(errors="replace").decode().replace("\0", " ")
    line = " ".join(typed.translate(_QUOTES).split())
    matches = _without_stray_syntax([_token(found) for found in _TOKEN.finditer(line)])
    pasted = " ".join(found.typed for found in matches if not found.field)
    tokens = list(_tokens(matches))
    clauses = _Parser(
        list(_numbers_joined(token for token in tokens if token is not None))
    ).clauses()
    filters = _alternatives_joined([clause for clause in clauses if _is_filter(clause)])
    others = [clause for clause in clauses if not _is_filter(clause)]
    if question:
        prose = tuple(_with_numbers([QueryText(text) for text in pasted.split() if words(text)]))
        is_last = bool(prose) and typed[-1].isalnum() and not matches[-1].field
        return _as_list(Query(prose, (), filters, pasted, typing and is_last))
    wanted = tuple(text for clause in others for text in wanted_in(clause))
    required = tuple(node for node in others if not isinstance(node, QueryText) or node.quoted)
    is_last = bool(wanted) and typed[-1].isalnum() and matches[-1].text == wanted[-1].text
    too_deep = any(token is None for token in tokens)
    return _as_list(Query(wanted, required, filters, pasted, typing and is_last, too_deep=too_deep))


def with_source_renamed(query: str, old: str, new: str) -> str:
    """Returns the query with each `in:` filter for the old name given the new one."""

    def renamed(found: re.Match[str]) -> str:
        is_old = found[1].translate(_QUOTES).strip('"').casefold() == old.casefold()
        return f'in:"{new}"' if is_old else found[0]

    return re.sub(r'(?i)\bin:(["“„«][^"”“»]*["”“»]|[^\s()]+)', renamed, query)


def without_quotes(text: str) -> str:
    """Returns the text as it can stand in quotes: a run of quotes or spaces is one space."""
    return re.sub(r'["\s]+', " ", text.translate(_QUOTES))


def by_arrival(query: str) -> str:
    """Returns the query with `after:` and `before:` going by the file, and not by its own date."""

    def changed(found: re.Match[str]) -> str:
        is_date = (found["field"] or "").lower() in ("after", "before")
        return f"{found['open']}changed-{found[0][len(found['open']) :]}" if is_date else found[0]

    return _TOKEN.sub(changed, " ".join(query.translate(_QUOTES).split()))


def is_name(text: str) -> bool:
    """Whether it looks like `QX-204`, `--force` or `maxSize` and not like a word of prose."""
    return bool(_NAME_SIGN.search(text))


def trimmed(text: str) -> str:
    """Returns the text without the quotes, brackets and stops of the sentence around it."""
    inner = text.strip(_AROUND + " ")
    return f".{inner}" if text.startswith(f".{inner}") else inner


def leaves(node: Node) -> Iterator[QueryText | Filter]:
    if isinstance(node, QueryText | Filter):
        yield node
    elif isinstance(node, Not):
        yield from leaves(node.part)
    else:
        for part in node.parts:
            yield from leaves(part)


def _as_list(query: Query) -> Query:
    """The query as a list of entries, or as it is if it is no list."""
    items = [item for text in query.wanted for item in _list_items(text)]
    names = {item.text for item in items if is_name(item.text) or item.text.isdigit()}
    if len(names) <= _LIST_NAMES or 2 * len(names) < len(set(items)):
        return query
    entries = (item for item in items if _is_entry(item.text))
    return replace(query, wanted=tuple(entries), unfinished=False, is_list=True)


def _is_entry(text: str) -> bool:
    return bool(words(text)) and (text.isupper() or text.lower() not in STOP_WORDS)


def _list_items(text: QueryText) -> list[QueryText]:
    if text.quoted:
        return [text]
    is_amount = _AMOUNT.fullmatch(text.text)
    *others, last = map(trimmed, [text.text] if is_amount else _LIST_SEPARATOR.split(text.text))
    items = [*map(QueryText, others), replace(text, text=last)]
    return [item for item in items if item.text]


def _token(found: re.Match[str]) -> _Token:
    groups: dict[str, Any] = found.groupdict()
    return _Token(found[0], **groups)


def _without_stray_syntax(matches: list[_Token]) -> list[_Token]:
    """Turns into text what only looks like syntax in a pasted question or paragraph.

    What is typed before or after the prose stays syntax. So do quotes, AND and OR within it.
    """
    plain = [at for at, found in enumerate(matches) if _is_plain(found)]
    stop_words = sum(is_any_stop_word(matches[at].typed) for at in plain)
    ends = [at for at, found in enumerate(matches) if _SENTENCE_END.search(found.typed)]
    is_long = len(plain) >= _PROSE_WORDS * (1 if stop_words > 1 else 2)
    is_question = len(plain) > 2 and any(matches[at].typed.endswith("?") for at in ends)
    if not (is_long or is_question) or 3 * len(plain) < 2 * len(matches):
        return matches
    last = max([plain[-1], *ends])

    def is_stray(at: int, found: _Token) -> bool:
        is_within = plain[0] < at <= last
        if field := found.field:
            is_common = field.lower() in _PROSE_FIELDS or not field.islower()
            return is_within and (len(ends) > 1 or at in ends or (bool(ends) and is_common))
        if found.open.startswith("-"):
            # In "it falls to -20", the sentence is not over without it.
            return is_within or (at > 0 and matches[at - 1].typed in STOP_WORDS)
        if _is_operator(found):
            return is_within and found.text == "NOT"
        is_bracket = bool(found.open) and found.phrase is None
        return bool(ends) and at <= last and (is_bracket or "*" in (found.text or ""))

    return [
        _Token(found.typed, is_prose=True) if is_stray(at, found) else found
        for at, found in enumerate(matches)
    ]


def _is_plain(found: _Token) -> bool:
    return found.typed.strip(_AROUND).isalpha() and bool(found.text) and not _is_operator(found)


def _is_operator(found: _Token) -> bool:
    return bool(found.text and _OPERATOR.fullmatch(found.text))


def _tokens(matches: list[_Token]) -> Iterator[Node | str | None]:
    """Leaves, operators and brackets, and None where brackets are nested too deeply to group.

    Brackets only group in a query that has an operator.
    """
    has_operator = any(map(_is_operator, matches))
    starred = sum(bool(_STARRED_START.match(found.text or "")) for found in matches)
    depth = 0
    for found in matches:
        if found.is_prose:
            yield from [QueryText(found.typed)] if words(found.typed) else []
            continue
        minus = found.open.startswith("-")
        opened = min(found.open.count("("), _MAX_BRACKETS - depth) if has_operator else 0
        if has_operator and opened < found.open.count("("):
            yield None
        depth += opened
        body = found.value or found.text or ""
        closed = min(depth, len(found.close) + _unmatched_brackets(body))
        depth -= closed
        body = body[: len(body) - closed]
        if found.text and _is_operator(found) and not minus:
            yield from [*"(" * opened, found.text]
            continue
        # `--force` and `->x` are text, and so is the dash of a list.
        negated = minus and bool(opened or not found.text or body.removeprefix("*")[:1].isalnum())
        if found.text and not negated and not opened:
            body = found.open + body
        leaf = _leaf(found, body, starred <= _MAX_STARRED_STARTS)
        if negated and leaf:
            yield "NOT"
        yield from "(" * opened
        if leaf:
            yield leaf
        yield from ")" * closed


def _numbers_joined(tokens: Iterable[Node | str]) -> Iterator[Node | str]:
    """The tokens, in which the plain texts that follow each other know the numbers they make."""
    plain: list[QueryText] = []
    before = None
    for token in tokens:
        if isinstance(token, QueryText) and not token.quoted and before != "NOT":
            plain.append(token)
        else:
            yield from [*_with_numbers(plain), token]
            plain = []
        before = token
    yield from _with_numbers(plain)


def _with_numbers(texts: list[QueryText]) -> list[QueryText]:
    starts = [0, *accumulate(len(each.text) + 1 for each in texts)]
    texts = list(texts)
    for start, end, word in respellings(" ".join(each.text for each in texts), whole_only=True):
        pieces = range(bisect_right(starts, start) - 1, bisect_left(starts, end))
        for at in pieces if len(pieces) > 1 else ():
            texts[at] = replace(texts[at], numbers=(*texts[at].numbers, word))
    return texts


def _unmatched_brackets(text: str) -> int:
    return max(0, min(len(text) - len(text.rstrip(")")), text.count(")") - text.count("(")))


def _leaf(found: _Token, body: str, with_suffixes: bool) -> QueryText | Filter | None:
    if found.field:
        return Filter(found.field.lower(), found.quoted_value or body)
    if found.phrase is not None:
        leaf = QueryText(found.phrase.strip(), quoted=True)
    elif with_suffixes and (end := _STARRED_START.fullmatch(body)) and len(words(body)) == 1:
        leaf = QueryText(end[1], prefix=bool(end[2]), suffix=True)
    elif body.endswith("*") and body[-2:-1].isalnum():
        leaf = QueryText(body[:-1], prefix=True)
    else:
        leaf = QueryText(body)
    return leaf if words(leaf.text) else None


class _Parser:
    """NEAR binds closest, then NOT, AND and OR. An operator with nothing to work on is a word."""

    def __init__(self, tokens: list[Node | str]) -> None:
        self._tokens = tokens[::-1]

    def clauses(self) -> list[Node]:
        clauses = []
        while self._tokens and self._tokens[-1] != ")":
            clauses.append(self._either())
        return [clause for clause in clauses if any(leaves(clause))]

    def _either(self) -> Node:
        parts = [self._all()]
        while self._takes("OR"):
            parts.append(self._all())
        return Either(tuple(parts)) if len(parts) > 1 else parts[0]

    def _all(self) -> Node:
        parts = [self._one()]
        while self._takes("AND"):
            parts.append(self._one())
        return All(tuple(parts)) if len(parts) > 1 else parts[0]

    def _one(self) -> Node:
        negated = False
        while self._takes("NOT"):
            negated = not negated
        node = self._near()
        return Not(node) if negated else node

    def _near(self) -> Node:
        """In `a NEAR/2 b NEAR/2 c`, each is near the next."""
        left, pairs = self._operand(), list[Node]()
        while (distance := self._distance()) is not None:
            right = self._operand()
            has_texts = any(wanted_in(left)) and any(wanted_in(right))
            pairs.append(Near((left, right), distance) if has_texts else All((left, right)))
            left = right
        return All(tuple(pairs)) if len(pairs) > 1 else pairs[0] if pairs else left

    def _distance(self) -> int | None:
        token = self._tokens[-1] if len(self._tokens) > 1 and self._tokens[-2] != "NOT" else None
        found = _NEAR.fullmatch(token) if isinstance(token, str) else None
        return int(found[1]) if found and self._takes(found[0]) else None

    def _operand(self) -> Node:
        token = self._tokens.pop()
        if token != "(":
            return QueryText(token) if isinstance(token, str) else token
        node = All(tuple(self.clauses()))
        del self._tokens[-1:]
        return node

    def _takes(self, operator: str) -> bool:
        found = len(self._tokens) > 1 and self._tokens[-1] == operator and self._tokens[-2] != ")"
        if found:
            self._tokens.pop()
        return found


def _is_filter(node: Node) -> bool:
    return all(isinstance(leaf, Filter) for leaf in leaves(node))


def _alternatives_joined(filters: list[Node]) -> tuple[Node, ...]:
    """Joins `type:pdf type:docx` by OR, since a document has one type and one source."""
    for field in ("type", "in"):
        same: list[Node] = [n for n in filters if isinstance(n, Filter) and n.field == field]
        if len(same) > 1:
            joined = set(same)
            filters = [*(node for node in filters if node not in joined), Either(tuple(same))]
    return tuple(filters)


def wanted_in(node: Node, negated: bool = False) -> Iterator[QueryText]:
    """The texts that are asked for, and not excluded."""
    if isinstance(node, QueryText) and not negated:
        yield node
    elif isinstance(node, Not):
        yield from wanted_in(node.part, not negated)
    elif isinstance(node, All | Either | Near):
        for part in node.parts:
            yield from wanted_in(part, negated)
