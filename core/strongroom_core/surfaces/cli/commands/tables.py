"""`tables`: saved tables, and the jobs that fill them."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from strongroom_core.base.documents.claims import claim_json
from strongroom_core.base.errors import StrongroomError
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output, add_force, columns
from strongroom_core.surfaces.cli.progress import run_with_progress
from strongroom_core.work.workspace.table import Cell, Table, tally_of

CELL_CHARS = 60


def register(commands: Commands) -> None:
    group = commands.group("tables", "Read, export and go on filling saved tables")
    group.add("list", list_tables, "List tables, the latest change first")
    exporting = group.add("export", export, "Write a table to a .xlsx or .csv file")
    exporting.add_argument("name", metavar="NAME")
    exporting.add_argument("file", metavar="FILE", type=Path)
    add_force(exporting)
    for name, handler, summary in (
        ("show", show, "Print a table with its verdicts; --json adds each cell's evidence"),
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
    table = runtime.workspace.checked_table(options.name)
    lines = [
        [row.document, *(_short(row.cell(column)) for column in table.columns), row.caveat]
        for row in table.rows
    ]
    banner = runtime.config.current.banner.text
    grid = f"{banner}\n{columns([[*table.header, ''], *lines])}".lstrip("\n")
    doubts = [
        f"{row.document}, {name}: {cell.verdict_words}. {cell.grounds}"
        for row in table.rows
        for name, cell in row.cells.items()
        if cell.is_doubted
    ]
    checks = ["", f"Values: {tally_of(table.rows)}.", *doubts] if doubts else []
    output.result(_json(table), "\n".join([grid, *checks]))


def export(runtime: Runtime, options: Namespace, output: Output) -> None:
    runtime.workspace.export_table(options.name, options.file, options.force)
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
        for name, cell in row.cells.items():
            sources = dict(enumerate(cell.sources, 1))
            shown["cells"][name]["claims"] = [
                claim_json(cell.value, c, sources) for c in cell.claims
            ]
            del shown["cells"][name]["sources"]
    return value


def _short(cell: Cell) -> str:
    line = " ".join(cell.shown.split())
    line = line if len(line) <= CELL_CHARS else line[: CELL_CHARS - 1] + "…"
    return f"{line} ({cell.verdict_words})" if cell.verdict else line
