"""Logins, refusals and outages, and the work that rests on the site's documents."""

import json
import ssl
import threading

import pytest
import trustme

from strongroom_core.base.documents.scope import Scope
from strongroom_core.base.errors import SiteError
from strongroom_core.cluster import client
from strongroom_core.work.workspace.verdicts import CHANGED, OUT_OF_REACH
from support.opensearch import Proxy, error_reply

PLANT = {"pump.txt": "The relief valve opens at 7 bar."}
ANN, TOKEN = "ann:pä ss:word", "a-token-of-bobs"


@pytest.fixture
def plant(publisher, add_documents):
    add_documents({"own.txt": "My own valve."})
    home = publisher(PLANT, "plant")
    home()
    return home


@pytest.fixture
def proxy(runtime, plant, cluster):
    with Proxy(cluster) as proxy:
        runtime.config.set("site.url", proxy.url)
        yield proxy


def found(runtime, query="valve", **options):
    results = runtime.search.find(query, mode="keyword", **options)
    return sorted(hit.name for hit in results.hits), " ".join(results.gaps)


def test_each_user_sees_what_the_server_allows_over_verified_tls(
    runtime, plant, publisher, cluster, tmp_path
):
    secret = publisher({"plan.txt": "The secret valve."}, "plans")
    secret()
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    readers = {
        ANN: ["strongroom-plant"],
        TOKEN: ["strongroom-plant", "strongroom-plans"],
        "eve:x": [],
    }
    with Proxy(cluster, readers, tls) as proxy:
        runtime.config.set("site.url", proxy.url)
        names, gaps = found(runtime)
        assert names == ["own.txt"] and "not trusted" in gaps and "site.ca_file" in gaps
        runtime.config.set("site.ca_file", str(tmp_path / "ca.pem"))
        assert "did not accept your login" in found(runtime)[1]
        runtime.keys.set(proxy.url, "eve:x")
        assert "no permissions" in found(runtime)[1]
        runtime.keys.set(proxy.url, TOKEN)
        assert found(runtime) == (["own.txt", "plan.txt", "pump.txt"], "")
        path = runtime.library.document(str(secret.folder / "plan.txt")).path
        runtime.keys.set(proxy.url, ANN)
        assert found(runtime) == (["own.txt", "pump.txt"], "")
        assert [source.name for source in runtime.library.sources()] == ["docs", "plant"]
        assert runtime.library.digest(path) is None
        assert "pä ss:word" not in runtime.redactor.text("It is pä ss:word")


def test_nothing_crosses_a_network_unencrypted(runtime):
    runtime.config.set("site.url", "http://search.site.invalid:9200")
    assert "Nothing was sent" in runtime.search.find("valve").gaps[0]


def partial(change):
    def meddle(path, body, send):
        status, reply = send(body)
        for each in reply["responses"]:
            change(each)
        return status, reply

    return meddle


@pytest.mark.parametrize(
    ("meddle", "said"),
    [
        (lambda *_: error_reply(503, "cluster_block_exception", "no cluster-manager"), "(503)"),
        (lambda *_: (200, b"<html>Log in"), "not JSON"),
        (lambda *_: (200, {"responses": [{}]}), "not understood"),
        (partial(lambda reply: reply.update(timed_out=True)), "ran out of time"),
        (
            partial(lambda reply: reply["_shards"].update(total=3)),
            "2 of the site library's 3 shards",
        ),
        (partial(lambda reply: reply.update(error_reply(429, "rejected", "full")[1])), "too busy"),
    ],
)
def test_a_failure_is_stated_and_local_search_goes_on(runtime, proxy, meddle, said):
    proxy.meddle = meddle
    results = runtime.search.find("valve zebra", mode="keyword")
    assert "own.txt" in [hit.name for hit in results.hits]
    assert said in results.note and not results.missing
    assert not runtime.search.counts("valve").is_whole
    for job in (
        lambda: runtime.search.passages("valve", limit=5),
        lambda: runtime.search.documents(""),
    ):
        with pytest.raises(SiteError):
            job()


def test_a_search_of_the_users_own_documents_stays_here(runtime, proxy):
    [own] = runtime.search.documents("in:docs")
    assert found(runtime, scope=Scope(("docs",))) == found(runtime, scope=Scope(paths=(own.path,)))
    assert found(runtime, "valve in:help")[1] == "" and proxy.requests == []
    runtime.library.digest("/private/gone.txt")
    assert b"private" not in proxy.requests[0][1]


def test_a_silent_server_is_waited_for_once_and_found_again(runtime, proxy, monkeypatch):
    monkeypatch.setattr(client, "_SLOW_SECONDS", 0)
    runtime.config.set("site.timeout_seconds", 0.2)
    back = threading.Event()
    proxy.meddle = lambda path, body, send: back.wait() and send(body)
    assert "sent nothing" in found(runtime)[1] and "sent nothing" in found(runtime)[1]
    assert len(proxy.requests) == 1
    back.set()
    runtime.config.set("site.timeout_seconds", 30)
    monkeypatch.setattr(client, "_PROBE_SECONDS", -30)
    runtime.library.site_coverage()
    for thread in threading.enumerate():
        if thread.name == "site probe":
            thread.join()
    assert found(runtime) == (["own.txt", "pump.txt"], "")


def test_a_checked_answer_and_what_becomes_of_its_citation(
    cli, runtime, server, plant, proxy, checker
):
    server.respond = lambda request: "The relief valve opens at 7 bar [1]."
    answer = cli("ask", "When does the relief valve open?", "--source", "plant", "--json").json
    assert [claim["verdict"] for claim in answer["claims"]] == ["supported"]
    [passage] = runtime.search.passages("relief", limit=1)
    highlights = runtime.workspace.highlights
    highlights.add(runtime.library.document(passage.path), (4, 16))
    assert runtime.workspace.caveat(passage) == ""
    plant.write({"pump.txt": "New. The relief valve opens at 7 bar."})
    plant()
    assert runtime.workspace.caveat(passage) == CHANGED
    assert highlights.placed(highlights.all())[0].passage.start == 9
    proxy.meddle = lambda *_: (502, b"Bad gateway")
    assert runtime.workspace.caveat(passage) == OUT_OF_REACH
    assert highlights.placed(highlights.all())[0].caveat == OUT_OF_REACH


@pytest.mark.parametrize("tokens", [4096, 128_000])
@pytest.mark.parametrize("question", ["Whose valve is it?", "How many valves are there in total?"])
def test_an_outage_is_told_to_the_model_and_to_the_user(cli, server, proxy, tokens, question):
    server.context_tokens = tokens
    proxy.meddle = lambda *_: (502, b"Bad gateway")
    server.respond = lambda request: "It is my own valve [1]."
    asked = cli("ask", question)
    assert "Only the documents on this computer" in json.dumps(server.requests)
    assert asked.status == 0
    assert "Only the documents on this computer" in asked.out + asked.err
