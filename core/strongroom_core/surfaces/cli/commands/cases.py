"""`cases` and `highlights`: what was collected in the window."""

from argparse import Namespace
from pathlib import Path

from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output


def register(commands: Commands) -> None:
    group = commands.group("cases", "List cases, and export one for a reviewer")
    group.add("list", list_cases, "List cases, the latest change first")
    exporting = group.add("export", export, "Write a case into a new folder")
    exporting.add_argument("name", metavar="NAME")
    exporting.add_argument("folder", metavar="FOLDER", type=Path)
    commands.add("highlights", list_highlights, "List highlights, by document")


def list_cases(runtime: Runtime, options: Namespace, output: Output) -> None:
    cases = runtime.workspace.cases
    listed = [
        {"name": case.name, "sources": case.sources}
        | {"items": [item._asdict() for item in cases.items(case)]}
        for case in cases.list()
    ]
    output.result(listed, "\n".join(case.name for case in cases.list()) or "There are no cases.")


def export(runtime: Runtime, options: Namespace, output: Output) -> None:
    runtime.export_case(runtime.workspace.cases.get(options.name), options.folder)
    output.result({"folder": options.folder.absolute()}, f"Wrote {options.folder}.")


def list_highlights(runtime: Runtime, options: Namespace, output: Output) -> None:
    highlights = runtime.workspace.highlights
    listed, lines = [], []
    for each in highlights.placed(highlights.all()):
        cited = each.passage
        listed.append(
            {"id": each.id, "path": cited.path, "page": cited.page, "text": cited.text}
            | {"comment": each.comment, "tags": each.tags, "caveat": each.caveat or None}
        )
        place = " ".join(filter(None, [cited.path, cited.page_reference]))
        said = [
            f"“{' '.join(cited.text.split())}”",
            each.comment,
            ", ".join(each.tags),
            each.caveat,
        ]
        lines.append("\n    ".join(filter(None, [place, *said])))
    output.result(listed, "\n\n".join(lines) or "There are no highlights.")
