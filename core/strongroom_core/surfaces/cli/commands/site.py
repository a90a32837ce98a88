"""`site`: publishing sources to the site library, and listing them."""

from argparse import Namespace
from datetime import datetime

from strongroom_core.base.text.wording import counted
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output, columns
from strongroom_core.surfaces.cli.progress import showing_progress

_COUNTS = ("documents", "passages", "unread")


def register(commands: Commands) -> None:
    group = commands.group("site", "Share sources with every desk, through OpenSearch")
    parser = group.add("publish", publish, "Bring a source up to date, and send what has changed")
    parser.add_argument("name", metavar="NAME")
    parser = group.add("withdraw", withdraw, "Take a source off the site library")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--folder", default="", help="only what was published from this folder")
    group.add("list", list_sources, "List the site's sources that you may search")


def publish(runtime: Runtime, options: Namespace, output: Output) -> None:
    library = runtime.library
    # Reading can take hours, so a wrong address or login is found out first.
    runtime.publisher.indexes(options.name, tries_again=False)
    with showing_progress(runtime.events, output):
        library.refresh(options.name)
        library.embed_and_ocr(name=options.name)
        done = runtime.publisher.publish(library.outgoing(options.name))
    part = done.part
    counts = {count: getattr(part, count) for count in _COUNTS}
    changes = {"sent": done.sent, "deleted": done.deleted}
    runtime.audit.record("site", "publish", {"source": part.source} | counts | changes)
    notes = [library.semantic_note(), *(f"Too large to publish: {path}" for path in done.too_large)]
    if done.waiting_for:
        notes.append(
            "Desks go on searching the old index until these folders are published with this "
            f"version and embedder too: {', '.join(done.waiting_for)}."
        )
    for note in filter(None, notes):
        output.message(note)
    output.result(
        {"name": part.source, **counts, **changes, "waiting_for": done.waiting_for},
        f'Published "{part.source}": {counted(part.documents, "document")}. '
        f"{done.sent:,} sent, {done.deleted:,} deleted.",
    )


def withdraw(runtime: Runtime, options: Namespace, output: Output) -> None:
    runtime.publisher.withdraw(options.name, options.folder)
    runtime.audit.record("site", "withdraw", {"source": options.name, "folder": options.folder})
    output.result({"withdrawn": options.name}, f"Withdrew {options.folder or options.name}.")


def list_sources(runtime: Runtime, options: Namespace, output: Output) -> None:
    sources = runtime.site.listing()
    listed = [
        {"name": source.name, **{count: source.total(count) for count in _COUNTS}}
        | {"folders": [part.root for part in source.parts], "note": source.note}
        for source in sources
    ]
    rows = [
        (
            source.name,
            f"{part.documents:,}",
            f"{datetime.fromtimestamp(part.published):%Y-%m-%d %H:%M}"
            if part.is_whole
            else "not yet",
            part.root,
        )
        for source in sources
        for part in source.parts
    ]
    table = columns([("Source", "Documents", "Published", "Folder"), *rows])
    text = "\n".join(filter(None, [table, *(source.note for source in sources)]))
    output.result(
        listed, text if sources else "The site library has no source that you may search."
    )
