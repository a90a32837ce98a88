"""The protocol's own client against the real command.

STRONGROOM_TEST_PROGRAM names a packaged program to test in place of the source.
"""

import asyncio
import http.client
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from strongroom_core.base.documents.claims import VERDICT_WORDS
from strongroom_core.base.errors import RefusedError
from strongroom_core.surfaces.mcp.server import LibraryServer, RateLimit
from support.killing import kill_tree
from support.model_server import call, stall
from support.real_keyring import real_keyring

PACKAGED = os.environ.get("STRONGROOM_TEST_PROGRAM")
PROGRAM = [PACKAGED] if PACKAGED else [sys.executable, "-m", "strongroom_desktop"]
READING = {
    "search_documents",
    "list_documents",
    "read_document",
    "compare_documents",
    "query_table",
}


@pytest.fixture
def library(runtime, server, add_documents):
    runtime.config.set("mcp.enabled", True)
    server.script(call("save_note", title="Valve", text="7.5"), "It opens at 7.5 bar [1].")
    return add_documents({"pump.md": "The relief valve opens at 7.5 bar."})


async def use_the_library(transport, library, mode="auto"):
    progress = []

    async def note(value, _total, message):
        progress.append((value, message))

    async with Client(transport, mode=mode) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == {*READING, "ask"}
        found = await client.call_tool("search_documents", {"query": "valve"})
        assert "7.5 bar" in found.content[0].text and "pump.md" in found.content[0].text
        with pytest.raises(MCPError):
            await client.call_tool("save_note", {"title": "a", "text": "b"})
        assert (await client.call_tool("ask", {"question": "Why?", "session": "abc"})).is_error
        question = {"question": "When does the valve open?"}
        asked = await client.call_tool("ask", question, progress_callback=note)
        assert asked.structured_content["citations"][0]["path"] == str(library / "pump.md")
        assert asked.structured_content["proposals"] == []
    values, messages = zip(*progress, strict=True)
    assert list(values) == sorted(set(values)) and "Searched the library" in messages


def connected(runtime, use, **options):
    """Runs `use` with a client of a server in this process."""

    async def run():
        parts = (runtime.config, runtime.audit, runtime.toolbox, runtime.agent)
        async with Client(LibraryServer(*parts, **options).protocol) as client:
            return await use(client)

    return asyncio.run(run())


@pytest.mark.parametrize("name", ["no_such_tool", "save_note", "ask", "query_table"])
def test_a_tool_that_is_not_listed_is_a_protocol_error(runtime, library, name):
    runtime.config.set("tools.disabled", ["ask", "query_table"])

    async def use(client):
        assert (await client.call_tool("read_document", {})).is_error
        with pytest.raises(MCPError, match=name) as refused:
            await client.call_tool(name, {})
        assert refused.value.code == types.INVALID_PARAMS

    connected(runtime, use)
    [row] = runtime.audit.latest(1, kind="tool")
    assert (row.name, row.surface, row.detail["outcome"]) == (name, "mcp", "failed")


def test_only_the_reading_tools_are_marked_read_only(runtime, library):
    tools = connected(runtime, lambda client: client.list_tools()).tools
    assert {tool.name for tool in tools if tool.annotations.read_only_hint} == READING
    assert tools[-1].annotations.destructive_hint is False


def test_an_answer_is_also_given_as_json_text(runtime, library):
    asked = connected(runtime, lambda client: client.call_tool("ask", {"question": "Valve?"}))
    prose, serialised = asked.content
    assert prose.text.startswith("It opens at 7.5 bar [1] (not checked).")
    assert json.loads(serialised.text) == asked.structured_content
    (claim,) = asked.structured_content["claims"]
    assert f"[1] ({VERDICT_WORDS[claim['verdict']]})." in prose.text and "Claims: 1" in prose.text


def test_a_silent_model_still_gives_progress_and_a_cancelled_question_is_stopped(
    runtime, server, add_documents, monkeypatch
):
    monkeypatch.setattr("strongroom_core.surfaces.mcp.server.HEARTBEAT_SECONDS", 0.01)
    runtime.config.set("mcp.enabled", True)
    add_documents({"pump.md": "The relief valve opens at 7.5 bar."})
    server.script(silent := stall())

    async def use(client):
        waiting = asyncio.Event()

        async def note(value, _total, _message):
            if value > 20 and server.requests:
                waiting.set()

        asked = client.call_tool("ask", {"question": "Valve?"}, progress_callback=note)
        asking = asyncio.ensure_future(asked)
        async with asyncio.timeout(30):
            await waiting.wait()
            asking.cancel()
            while not (rows := [row for row in runtime.audit.rows() if row.name == "ask"]):
                await asyncio.sleep(0.01)
        return rows[0]

    row = connected(runtime, use)
    silent.release()
    [turn] = runtime.sessions.turns(row.session)
    assert (turn.ending.stop, turn.ending.error) == ("cancelled", "")


