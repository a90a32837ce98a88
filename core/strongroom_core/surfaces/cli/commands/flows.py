"""Commands for flows."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from strongroom_core.base.errors import NotFoundError
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output, add_force, columns
from strongroom_core.surfaces.cli.progress import showing_progress

if TYPE_CHECKING:
    from strongroom_core.work.flows.flows import FlowStatus
    from strongroom_core.work.flows.runs import FlowRun


def register(commands: Commands) -> None:
    group = commands.group("flows", "Repeatable jobs over your documents.")
    group.add("list", list_flows, "List the flows, with their schedules and last runs.")
    parser = group.add("create", create, "Add a flow from a JSON file.")
    parser.add_argument("file", type=Path)
    parser.add_argument("--replace", action="store_true", help="change the flow of that name")
    for name, handler, summary in (
        ("show", show, "Print a flow as JSON."),
        ("run", run, "Handle its new and changed documents now."),
        ("stop", stop, "Stop its run, wherever that was started."),
        ("try", trial, "Try it on three documents, and save nothing."),
        ("delete", delete, "Delete a flow and its logs. Its table or note stays."),
    ):
        group.add(name, handler, summary).add_argument("name")
    parser = group.add("log", log, "List a flow's runs, and print the log of the latest.")
    parser.add_argument("name")
    parser.add_argument("--run", type=int, metavar="NUMBER", help="print this run's log instead")
    parser = group.add("export", export, "Write a flow to a JSON file.")
    parser.add_argument("name")
    parser.add_argument("file", type=Path)
    add_force(parser)
    parser = group.add("templates", list_templates, "List the templates, or print one as JSON.")
    parser.add_argument("name", nargs="?")
    group.add("run-due", run_due, "Run the flows that are due, for a timer or Task Scheduler.")


def list_flows(runtime: Runtime, options: Namespace, output: Output) -> None:
    listed = [_status_json(status) for status in runtime.flows.list()]
    rows = [
        (one["name"], one["when"], one["last_run"]["state"] if one["last_run"] else "not run yet")
        for one in listed
    ]
    output.result(listed, columns(rows) or "No flows yet. See `strongroom flows templates`.")


def create(runtime: Runtime, options: Namespace, output: Output) -> None:
    from strongroom_core.work.flows.definition import read_flow
    from strongroom_core.work.flows.store import NameTakenError

    flow = read_flow(options.file)
    replaces = flow.name if options.replace and runtime.flows.find(flow.name) else ""
    try:
        runtime.flows.save(flow, replaces, surface="cli")
    except NameTakenError as error:
        raise NameTakenError(f"{error} To change it, add --replace.") from None
    saved = _status_json(runtime.flows.get(flow.name))
    output.result(saved, f"Saved “{flow.name}”, which writes to {flow.target}. {saved['when']}.")


def show(runtime: Runtime, options: Namespace, output: Output) -> None:
    status = runtime.flows.get(options.name)
    output.result(status.flow.as_data(), status.flow.as_json().rstrip())
    output.message(f"{_status_json(status)['when']}.")


def run(runtime: Runtime, options: Namespace, output: Output) -> int:
    import asyncio

    with showing_progress(runtime.events, output):
        done = asyncio.run(runtime.flows.run(options.name, unattended=True))
    _show_problems(runtime, done, output)
    if done.went_wrong:
        output.message(done.sentence)
    output.result(_run_json(done), "" if done.went_wrong else done.sentence)
    return int(done.went_wrong)


def run_due(runtime: Runtime, options: Namespace, output: Output) -> int:
    import asyncio

    runs = asyncio.run(runtime.flows.run_due())
    for _, done in runs:
        _show_problems(runtime, done, output)
    output.result(
        [{"flow": name, **_run_json(done)} for name, done in runs],
        "\n".join(f"{name}: {done.sentence}" for name, done in runs) or "No flow is due.",
    )
    return int(any(done.went_wrong for _, done in runs))


def stop(runtime: Runtime, options: Namespace, output: Output) -> None:
    stopping = runtime.flows.stop(options.name)
    output.result({"stopping": stopping}, "Stopping." if stopping else "It is not running.")


def trial(runtime: Runtime, options: Namespace, output: Output) -> None:
    import asyncio

    from strongroom_core.work.flows.flows import TrialResult

    results = []

    def report(tried: TrialResult) -> None:
        values = {name: cell.shown for name, cell in tried.cells.items()}
        verdicts = {name: cell.verdict for name, cell in tried.cells.items()}
        results.append(
            {"path": tried.path, "gate": tried.gate, "values": values, "verdicts": verdicts}
        )
        gate = [("gate", tried.gate)] if tried.gate else []
        lines = [*gate, *((name, cell.marked) for name, cell in tried.cells.items())]
        output.stream(tried.path + "".join(f"\n  {k}: {value}" for k, value in lines) + "\n")

    asyncio.run(runtime.flows.trial(runtime.flows.get(options.name).flow, report))
    output.result(results, "Nothing was saved.")


def log(runtime: Runtime, options: Namespace, output: Output) -> None:
    from strongroom_core.work.flows.schedule import local_time

    runs = runtime.flows.runs(options.name)
    chosen = next((one for one in runs if options.run in (None, one.id)), None)
    if chosen is None and options.run is not None:
        raise NotFoundError(f"“{options.name}” has no run {options.run}.")
    if chosen is None:
        output.result({"runs": [], "log": []}, "It has not run yet.")
        return
    lines = runtime.flows.log(chosen)
    listed = [(f"Run {one.id}", local_time(one.started), one.sentence) for one in runs[:10]]
    logged = [f"{datetime.fromtimestamp(line.time):%X}  {line.in_full}" for line in lines]
    output.result(
        {
            "runs": [_run_json(one) for one in runs],
            "log": [line._asdict() | {"time": _time(line.time)} for line in lines],
        },
        "\n".join([columns(listed), "", f"Log of run {chosen.id}:", *logged]),
    )


def export(runtime: Runtime, options: Namespace, output: Output) -> None:
    runtime.flows.export(runtime.flows.get(options.name).flow, options.file, options.force)
    output.result({"file": options.file.absolute()}, f"Wrote {options.file}.")


def delete(runtime: Runtime, options: Namespace, output: Output) -> None:
    runtime.flows.delete(options.name, surface="cli")
    output.result({"deleted": options.name}, f"Deleted “{options.name}”.")


def list_templates(runtime: Runtime, options: Namespace, output: Output) -> None:
    from strongroom_core.work.flows.definition import template, templates

    if options.name:
        flow = template(options.name)
        output.result(flow.as_data(), flow.as_json().rstrip())
    else:
        flows = templates()
        rows = [(flow.name, flow.description) for flow in flows]
        output.result([flow.as_data() for flow in flows], columns(rows))


def _show_problems(runtime: Runtime, done: FlowRun, output: Output) -> None:
    for line in runtime.flows.log(done):
        if line.problem and line.text != done.sentence:
            output.message(line.in_full)


def _status_json(status: FlowStatus) -> dict[str, Any]:
    from strongroom_core.work.flows.schedule import in_words

    flow = status.flow
    return {
        "name": flow.name,
        "schedule": flow.schedule,
        "when": in_words(flow.schedule),
        "next_run": status.next_time and _time(status.next_time),
        "last_run": status.last and _run_json(status.last),
    }


def _run_json(done: FlowRun) -> dict[str, Any]:
    return asdict(done) | {"started": _time(done.started)}


def _time(moment: float) -> str:
    return datetime.fromtimestamp(moment).astimezone().isoformat(timespec="seconds")
