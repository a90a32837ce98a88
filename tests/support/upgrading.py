"""Works in an installed earlier release, and finds that work again after the upgrade."""

import json

from strongroom_core import __version__
from support import flows
from support.packaged import DOCUMENTS


def _connect(program, server):
    server.respond = flows.careful_reader
    program("config", "set", "model.endpoint", server.url)
    program("config", "set", "model.name", "main")


def _searches(program):
    queries = {"relief valve": "hybrid", "QX-204": "keyword", "my car does not run": "semantic"}
    found = (program("search", query, "--mode", mode) for query, mode in queries.items())
    return [[each["mode"], each["hits"][0]["path"]] for each in found]


def _work(program, folder):
    export = folder / "register.csv"
    export.unlink(missing_ok=True)
    program("tables", "export", "register", program.spell(export))
    lines = export.read_text(encoding="utf-8-sig").splitlines()
    return {
        "rows": [line.split(",")[:4] for line in lines if "report-" in line],
        "conversations": [each["title"] for each in program("sessions", "list")],
        "tags": program("tags", "list"),
        "calls": len(program("usage")["calls"]),
    }


def work_in_release(program, server, folder):
    """Returns what the upgrade must keep."""
    assert __version__ not in program.run("--version").stdout
    documents, flow = folder / "docs", folder / "flow.json"
    documents.mkdir()
    reports = {name: text.encode() for name, text in flows.reports(5).items()}
    for name, content in (DOCUMENTS | reports).items():
        (documents / name).write_bytes(content)
    program("add", program.spell(documents))
    program("tags", "add", "spares", "gasket")
    _connect(program, server)
    server.script("It opens at 7.5 bar [1].")
    program("ask", "When does the relief valve open?")
    gate = "Is this an incident report?"
    definition = {"name": "incidents", "select": {}, "gate": gate, "fields": flows.FIELDS}
    flow.write_text(json.dumps(definition | {"table": "register"}), encoding="utf-8")
    program("flows", "create", program.spell(flow))
    program("flows", "run", "incidents")
    kept = {"searches": _searches(program), "work": _work(program, folder)}
    assert len(kept["work"]["rows"]) == len(reports)
    return kept


def check_upgraded(program, server, folder, kept):
    assert __version__ in program.run("--version").stdout
    assert _searches(program) == kept["searches"]
    program("refresh")
    assert _searches(program) == kept["searches"]
    _connect(program, server)
    server.requests.clear()
    program("flows", "run", "incidents")
    assert server.requests == []
    assert _work(program, folder) == kept["work"]
