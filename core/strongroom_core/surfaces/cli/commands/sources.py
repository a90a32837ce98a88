"""add, refresh, move, rename, remove, status and rebuild."""

from __future__ import annotations

import textwrap
from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from strongroom_core import upkeep
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output, columns
from strongroom_core.surfaces.cli.progress import showing_progress

if TYPE_CHECKING:
    from strongroom_core.library.status import ListedProblem

_PROBLEMS_SHOWN = 10


def register(commands: Commands) -> None:
    parser = commands.add(
        "add", add, "Add a folder, file or intranet site to the library, and index it"
    )
    parser.add_argument("path", metavar="PATH")
    parser.add_argument("--name", help="what to call the source; by default the folder's name")
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="PATTERN",
        help="leave out what matches, such as '*.log' or drafts; may be repeated",
    )
    parser = commands.add("refresh", refresh, "Pick up new, changed, moved and deleted files")
    parser.add_argument("name", nargs="?", metavar="NAME", help="one source; by default all")
    parser.add_argument(
        "--retry", action="store_true", help="also try again the files that were set aside"
    )
    parser = commands.add("move", move, "Say where a source's folder or file is now")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("path", metavar="PATH")
    parser = commands.add("rename", rename, "Give a source another name")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("new_name", metavar="NEW")
    parser = commands.add("remove", remove, "Drop a source from the library; its files stay")
    parser.add_argument("name", metavar="NAME")
    parser = commands.add("status", status, "Show what is indexed and what is not")
    parser.add_argument("--all", action="store_true", help="list every file that was not read")
    commands.add("rebuild", rebuild, "Make a damaged index again from its sources")


def add(runtime: Runtime, options: Namespace, output: Output) -> None:
    source = runtime.library.add(options.path, options.name, options.exclude)
    _index(runtime, source.name, output)


def refresh(runtime: Runtime, options: Namespace, output: Output) -> None:
    if options.retry:
        runtime.library.retry()
    runtime.library.recheck_access()
    _index(runtime, options.name, output)


def move(runtime: Runtime, options: Namespace, output: Output) -> None:
    _index(runtime, runtime.library.move(options.name, options.path).name, output)


def rename(runtime: Runtime, options: Namespace, output: Output) -> None:
    name = upkeep.rename_source(runtime, options.name, options.new_name)
    output.result({"name": name}, f'"{options.name}" is now called "{name}".')


def remove(runtime: Runtime, options: Namespace, output: Output) -> None:
    runtime.library.remove(options.name)
    output.result({"removed": options.name}, f'Removed "{options.name}". Its files are untouched.')


def status(runtime: Runtime, options: Namespace, output: Output) -> None:
    show_status(runtime, output, show_all=options.all, look=True)


def rebuild(runtime: Runtime, options: Namespace, output: Output) -> None:
    from strongroom_core.library.rebuild import reset_corpus

    reset_corpus(runtime.corpus_db, runtime.app_db, runtime.locks, runtime.events)
    _index(runtime, None, output)


def show_status(
    runtime: Runtime, output: Output, show_all: bool = False, look: bool = False
) -> None:
    found = runtime.library.status(look)
    problems = [asdict(problem) | {"advice": problem.advice} for problem in found.problems]
    lines = [runtime.library.coverage().sentence]
    if found.sources:
        lines.append(found.semantic_note or "Search by meaning covers all of it.")
        header = ("Source", "Documents", "Not read", "Need OCR", "Place")
        rows = [
            (s.name, f"{s.documents:,}", f"{s.unread:,}", f"{s.scans:,}", s.path)
            for s in found.sources
        ]
        lines += ["", columns([header, *rows])]
        lines += [f"\n{s.name}: {s.note}" for s in found.sources if s.note]
    else:
        lines.append("Add a folder with `strongroom add PATH`.")
    lines += _problem_lines(found.problems, show_all)
    site = runtime.library.site_coverage() if look else None
    lines += ["", site.sentence] if site else []
    output.result(asdict(found) | {"problems": problems}, "\n".join(lines))


def _index(runtime: Runtime, name: str | None, output: Output) -> None:
    with showing_progress(runtime.events, output):
        runtime.library.refresh(name)
        runtime.library.embed_and_ocr(name=name)
    show_status(runtime, output)


def _problem_lines(problems: list[ListedProblem], show_all: bool) -> list[str]:
    lines = []
    for reason in sorted({problem.reason for problem in problems}):
        alike = [problem for problem in problems if problem.reason == reason]
        shown = alike if show_all else alike[:_PROBLEMS_SHOWN]
        lines += ["", f"{reason} ({len(alike):,}). {alike[0].advice}"]
        lines += [textwrap.indent(f"{each.path}: {each.detail}", "  ") for each in shown]
        if more := len(alike) - len(shown):
            lines.append(f"  and {more:,} more, which `strongroom status --all` lists")
    return lines
