"""The `embedder install` command."""

from argparse import Namespace

from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output
from strongroom_core.surfaces.cli.model_install import add_install, announce_download


def register(commands: Commands) -> None:
    group = commands.group("embedder", "The built-in model for search by meaning")
    add_install(group, install, "model_quantized.onnx and tokenizer.json")


def install(runtime: Runtime, options: Namespace, output: Output) -> None:
    from strongroom_core.models.local.specs import BUILTIN_EMBEDDER

    embedders, name = runtime.embedders, BUILTIN_EMBEDDER.id
    if options.folder is None and not embedders.installed:
        announce_download([BUILTIN_EMBEDDER], output)
    embedders.install(options.folder)
    output.result(
        {"installed": name},
        f"{name} is installed. The window, or `strongroom refresh`, indexes by meaning with it.",
    )
