"""`notes`: saved notes and their sources."""

from argparse import Namespace
from pathlib import Path

from strongroom_core.base.documents.claims import claim_json, tally, with_verdicts
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output, add_force


def register(commands: Commands) -> None:
    group = commands.group("notes", "Read, check, export and delete saved notes")
    group.add("list", list_notes, "List notes, the latest change first")
    for name, handler, summary in (
        ("show", show, "Print a note with its verdicts and sources"),
        ("check", check, "Check a note's unchecked claims against its sources, and print it"),
    ):
        group.add(name, handler, summary).add_argument("name", metavar="NAME")
    exporting = group.add("export", export, "Write a note to a .md or .docx file")
    exporting.add_argument("name", metavar="NAME")
    exporting.add_argument("file", metavar="FILE", type=Path)
    add_force(exporting)
    group.add("delete", delete, "Delete a note").add_argument("name", metavar="NAME")


def list_notes(runtime: Runtime, options: Namespace, output: Output) -> None:
    notes = runtime.workspace.notes.list()
    output.result(
        [{"name": note.name, "updated": note.updated} for note in notes],
        "\n".join(note.name for note in notes) or "There are no notes.",
    )


def show(runtime: Runtime, options: Namespace, output: Output) -> None:
    from strongroom_core.work.workspace.notes import source_line
    from strongroom_core.work.workspace.verdicts import doubts

    report = runtime.workspace.checked_report(runtime.workspace.note_report(options.name))
    text, claims = report.markdown, report.claims
    citations, lines = [], []
    for number, cited in report.sources.items():
        caveat = report.caveats[number]
        where = {"number": number, "path": cited.path, "page": cited.page}
        where["label"] = cited.page_label or None
        citations.append(
            where | {"text": cited.text, "changed": bool(caveat), "caveat": caveat or None}
        )
        lines.append(f"{source_line(number, cited)} {caveat}".rstrip())
    banner = runtime.config.current.banner.text
    marked = text if report.is_unsourced else with_verdicts(text, claims)
    checks = [f"Claims: {tally(claims)}.", *doubts(text, claims)] if claims else []
    output.result(
        {"name": report.title, "text": text, "citations": citations}
        | {"claims": [claim_json(text, claim, report.sources) for claim in claims]},
        "\n\n".join(filter(None, [banner, marked, "\n".join(checks), "\n".join(lines)])),
    )


def check(runtime: Runtime, options: Namespace, output: Output) -> None:
    if not runtime.workspace.notes.check(options.name).citations:
        output.message("This note has no sources to check it against.")
    show(runtime, options, output)


def export(runtime: Runtime, options: Namespace, output: Output) -> None:
    runtime.workspace.export_report(
        runtime.workspace.note_report(options.name), options.file, options.force
    )
    output.result({"file": options.file.absolute()}, f"Wrote {options.file}.")


def delete(runtime: Runtime, options: Namespace, output: Output) -> None:
    runtime.workspace.notes.delete(options.name)
    output.result({"deleted": options.name}, f"Deleted the note “{options.name}”.")
