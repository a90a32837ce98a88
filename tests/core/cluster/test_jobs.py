"""Research, tables, flows and drafts, at a desk that has no documents of its own."""

import asyncio

import pytest

from strongroom_core.base.errors import SiteError
from strongroom_core.verification.drafts.draft import pasted
from support.contracts import contracts, propose_table, read_contract
from support.flows import careful_reader, incident_flow, report, reports
from support.opensearch import Proxy, error_reply
from support.research import FIRMS, QUESTION, researcher


def test_research(cli, publisher, server):
    publisher(FIRMS)()
    server.context_tokens, server.respond = 8192, researcher()
    report = cli("research", QUESTION, "--json").json
    assert {claim["verdict"] for claim in report["claims"]} == {"supported"}
    assert report["coverage"]["searched"] == len(FIRMS)


def test_a_table_waits_out_an_outage_and_marks_no_cell(cli, runtime, publisher, server, cluster):
    publisher(contracts(3))()
    with Proxy(cluster) as proxy:
        runtime.config.set("site.url", proxy.url)
        works = proxy.meddle

        def then_fail(body):
            proxy.meddle = lambda *_: (502, b"Bad gateway")
            return read_contract(body)

        runtime.config.set("work.parallel_documents", 1)
        server.respond = then_fail
        stopped = cli("proposals", "approve", propose_table(runtime).id)
        assert "site library" in stopped.out + stopped.err
        proxy.meddle, server.respond = works, read_contract
        assert cli("tables", "resume", "Contracts").status == 0
        rows = runtime.workspace.checked_table("Contracts").rows
    cells = [cell for row in rows for cell in row.cells.values()]
    assert len(rows) == 3 and all(cell.value and not cell.caveat for cell in cells)


def test_a_flow_takes_what_is_newly_published(cli, runtime, publisher, server):
    home = publisher(reports(2), "docs")
    home()
    server.respond = careful_reader
    runtime.flows.save(incident_flow())
    assert cli("flows", "run", "incidents").status == 0
    home.write({"late.txt": report(7)})
    home()
    assert cli("flows", "run", "incidents").status == 0
    assert len(runtime.workspace.tables.get("register").rows) == 3


@pytest.mark.usefixtures("checker")
def test_a_draft_is_checked_or_else_refused(cli, runtime, publisher, cluster, tmp_path):
    publisher({"pump.txt": "The relief valve opens at 7 bar."})()
    draft = tmp_path / "draft.txt"
    draft.write_text("The relief valve opens at 7 bar. The relief valve opens at 9 bar.", "utf-8")
    claims = cli("check", draft, "--json").json["claims"]
    assert [claim["verdict"] for claim in claims] == ["supported", "contradicted"]
    with Proxy(cluster, readers={}) as proxy:
        runtime.config.set("site.url", proxy.url)
        assert "did not accept your login" in cli("check", draft).err


def test_a_check_does_not_say_that_it_searched_a_site_that_is_down(runtime, publisher, cluster):
    publisher({"pump.txt": "The relief valve opens at 7 bar."})()
    with Proxy(cluster) as proxy:
        runtime.config.set("site.url", proxy.url)
        assert runtime.library.sources()
        proxy.meddle = lambda *_: error_reply(503, "unavailable", "It is down.")
        assert runtime.search.find("valve").gaps
        draft, shown = pasted("The relief valve opens at 7 bar."), []
        with pytest.raises(SiteError):
            asyncio.run(runtime.drafts.check(draft, on_progress=shown.append))
    assert shown[-1].notes == []
