"""Each sentence of a flow's summary is checked against its own document, and cites it."""

import csv
import json

import pytest

from strongroom_core.work.flows.store import FlowJournal
from strongroom_core.work.workspace.notes import text_digest
from support import flows
from support.summaries import fact, logbook, note_taker, pages_sent

FILLER = "The goods shall be packed in crates and kept dry on the quay. " * 14
TRUE, FALSE = "The pump_2 seal failed after 40 hours.", "The repair cost 900 euros."
LONG = "\n\n".join([FILLER, TRUE, FILLER, FILLER, "The repair cost 700 euros.", FILLER])


@pytest.fixture
def summarise(runtime, server, cli, add_documents):
    def summarise(files, reply=f"- {TRUE} {FALSE}", **target):
        add_documents(files)
        server.respond = lambda body: (
            flows.careful_reader(body) if "Fields:" in str(body) else reply
        )
        usual = {"gate": "", "fields": [], "summary": "What happened?"}
        if not runtime.flows.list():
            runtime.flows.save(flows.incident_flow(**usual | target))
        assert cli("flows", "run", "incidents").status == 0

    return summarise


def judged(note):
    return [(note.text[c.start : c.end].split(" [")[0], c.verdict) for c in note.claims]


def test_a_digest_keeps_a_verdict_and_a_citation_for_each_sentence(runtime, summarise):
    summarise({"a.txt": LONG}, table="", note="D")
    notes = runtime.workspace.notes
    first = notes.get("D")
    assert judged(first) == [(f"- {TRUE}", "supported"), (f"- {FALSE}", "contradicted")]
    for claim, words in zip(first.claims, (TRUE, "700 euros"), strict=True):
        [number] = claim.numbers
        assert words in first.citations[number].text
        assert first.text[: claim.end].endswith(f"[{number}]")

    summarise({"b.txt": FALSE}, FALSE, table="", note="D")
    second = notes.get("D")
    assert judged(second) == [(f"- {FALSE}", "supported"), *judged(first)]
    notes.edit("D", text_digest(second.text), "D", f"{second.text}\n\nMine.")
    assert judged(notes.get("D")) == [*judged(second), ("Mine.", "unchecked")]


def test_a_line_of_a_digest_is_never_supported_by_another_document(runtime, summarise):
    summarise({"a.txt": TRUE, "b.txt": "The hose is sound."}, TRUE, table="", note="D")
    notes = runtime.workspace.notes
    note = notes.get("D")
    notes.save("D", note.text, note.citations)
    assert [verdict for _, verdict in judged(notes.check("D"))].count("supported") == 1


def test_a_field_of_a_digest_has_its_cells_verdict(runtime, summarise):
    fields = [{"name": "system"}, {"name": "owner"}]
    summarise({"a.txt": flows.report(1)}, table="", note="D", summary="", fields=fields)
    assert judged(runtime.workspace.notes.get("D")) == [("- system: pump-1", "supported")]


def test_a_finding_that_was_left_by_0_1_0_is_not_checked(runtime, summarise):
    summarise({"a.txt": TRUE}, TRUE, table="", note="D")
    journal = FlowJournal(runtime.app_db, runtime.app_db.value("SELECT id FROM flows"))
    journal.keep_finding(json.dumps([["- **old**", []], ["  - It leaked.", []]]))
    summarise({}, table="", note="D")
    assert judged(runtime.workspace.notes.get("D"))[0] == ("- It leaked.", "unchecked")


def test_a_summary_cell_has_its_worst_verdict_and_each_of_them(cli, summarise, tmp_path):
    summarise({"a.txt": LONG})
    cell = cli("tables", "show", "register", "--json").json["rows"][0]["cells"]["summary"]
    assert cell["verdict"] == "contradicted"
    assert [claim["verdict"] for claim in cell["claims"]] == ["supported", "contradicted"]
    assert "700 euros" in cell["claims"][1]["evidence"][0]["quote"]
    cli("tables", "export", "register", tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    assert f"{TRUE[:-1]} (supported). {FALSE[:-1]} (contradicted)." in row["summary (reason)"]


def summary_cell(runtime):
    [row] = runtime.workspace.tables.get("register").rows
    return row.cells["summary"]


def test_a_long_document_is_read_whole_but_for_a_part_with_no_reply(
    runtime, server, add_documents, run
):
    add_documents({"log.pdf": logbook(190)})
    server.context_tokens = 4096
    server.respond = lambda body: "" if fact(100) in flows.text_of(body) else note_taker()(body)
    run(flows.incident_flow(gate="", fields=[], summary="What was delivered?"))
    cell = summary_cell(runtime)
    assert set(pages_sent(server.requests)) == set(range(1, 191))
    assert "of 190 pages. Not read: pages " in cell.value.splitlines()[-1]
    last = cell.claims[-1]
    assert (last.verdict, cell.sources[last.numbers[0] - 1].page) == ("supported", 190)


def test_a_spreadsheet_is_described_and_not_sent(runtime, server, summarise):
    summarise({"costs.csv": "site,cost\nNorth,5\nSouth,12\n"})
    assert "cost: numbers from 5 to 12." in summary_cell(runtime).value and not server.requests


@pytest.mark.parametrize("target", [{}, {"table": "", "note": "D"}])
def test_no_secret_is_stored_with_a_cited_passage(runtime, summarise, target):
    secret = "password: Tr0ub4dor-x9"
    rows = "\n".join(f"| pump_{n} | {n} hours of running |" for n in range(90))
    text = f"# Log {secret}\n\n| Pump | {secret} |\n|---|---|\n{rows}\n\n{TRUE}"
    summarise({"a.md": text}, "- The pump_88 ran for 88 hours.", **target)
    stored = str(runtime.app_db.rows("SELECT * FROM saved_rows"))
    stored += str(runtime.app_db.rows("SELECT * FROM note_citations"))
    assert "[redacted]" in stored
    assert "Tr0ub4dor" not in stored
