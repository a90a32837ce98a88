"""`sessions`: stored conversations."""

from argparse import Namespace
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output, add_force, columns


def register(commands: Commands) -> None:
    group = commands.group("sessions", "List, read, export and delete conversations")
    listing = group.add("list", list_sessions, "list them, newest first")
    listing.add_argument("words", nargs="*", help="only those that hold these words")
    group.add("show", show, "print one, with its tool steps").add_argument("id")
    exporting = group.add("export", export, "write one with its sources")
    exporting.add_argument("id")
    exporting.add_argument("file", nargs="?", type=Path, help=".md or .docx; default: print it")
    add_force(exporting)
    renaming = group.add("rename", rename, "give one a new title")
    renaming.add_argument("id")
    renaming.add_argument("title")
    group.add("delete", delete, "erase one").add_argument("id")


def list_sessions(runtime: Runtime, options: Namespace, output: Output) -> None:
    if not runtime.config.current.sessions.history:
        output.message("Reading stored conversations is turned off (sessions.history).")
    rows = [
        {
            "id": session.id,
            "updated": datetime.fromtimestamp(session.updated).isoformat(" ", "seconds"),
            "title": session.title,
        }
        for session in runtime.sessions.list(" ".join(options.words))
    ]
    output.result(rows, columns([*row.values()] for row in rows) or "No conversations.")


def show(runtime: Runtime, options: Namespace, output: Output) -> None:
    from strongroom_core.agent.report import annotated, turn_json, verdict_list

    turns = [*map(runtime.workspace.checked_turn, runtime.sessions.turns(options.id, live=False))]
    lines = []
    for turn in turns:
        lines += [f"> {turn.question.text}", *(f"· {step.label}" for step in turn.steps)]
        lines += [annotated(turn.ending), turn.ending.error, *(r.text for r in turn.notices)]
        lines.append(verdict_list(turn))
        lines += [f"[{n}] {passage.path or passage.label}" for n, passage in turn.sources.items()]
    value = {
        "id": options.id,
        "title": runtime.sessions.get(options.id).title,
        "turns": [
            {"question": turn.question.text, "steps": [asdict(entry) for entry in turn.entries]}
            | turn_json(turn)
            for turn in turns
        ],
    }
    output.result(value, "\n".join(filter(None, lines)))


def export(runtime: Runtime, options: Namespace, output: Output) -> None:
    from strongroom_core.agent.report import conversation_report
    from strongroom_core.work.workspace.exports.report import to_markdown

    report = conversation_report(runtime.sessions, options.id)
    if options.file:
        runtime.workspace.export_report(report, options.file, options.force)
        output.result({"file": str(options.file)}, f"Wrote {options.file}.")
    else:
        markdown = to_markdown(
            runtime.workspace.checked_report(report), runtime.config.current.banner.text
        )
        output.result({"markdown": markdown}, markdown)


def rename(runtime: Runtime, options: Namespace, output: Output) -> None:
    runtime.sessions.rename(options.id, options.title)
    output.result({"renamed": options.id}, "Renamed.")


def delete(runtime: Runtime, options: Namespace, output: Output) -> None:
    runtime.sessions.delete(options.id)
    output.result({"deleted": options.id}, "Deleted.")
