"""pack build and pack import."""

from argparse import Namespace
from pathlib import Path

from strongroom_core.base.text.wording import counted
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output
from strongroom_core.surfaces.cli.commands.sources import show_status
from strongroom_core.surfaces.cli.progress import showing_progress


def register(commands: Commands) -> None:
    group = commands.group("pack", "Carry an indexed source to other computers as one file")
    parser = group.add("build", build, "Bring a source up to date and write it into a pack")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("--text-only", action="store_true", help="leave out the pages and pictures")
    parser = group.add("import", import_, "Add a pack to the library, in place of an older build")
    parser.add_argument("file", metavar="FILE", type=Path)


def build(runtime: Runtime, options: Namespace, output: Output) -> None:
    library = runtime.library
    with showing_progress(runtime.events, output):
        library.refresh(options.name)
        library.embed_and_ocr(name=options.name)
        built = library.packs.build(options.name, options.file, text_only=options.text_only)
    file = built.file
    for note in filter(None, [library.semantic_note(), built.caveat]):
        output.message(note)
    for source in library.own_sources():
        if source.name.casefold() != options.name.casefold():
            continue
        if source.withheld:
            left_out = counted(source.withheld, "document")
            output.message(f"The pack leaves out {left_out}, because access was refused.")
        if source.note:
            output.message(f'"{source.name}" was packed as it was last read. {source.note}')
    size = file.stat().st_size
    output.result({"file": str(file), "bytes": size}, f"Wrote {file} ({size / 1e6:,.1f} MB).")


def import_(runtime: Runtime, options: Namespace, output: Output) -> None:
    with showing_progress(runtime.events, output):
        runtime.library.packs.import_(options.file)
    show_status(runtime, output)