def test_calls_past_the_rate_limit_wait_and_then_are_refused():

    limit = RateLimit(per_second=1, burst=3, max_wait=2)
    for now in (50, 5000):
        assert [limit.reserve(now) for _ in range(5)] == [0, 0, 0, 1, 2]
        with pytest.raises(RefusedError, match="Too many calls"):
            limit.reserve(now)
        assert limit.reserve(now + 1) == 2


def test_a_call_that_the_rate_limit_refuses_is_not_run(runtime, library):

    async def use(client):
        return [await client.call_tool("list_documents", {}) for _ in range(3)]

    results = connected(runtime, use, rate_limit=RateLimit(per_second=0.001, burst=2))
    assert [result.is_error for result in results] == [False, False, True]
    assert len(runtime.audit.latest(9, kind="tool")) == 2


def test_it_is_off_until_enabled(cli):
    refused = cli("mcp")
    assert refused.status == 1 and "mcp.enabled" in refused.err


def test_standard_input_and_output(library, cli):
    arguments = [*PROGRAM[1:], "mcp"]
    transport = StdioServerParameters(command=PROGRAM[0], args=arguments, env=dict(os.environ))
    asyncio.run(use_the_library(transport, library))
    assert {row["surface"] for row in cli("usage", "--json").json["calls"]} == {"mcp"}
    assert "search_documents" in cli("audit").out


@pytest.fixture
def with_keyring(paths):
    with real_keyring() as environment:
        yield environment


@contextmanager
def listening(environment):
    command = [*PROGRAM, "mcp", "--http", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield next(line for line in process.stderr if "Listening" in line).split()[-1]
        finally:
            kill_tree(process.pid)


def response(url, method, headers, body=""):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request(method, "/mcp", body, {"Content-Type": "application/json", **headers})
    return connection.getresponse()


def status(url, **headers):
    return response(url, "POST", headers).status


def test_a_web_page_at_an_allowed_origin_can_call(runtime, library, with_keyring):
    token = subprocess.check_output([*PROGRAM, "mcp", "--token"], env=with_keyring, text=True)
    bearer = {"Authorization": f"Bearer {token.strip()}", "Accept": "application/json"}
    page = {"Origin": "https://tools.site.example"}
    wanted = "authorization,content-type,mcp-method,mcp-name,mcp-protocol-version"
    preflight = page | {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": wanted,
        "Access-Control-Request-Private-Network": "true",
    }
    listing = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})

    def seen(reply):
        return reply.status, reply.getheader("Access-Control-Allow-Origin")

    runtime.config.set("mcp.allowed_origins", ["https://Tools.site.example/"])
    with listening(with_keyring) as url:
        allowed = response(url, "OPTIONS", preflight)
        assert seen(allowed) == (200, page["Origin"])
        assert allowed.getheader("Access-Control-Allow-Headers") == wanted
        assert allowed.getheader("Access-Control-Allow-Private-Network") == "true"
        listed = response(url, "POST", page | bearer, listing)
        assert seen(listed) == (200, page["Origin"]) and json.load(listed)["result"]["tools"]
        assert seen(response(url, "POST", preflight, listing)) == (401, page["Origin"])
        assert seen(response(url, "OPTIONS", page)) == (401, page["Origin"])
        other = preflight | {"Origin": "https://other.example"}
        assert seen(response(url, "OPTIONS", other)) == (403, None)
        assert response(url, "POST", bearer, " " * (4 * 1024 * 1024 + 1)).status == 413


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_http_needs_the_token_its_own_host_and_an_allowed_origin(
    runtime, library, with_keyring, mode
):
    runtime.config.set("mcp.allowed_origins", ["https://tools.site.example"])
    token = subprocess.check_output([*PROGRAM, "mcp", "--token"], env=with_keyring, text=True)
    bearer = {"Authorization": f"Bearer {token.strip()}"}

    async def connect(url):
        headers = bearer | {"Origin": "https://tools.site.example"}
        async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as web:
            await use_the_library(streamable_http_client(url, http_client=web), library, mode)

    with listening(with_keyring) as url:
        assert urlsplit(url).hostname == "127.0.0.1"
        asyncio.run(connect(url))
        assert status(url) == status(url, Authorization="Bearer wrong") == 401
        assert status(url, Origin="https://other.example", **bearer) == 403
        assert status(url, Host="other.example", **bearer) == 421


def test_http_refuses_to_start_with_no_keyring(library):
    refused = subprocess.run(
        [*PROGRAM, "mcp", "--http"], capture_output=True, text=True, timeout=60
    )
    assert refused.returncode == 1 and "keyring" in refused.stderr
