"""`check`: a verdict for each sentence of a draft."""

from __future__ import annotations

import sys
import time
from argparse import Namespace
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import StrongroomError
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output, add_force

if TYPE_CHECKING:
    from strongroom_core.verification.drafts.checker import DraftCheck
    from strongroom_core.verification.drafts.draft import Draft

_PROGRESS_SECONDS = 5


def register(commands: Commands) -> None:
    parser = commands.add("check", check, "Check each sentence of a draft against the library")
    parser.add_argument("file", metavar="FILE", help="the draft, or - to read standard input")
    parser.add_argument(
        "--source", action="append", default=[], metavar="NAME", help="search only this source"
    )
    parser.add_argument(
        "--export", type=Path, metavar="FILE.docx", help="write the draft with Word comments"
    )
    add_force(parser)


def check(runtime: Runtime, options: Namespace, output: Output) -> int:
    import asyncio

    from strongroom_core.base.documents.claims import claim_json

    draft = _piped() if options.file == "-" else runtime.drafts.read(Path(options.file))
    if options.export:
        runtime.draft_exports.require_target(draft, options.export)
    scope, stop = Scope(sources=tuple(options.source)), CancelToken()
    checking = runtime.drafts.check(
        draft, scope, surface="cli", stop=stop, on_progress=_progress(output)
    )
    done = asyncio.run(_stopping_gently(checking, stop))
    claims = [claim_json(draft.text, claim, done.sources) for claim in done.claims]
    result = {"claims": claims, "text": draft.text, "notes": done.notes}
    error = "Stopped." if stop.is_cancelled else ""
    if options.export:
        try:
            runtime.draft_exports.export(done, options.export, options.force)
            output.message(f"Wrote {options.export}.")
        except StrongroomError as failure:  # The verdicts are still worth printing.
            error = str(failure)
    text = done.as_text(runtime.config.current.banner.text)
    output.result(result | ({"error": error} if error else {}), text)
    if error:
        output.message(error)
    return int(bool(error))


def _piped() -> Draft:
    from strongroom_core.library.readers.decoding import decode
    from strongroom_core.verification.drafts.draft import MAX_CHARS, pasted

    # Enough bytes to be past the limit in any encoding.
    content = sys.stdin.buffer.read(4 * MAX_CHARS + 8) if sys.stdin else b""
    text = decode(content)
    if "\0" in text:
        raise StrongroomError("Standard input is not text. Give the file's name instead of -.")
    if not text.strip():
        raise StrongroomError("Standard input holds no text to check.")
    return pasted(text)


async def _stopping_gently(checking: Awaitable[DraftCheck], stop: CancelToken) -> DraftCheck:
    """Lets Ctrl+C, which cancels this task, keep the verdicts so far."""
    import asyncio

    running = asyncio.ensure_future(checking)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        stop.cancel()
        return await running


def _progress(output: Output) -> Callable[[DraftCheck], None]:
    shown = time.monotonic()

    def show(running: DraftCheck) -> None:
        nonlocal shown
        if time.monotonic() - shown > _PROGRESS_SECONDS:
            shown = time.monotonic()
            output.message(running.progress)

    return show
