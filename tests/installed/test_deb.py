"""The installed .deb, as an ordinary user with no network but loopback: see deb.sh."""

import os
import re
import shutil
import socket
import statistics
import time
from pathlib import Path

import pytest
from packing.wine import display

from support.model_server import ModelServer
from support.packaged import (
    KEY,
    Program,
    checks_of,
    index_and_search,
    read_documentation_sets,
    store_a_key_and_ask,
)
from support.real_keyring import real_keyring
from support.site_server import SiteServer, page

HOME = Path.home() / ".local/share/strongroom"
# The policy in deb.sh allows it.
SITE_PORT = 8080


@pytest.fixture(scope="module")
def desktop():
    assert os.getuid() != 0 and [name for _, name in socket.if_nameindex()] == ["lo"]
    with real_keyring() as environment, display() as screen:
        yield environment | {"DISPLAY": screen, "QT_QPA_PLATFORM": "xcb"}


def test_a_days_job_opens_no_socket_but_to_the_endpoint(desktop, tmp_path):
    calls = tmp_path / "calls"
    tracing = ["-f", "--seccomp-bpf", "-A", "-o", calls, "-e", "trace=network"]
    program = Program([shutil.which("strace"), *tracing, "strongroom"], desktop)
    index_and_search(program, tmp_path / "documents")
    with ModelServer() as server:
        program("config", "set", "model.endpoint", server.url)
        store_a_key_and_ask(program, server)
        read_documentation_sets(program, tmp_path / "sets")
        assert checks_of(program)["Readers"] is True
        with program.started() as process:
            program.wait_for_window(process)
            time.sleep(15)  # What it does in the background begins after the first paint.
            assert process.poll() is None

    traced = calls.read_text(encoding="utf-8", errors="replace")
    addresses = re.findall(
        r"(?:connect|bind|sendto|sendm?msg)\(.*?\{sa_family=AF_INET(.*?)\}", traced
    )
    assert set(addresses) == {f', sin_port=htons({server.port}), sin_addr=inet_addr("127.0.0.1")'}
    assert traced.count("socket(AF_INET") == len(addresses) and "listen(" not in traced
    assert HOME.stat().st_mode & 0o077 == 0 and not (HOME / "logs/errors.log").exists()
    assert not [file for file in HOME.rglob("*.*") if KEY.encode() in file.read_bytes()]


def test_a_crawl_connects_only_to_its_site(desktop, tmp_path):
    calls = tmp_path / "calls"
    tracing = ["-f", "--seccomp-bpf", "-o", calls, "-e", "trace=network"]
    environment = desktop | {"STRONGROOM_HOME": str(tmp_path / "home")}
    program = Program([shutil.which("strace"), *tracing, "strongroom"], environment)
    with SiteServer({}) as other:
        front = page("Weir", f'The weir is shut. <img src="{other.url}/a.png">', other.url, "/old")
        pages = {"/": front, "/old": (302, {"Location": other.url})}
        with SiteServer(pages, SITE_PORT) as site:
            program("add", f"{site.url}/")
    assert "/old" in site.requests()
    ports = re.findall(r"port=htons\((\d+)\)", calls.read_text("utf-8", "replace"))
    assert set(ports) == {str(SITE_PORT)}
    assert program("search", "weir")["hits"][0]["title"] == "Weir"


def test_it_obeys_the_policy_in_etc(desktop):
    program = Program(["strongroom"], desktop)
    assert program("config", "get", "banner.text")["value"] == "RESTRICTED"
    assert program.run("config", "set", "banner.text", "OPEN").returncode == 1


def test_the_desktop_entry_opens_the_window(desktop, capsys):
    entry = Path("/usr/share/applications/strongroom.desktop").read_text(encoding="utf-8")
    program, seconds = Program(re.findall("Exec=(.*)", entry), desktop), []
    for _ in range(7):
        began = time.monotonic()
        with program.started() as process:
            program.wait_for_window(process)
            seconds.append(time.monotonic() - began)
        time.sleep(0.5)  # Until the display has dropped that window.
    median = statistics.median(seconds)
    with capsys.disabled():
        print(f"\nStart to window: median {median:.2f} s, longest {max(seconds):.2f} s")
