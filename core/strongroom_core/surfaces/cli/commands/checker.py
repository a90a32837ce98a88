"""The `checker install` command."""

from argparse import Namespace

from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output
from strongroom_core.surfaces.cli.model_install import add_install, announce_download


def register(commands: Commands) -> None:
    group = commands.group("checker", "The built-in model that checks claims")
    add_install(group, install, "the converted files, or a folder for each of the hub's two models")


def install(runtime: Runtime, options: Namespace, output: Output) -> None:
    from strongroom_core.models.local.specs import CHECKER, CHECKPOINTS

    if options.folder is None and not runtime.entailment.is_installed:
        announce_download(CHECKPOINTS, output)
    runtime.entailment.install(options.folder)
    output.result(
        {"installed": CHECKER.id}, f"{CHECKER.id} is installed. Claims are now checked with it."
    )
