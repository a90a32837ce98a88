import asyncio
import threading
from collections import Counter

import pytest

from strongroom_core.base.errors import StrongroomError
from strongroom_core.work.extraction.fields import Field
from support.contracts import (
    FIELDS,
    contract,
    contracts,
    expected,
    propose_table,
    read_contract,
    supplier,
)
from support.model_server import error, stall
from support.tables import values_of


@pytest.fixture
def folder(runtime, server, add_documents):
    server.respond = read_contract
    return add_documents(contracts(8))


def values(runtime):
    return [row[1:] for row in values_of(runtime.workspace.tables, "contracts")[1:]]


ALL = [expected(number) for number in range(8)]


def test_the_preview_gives_the_count_and_a_cost_and_calls_nobody(runtime, server, folder):
    runtime.config.set("pricing.main.input", 1000)
    proposal = propose_table(runtime)
    assert proposal.summary == "Take 3 fields from 8 documents into the table “Contracts”"
    assert "(8 model calls, " in proposal.preview
    assert 1 < float(proposal.preview.split()[3]) < 4
    assert all(name in proposal.preview for name in contracts(8))
    assert not server.received
    assert not runtime.workspace.tables.list()


def test_approving_runs_to_the_end_and_meters_every_call(runtime, cli, folder):
    proposal = propose_table(runtime)
    done = cli("proposals", "approve", proposal.id, "--json")
    assert "8 rows: 24 values with evidence" in done.json["outcome"]
    assert "8 of 8" in done.err
    assert values(runtime) == ALL
    assert cli("proposals", "approve", proposal.id).status == 0
    assert len(cli("usage", "--json").json["calls"]) == 8


def test_a_few_documents_are_asked_about_at_once(runtime, server, cli, folder):
    runtime.config.set("work.parallel_documents", 4)
    together = threading.Barrier(4, timeout=20)
    server.respond = lambda body: (together.wait(), read_contract(body))[1]
    cli("proposals", "approve", propose_table(runtime).id)
    assert values(runtime) == ALL


def test_a_server_that_cannot_take_several_calls_is_asked_one_at_a_time(
    runtime, server, cli, folder
):
    runtime.config.set("model.silence_seconds", 2)
    waiting = iter(range(3))
    server.respond = lambda body: read_contract(body) if next(waiting, None) is None else stall()
    assert cli("proposals", "approve", propose_table(runtime).id).status == 0
    assert values(runtime) == ALL


def test_an_unread_file_gets_its_row_and_a_distant_one_is_owned_up_to(
    runtime, cli, folder, add_documents
):
    add_documents({"contract-99.pdf": b"%PDF-1.4 broken", "contract-01b.txt": contract(1)})
    add_documents({"photo.pdf": b"%PDF-1.4 also broken"}, "other")
    proposal = propose_table(runtime, query="contract")
    assert "1 could not be read" in proposal.preview
    assert "Left out: 1 identical copy" in proposal.preview
    assert "Left out: 1 file" in proposal.preview
    cli("proposals", "approve", proposal.id)
    *read, unread = runtime.workspace.tables.get("Contracts").rows
    assert (len(read), unread.document) == (8, "contract-99.pdf")
    assert [cell.shown for cell in unread.cells.values()] == ["unreadable"] * 3
    assert "damaged" in unread.cells["party"].note


@pytest.mark.parametrize("status", [503, 401])
def test_an_outage_pauses_marks_no_cell_and_resumes(runtime, server, cli, folder, status):
    server.respond = lambda body: read_contract(body) if supplier(body) < 3 else error(status)
    paused = cli("proposals", "approve", propose_table(runtime).id)
    assert (paused.status, values(runtime)) == (1, ALL[:3])
    assert "paused after 3 of 8" in paused.err
    assert runtime.extraction.job_of("contracts").note

    server.respond = read_contract
    server.requests.clear()
    assert cli("tables", "resume", "contracts").status == 0
    assert values(runtime) == ALL
    assert sorted(map(supplier, server.requests)) == [3, 4, 5, 6, 7]
    assert not runtime.extraction.jobs()


def test_one_refused_document_does_not_hold_up_the_rest(runtime, server, cli, folder):
    server.respond = lambda body: read_contract(body) if supplier(body) else error(400, "Filtered")
    paused = cli("proposals", "approve", propose_table(runtime).id)
    assert values(runtime) == ALL[1:]
    assert "contract-00.txt" in paused.err
    cli("tables", "cancel", "Contracts")
    assert (runtime.extraction.jobs(), values(runtime)) == ([], ALL[1:])


def test_a_switch_turned_off_halfway_pauses_the_job(runtime, server, cli, folder):
    runtime.config.set("work.parallel_documents", 1)
    server.script(lambda body: runtime.config.set("agent.actions", False) or read_contract(body))
    paused = cli("proposals", "approve", propose_table(runtime).id)
    assert "agent.actions" in paused.err
    assert len(server.requests) == 1


