"""The `embedder install` command."""

from argparse import Namespace

from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output
from strongroom_core.surfaces.cli.model_install import add_install, announce_download


def register(commands: Commands) -> None:
    group = commands.group("embedder", "The built-in model for search by meaning")
    add_install(group, install, "the files of the model that embedding.provider chooses")


def install(runtime: Runtime, options: Namespace, output: Output) -> None:
    embedders = runtime.embedders
    name = embedders.spec.id
    if options.folder is None and not embedders.installed:
        announce_download([embedders.spec.download], output)
    embedders.install(options.folder)
    output.result(
        {"installed": name},
        f"{name} is installed. The window, or `strongroom refresh`, indexes by meaning with it.",
    )
