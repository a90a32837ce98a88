"""The protocol's own client against the real command.

STRONGROOM_TEST_PROGRAM names a packaged program to test in place of the source.
"""

import asyncio
import http.client
import os
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from support.killing import kill_tree
from support.model_server import call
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


async def use_the_library(transport, library):
    async with Client(transport) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == {*READING, "ask"}
        found = await client.call_tool("search_documents", {"query": "valve"})
        assert "7.5 bar" in found.content[0].text and "pump.md" in found.content[0].text
        assert (await client.call_tool("save_note", {"title": "a", "text": "b"})).is_error
        assert (await client.call_tool("ask", {"question": "Why?", "session": "abc"})).is_error
        asked = await client.call_tool("ask", {"question": "When does the valve open?"})
        assert asked.structured_content["citations"][0]["path"] == str(library / "pump.md")
        assert asked.structured_content["proposals"] == []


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


def status(url, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("POST", "/mcp", "", {"Content-Type": "application/json", **headers})
    return connection.getresponse().status


def test_http_needs_the_token_its_own_host_and_an_allowed_origin(runtime, library, with_keyring):
    runtime.config.set("mcp.allowed_origins", ["https://tools.site.example"])
    token = subprocess.check_output([*PROGRAM, "mcp", "--token"], env=with_keyring, text=True)
    bearer = {"Authorization": f"Bearer {token.strip()}"}

    async def connect(url):
        headers = bearer | {"Origin": "https://tools.site.example"}
        async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as web:
            await use_the_library(streamable_http_client(url, http_client=web), library)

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
