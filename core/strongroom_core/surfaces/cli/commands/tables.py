"""`tables`: saved tables, and the jobs that fill them."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from strongroom_core.base.documents.claims import claim_json
from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output, add_force, columns
from strongroom_core.surfaces.cli.progress import run_with_progress
from strongroom_core.work.workspace.table import Cell, Column, Table, review_tally, tally_of

CELL_CHARS = 60


def register(commands: Commands) -> None:
    group = commands.group("tables", "Read, export and go on filling saved tables")
    group.add("list", list_tables, "List tables, the latest change first")
    exporting = group.add("export", export, "Write a table to a .xlsx or .csv file")
    exporting.add_argument("name", metavar="NAME")
    exporting.add_argument("file", metavar="FILE", type=Path)
    add_force(exporting)
    showing = group.add("show", show, "Print a table with its verdicts; --json adds the evidence")
    showing.add_argument("name", metavar="NAME")
    for parser in (exporting, showing):
        parser.add_argument(
            "--needs-look", action="store_true", help="only the rows with a cell that needs a look"
        )
    reviewing = group.add("review", review, "Tick a row's cells as reviewed")
    reviewing.add_argument("name", metavar="NAME")
    reviewing.add_argument(
        "row", metavar="ROW", type=int, help="its id, as `show --needs-look` prints"
    )
    reviewing.add_argument("columns", metavar="COLUMN", nargs="*", help="all, unless named")
    reviewing.add_argument("--clear", action="store_true", help="take the ticks off")
    for name, handler, summary in (
        ("resume", resume, "Go on filling a table that was stopped or interrupted"),
        ("stop", stop, "Pause the filling of a table, in any window or command"),
        ("cancel", cancel, "Give up the documents that are left, and keep the finished rows"),
        ("delete", delete, "Delete a table"),
    ):
        group.add(name, handler, summary).add_argument("name", metavar="NAME")


def list_tables(runtime: Runtime, options: Namespace, output: Output) -> None:
    filling = {
        job.table: f"{'running' if job.running else 'paused'}, {job.done} of {job.total}"
        for job in runtime.extraction.jobs()
    }
    tables = runtime.workspace.tables.list()
    lines = [(table.name, table.rows, filling.get(table.name)) for table in tables]
    output.result(
        [{"name": name, "rows": rows, "job": job} for name, rows, job in lines],
        columns([("Table", "Rows", ""), *lines]) if lines else "There are no tables.",
    )


def show(runtime: Runtime, options: Namespace, output: Output) -> None:
    whole = runtime.workspace.checked_table(options.name)
    table = whole.only_to_review() if options.needs_look else whole
    lines = [
        [row.document, *(_short(row.cell(column)) for column in table.columns), row.caveat]
        for row in table.rows
    ]
    banner = runtime.config.current.banner.text
    header = [table.header[0], *(column.title for column in table.columns), ""]
    grid = f"{banner}\n{columns([header, *lines])}".lstrip("\n")
    doubts = [
        f"{row.document}, {name}: {cell.verdict_words}. {cell.grounds}"
        for row in table.rows
        for name, cell in row.cells.items()
        if cell.is_doubted and not cell.reviewed
    ]
    checks = ["", f"Values: {tally_of(table.rows)}.", *doubts] if doubts else []
    if options.needs_look:
        checks = ["", *_to_review(table), f"{review_tally(whole) or 'No cell needs a look'}."]
    output.result(_json(table), "\n".join([grid, *checks]))


def review(runtime: Runtime, options: Namespace, output: Output) -> None:
    table = runtime.workspace.tables.get(options.name)
    row = next((row for row in table.rows if row.id == options.row), None)
    if row is None:
        raise NotFoundError(
            f"“{table.name}” has no row {options.row}. `show --json` gives the ids."
        )
    chosen = [Column(name) for name in options.columns] or table.columns
    runtime.workspace.review_cells(table.name, [(row, c) for c in chosen], not options.clear)
    names = [column.name for column in chosen]
    said = f"{'No longer reviewed' if options.clear else 'Reviewed'}: {', '.join(names)}."
    output.result({"row": row.id, "columns": names, "reviewed": not options.clear}, said)


def export(runtime: Runtime, options: Namespace, output: Output) -> None:
    runtime.workspace.export_table(options.name, options.file, options.force, options.needs_look)
    if job := runtime.extraction.job_of(options.name):
        output.message(f"This table is not finished: {job.done} of {job.total} documents are done.")
    output.result({"file": options.file.absolute()}, f"Wrote {options.file}.")


def resume(runtime: Runtime, options: Namespace, output: Output) -> None:
    work = runtime.extraction.run(_job_id(runtime, options.name), "cli")
    outcome = run_with_progress(runtime.events, output, work)
    output.result({"outcome": outcome}, outcome)


def stop(runtime: Runtime, options: Namespace, output: Output) -> None:
    runtime.extraction.stop(_job_id(runtime, options.name))
    output.result({"stopped": options.name}, "Stopped. `tables resume` goes on from here.")


def cancel(runtime: Runtime, options: Namespace, output: Output) -> None:
    runtime.extraction.cancel(_job_id(runtime, options.name))
    output.result({"cancelled": options.name}, "Cancelled. The finished rows are kept.")


def delete(runtime: Runtime, options: Namespace, output: Output) -> None:
    runtime.workspace.tables.delete(options.name)
    output.result({"deleted": options.name}, f"Deleted the table “{options.name}”.")


def _job_id(runtime: Runtime, name: str) -> int:
    table = runtime.workspace.tables.outline(name)
    job = runtime.extraction.job_of(name)
    if job is None:
        raise StrongroomError(f"The table “{table.name}” has no documents left to do.")
    return job.id


def _json(table: Table) -> dict[str, Any]:
    value = asdict(table)
    for row, shown in zip(table.rows, value["rows"], strict=True):
        waiting = {column.name for column in table.to_review(row)}
        for name, cell in row.cells.items():
            sources = dict(enumerate(cell.sources, 1))
            shown["cells"][name]["claims"] = [
                claim_json(cell.value, c, sources) for c in cell.claims
            ]
            del shown["cells"][name]["sources"], shown["cells"][name]["reviewed_digest"]
            shown["cells"][name]["needs_look"] = name in waiting
    return value


def _to_review(table: Table) -> Iterator[str]:
    for row in table.rows:
        for column in table.to_review(row):
            cell = row.cell(column)
            why = " ".join(
                filter(None, [cell.caveat and f"{cell.caveat}.", cell.reason, cell.note])
            )
            yield f"Row {row.id}, {row.document}, {column.name}: {_short(cell)}. {why}".rstrip()


def _short(cell: Cell) -> str:
    line = " ".join(cell.displayed.split())
    line = line if len(line) <= CELL_CHARS else line[: CELL_CHARS - 1] + "…"
    marks = ", ".join(filter(None, [cell.verdict_words, "reviewed" * cell.reviewed]))
    return f"{line} ({marks})" if marks else line
