"""Parses a command line, runs the command and turns failures into messages."""

import argparse
import errno
import io
import sys
from contextlib import ExitStack, suppress

from strongroom_core import __version__, upkeep
from strongroom_core.base.discovery import modules_in
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.paths import Paths
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output

HELP_ORDER = (
    *("add", "search", "ask", "research", "check", "status", "refresh", "move", "rename"),
    *("remove", "sessions", "proposals", "notes", "tables", "tags", "flows"),
    *("config", "key", "embedder", "checker", "usage", "audit", "pack", "eval", "mcp"),
    *("doctor", "backup", "restore", "salvage", "rebuild"),
)
DISK_FULL = "The disk is full, so the result could not be written. Free some space and try again."


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="strongroom",
        description="Search your documents and ask about them. With no command, opens the window.",
    )
    parser.add_argument("--version", action="version", version=f"Strongroom {__version__}")
    commands = Commands(parser, first=HELP_ORDER)
    for module in modules_in("strongroom_core.surfaces.cli.commands"):
        module.register(commands)
    return parser


def run(arguments: list[str], paths: Paths | None = None) -> int:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives pipes the local code page, which cannot hold most documents.
            stream.reconfigure(encoding="utf-8", errors="replace")
    options = build_parser().parse_args(arguments)
    output = Output(getattr(options, "json", False))
    runtime = Runtime(paths or Paths.for_user())
    try:
        with runtime, ExitStack() as logs:
            if getattr(options, "verbose", False):
                from strongroom_core.records.logs import debug_log

                logs.enter_context(debug_log(runtime.paths, runtime.redactor.text))
            for problem in upkeep.apply_site_policy(runtime):
                output.message(problem)
            runtime.config.audit_changes()
            return options.handler(runtime, options, output) or 0
    except StrongroomError as error:
        message = str(error)
    except KeyboardInterrupt:
        message = "Stopped."
    except BrokenPipeError:
        return 1
    except Exception as error:
        is_full = isinstance(error, OSError) and error.errno == errno.ENOSPC
        message = DISK_FULL if is_full else runtime.report_bug(error)
    # The output itself may be what cannot be written.
    with suppress(OSError):
        output.message(message)
        output.result({"error": message}, "")
    return 1
