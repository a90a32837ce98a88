"""The `search` command."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.text.wording import counted
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output

if TYPE_CHECKING:
    from strongroom_core.search.results import Hit, Results

# Without --verbose: before the query's first word, that is a query like `--force`.
_FLAGS = ("--json", "--help", "-h")
_WITH_VALUE = ("--limit", "--mode", "--source", "--sort", "--passages")


def register(commands: Commands) -> None:
    parser = commands.add("search", search, "Find documents, the best first")
    parser.add_argument(
        "query", nargs="+", metavar="QUERY", help="what to find; - reads a query from each line"
    )
    parser.add_argument("--limit", type=_count, default=10, metavar="N", help="hits to show (10)")
    parser.add_argument("--mode", choices=["hybrid", "keyword", "semantic"], default="hybrid")
    parser.add_argument(
        "--source", action="append", default=[], metavar="NAME", help="search only this source"
    )
    parser.add_argument(
        "--sort",
        choices=["relevance", "date", "name"],
        default="relevance",
        help="the best first, the newest first, or by file name",
    )
    parser.add_argument(
        "--passages", type=_count, metavar="N", help="show up to N passages of each document"
    )
    # argparse would refuse `--force` and `-draft` as unknown options.
    parse = parser.parse_known_args
    vars(parser)["parse_known_args"] = lambda argv, into: parse(_query_last(argv), into)


def search(runtime: Runtime, options: argparse.Namespace, output: Output) -> None:
    for name in options.source:
        if name.casefold() != "help":
            runtime.library.source(name)
    scope = Scope(sources=tuple(options.source))

    common = {"limit": options.limit, "scope": scope, "sort": options.sort}

    def find(query: str, output: Output) -> Results:
        passages = options.passages or 1
        results = runtime.search.find(query, mode=options.mode, passages=passages, **common)
        notes = runtime.search.notes(query, **common)
        text = "\n\n".join(map(_as_text, [*results.hits, *notes]))
        output.result(_as_json(results, notes, with_passages=bool(options.passages)), text)
        if notes and not results.hits:
            return replace(results, note=results.note.replace("Nothing", "No document", 1))
        return results

    if options.query == ["-"]:
        lines = Output(as_json=True)
        for line in sys.stdin or ():
            find(line.lstrip("\ufeff").rstrip("\r\n"), lines)
        return
    results = find(" ".join(options.query), output)
    if results.note:
        output.message(results.note)
    if results.suggestion:
        output.message(f"Did you mean: {results.suggestion}")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return min(int(text), sys.maxsize)


def _query_last(argv: Sequence[str]) -> list[str]:
    """Moves the query behind `--`. After its first word, `--other` is a mistyped option."""
    options: list[str] = []
    query: list[str] = []
    remaining = iter(argv)
    for argument in remaining:
        is_option = argument.startswith("--") and " " not in argument
        if argument == "--":
            query += remaining
        elif argument in _WITH_VALUE:
            options.append(f"{argument}={next(remaining, '')}")
        elif argument.partition("=")[0] in _FLAGS + _WITH_VALUE or (is_option and query):
            options.append(argument)
        else:
            query.append(argument)
    return [*options, "--", *query] if query else options


def _as_json(results: Results, notes: list[Hit], *, with_passages: bool) -> dict[str, Any]:
    return {
        "query": results.query,
        "mode": results.mode,
        "took_ms": results.took_ms,
        "hits": [_hit_json(hit, with_passages) for hit in results.hits],
        "found_notes": [
            {"name": hit.name, "date": _day(hit), "snippet": hit.snippet, "marks": hit.marks}
            | {"kind": hit.kind}
            for hit in notes
        ],
        "note": results.note,
        "suggestion": results.suggestion or None,
        "missing": list(results.missing),
        "gaps": list(results.gaps),
    }


def _hit_json(hit: Hit, with_passages: bool) -> dict[str, Any]:
    stated = hit.document.properties
    fields = {
        "path": hit.passage.path,
        "name": hit.name,
        "title": hit.passage.title,
        **_passage_json(hit),
        "copies": list(hit.copies),
        "type": hit.type,
        "source": hit.source,
        "date": _day(hit),
        "dated_by": "file" if stated.date is None else "document",
        "from": stated.sender or None,
        "more": hit.more,
        "unread": hit.problem and hit.problem._asdict(),
    }
    if with_passages:
        fields["passages"] = [] if hit.problem else list(map(_passage_json, [hit, *hit.others]))
    return fields


def _passage_json(hit: Hit) -> dict[str, Any]:
    return {
        "page": hit.passage.page,
        "label": hit.passage.page_label or None,
        "heading": hit.passage.heading,
        "text": hit.passage.text_with_header,
        "score": round(hit.score, 6),
        "snippet": hit.snippet,
        "marks": hit.marks,
    }


def _day(hit: Hit) -> str | None:
    day = hit.document.day
    return day.isoformat() if day else None


def _as_text(hit: Hit) -> str:
    if hit.kind in ("note", "highlight"):
        name = f"Your note: {hit.name}" if hit.kind == "note" else hit.name
        return "\n  ".join([name, *_snippet_lines(hit)])
    day, stated = _day(hit), hit.document.properties
    dated = day and (f"changed {day}" if stated.date is None else day)
    lines = [hit.passage.path, *(f"also at {path}" for path in hit.copies)]
    lines += [f"Not read. {hit.problem.detail}"] if hit.problem else _snippet_lines(hit)
    for other in hit.others:
        place = " · ".join(filter(None, [other.passage.section, other.passage.page_reference]))
        lines += ["- " + "\n    ".join(filter(None, [place, *_snippet_lines(other)]))]
    unshown = hit.more - len(hit.others)
    more = counted(unshown, "more passage") if unshown else ""
    if facts := " · ".join(filter(None, [stated.sender, dated, more])):
        lines.append(f"({facts})")
    return "\n  ".join([hit.passage.label, *lines])


def _snippet_lines(hit: Hit) -> list[str]:
    """The snippet with its matches in brackets, below the header of a table that it continues."""
    snippet = hit.snippet
    for start, end in reversed(hit.marks):
        snippet = f"{snippet[:start]}[{snippet[start:end]}]{snippet[end:]}"
    return [*hit.passage.table_header.replace("\t", " | ").splitlines(), snippet]