def run_until_stalled(runtime, server, interrupt):
    runtime.config.set("work.parallel_documents", 1)
    stalled = stall()
    server.script(read_contract, read_contract, stalled)
    proposal = runtime.proposals.approve(propose_table(runtime).id, "cli")

    async def scenario():
        running = asyncio.create_task(runtime.proposals.follow_up(proposal.id, "cli"))
        await asyncio.to_thread(stalled.reached.wait, 20)
        await asyncio.to_thread(interrupt, proposal.id)
        return await asyncio.wait_for(running, 20)

    return asyncio.run(scenario())


def test_another_command_cannot_run_it_too_but_can_stop_it(runtime, server, cli, folder):
    def interrupt(proposal):
        assert "running, 2 of 8" in cli("tables", "list").out
        assert "already being filled" in cli("tables", "resume", "Contracts").err
        assert cli("proposals", "approve", proposal).status == 0
        cli("tables", "stop", "Contracts")

    assert "paused after 2 of 8" in run_until_stalled(runtime, server, interrupt)
    with pytest.raises(StrongroomError, match="already being filled"):
        propose_table(runtime)
    cli("tables", "resume", "Contracts")
    assert values(runtime) == ALL
    assert Counter(map(supplier, server.requests)) == Counter([*range(8), 2])


def test_undo_halfway_ends_the_job_and_leaves_nothing(runtime, server, folder):
    run_until_stalled(runtime, server, lambda proposal: runtime.proposals.undo(proposal, "cli"))
    assert (runtime.workspace.tables.list(), runtime.extraction.jobs()) == ([], [])


def test_asking_again_pays_only_for_what_changed_and_keeps_edits(
    runtime, server, cli, folder, add_documents
):
    tables = runtime.workspace.tables
    cli("proposals", "approve", propose_table(runtime).id)
    with pytest.raises(StrongroomError, match="already holds"):
        propose_table(runtime)
    tables.edit_cell("Contracts", tables.get("Contracts").rows[1].id, "party", "Mine")
    before = tables.get("Contracts")
    add_documents({"contract-01.txt": contract(21), "contract-08.txt": contract(8)})
    again = propose_table(runtime)
    assert "1 row will be added, 1 filled again and 7 left" in again.preview
    cli("proposals", "approve", again.id)
    assert values(runtime)[1] == ["Mine", *expected(21)[1:]]
    assert len(server.requests) == 10
    cli("proposals", "undo", again.id)
    assert tables.get("Contracts") == before


def test_undo_goes_back_step_by_step_and_never_over_later_work(runtime, cli, folder):
    first = propose_table(runtime, FIELDS[:1])
    cli("proposals", "approve", first.id)
    second = propose_table(runtime, [Field(name="notice period")])
    cli("proposals", "approve", second.id)
    assert "changed afterwards" in cli("proposals", "undo", first.id).err
    cli("proposals", "undo", second.id)
    assert values(runtime) == [row[:1] for row in ALL]
    cli("proposals", "undo", first.id)
    assert not runtime.workspace.tables.list()


def test_a_document_that_changed_after_the_preview_makes_it_stale(
    runtime, server, cli, folder, add_documents
):
    proposal = propose_table(runtime)
    add_documents({"contract-01.txt": contract(21)})
    assert cli("proposals", "approve", proposal.id).status == 1
    assert (runtime.proposals.get(proposal.id).state, server.requests) == ("stale", [])


def test_too_many_documents_are_refused_at_once(runtime, folder):
    runtime.config.set("work.max_documents", 7)
    with pytest.raises(StrongroomError, match="8 documents match"):
        propose_table(runtime)


def test_a_cell_edited_straight_after_filling_is_marked_when_its_document_changes(
    runtime, cli, folder
):
    cli("proposals", "approve", propose_table(runtime).id)
    row = runtime.workspace.tables.get("contracts").rows[0]
    runtime.workspace.tables.edit_cell("contracts", row.id, "party", "Mine Ltd")
    (folder / row.document).write_text(contract(20))
    runtime.library.refresh()
    assert "changed" in runtime.workspace.checked_table("contracts").rows[0].cells["party"].caveat


def test_a_stale_column_can_be_filled_again_after_another_was(runtime, cli, folder):
    cli("proposals", "approve", propose_table(runtime).id)
    (folder / "contract-00.txt").write_text(contract(20))
    runtime.library.refresh()
    for fields in (FIELDS[:1], FIELDS[1:]):
        cli("proposals", "approve", propose_table(runtime, fields).id)
    assert values(runtime) == [expected(20), *ALL[1:]]
