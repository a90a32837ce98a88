"""The real program, in a process of its own."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import psutil
import pytest

from strongroom_desktop.app import startup
from support.killing import kill_tree
from support.pictures import make_png

PROGRAM = [sys.executable, "-m", "strongroom_desktop"]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Qt brings its own libraries here")
needs_strace = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")


@contextmanager
def started(*under):
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    command = [*under, *PROGRAM]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as program:
        try:
            yield program
        finally:
            if program.poll() is None:
                kill_tree(program.pid)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_second_start_hands_over_to_the_first_which_listens_on_no_port(paths):
    with started() as first:
        wait_for(paths.app_db.exists)
        with started() as second:
            assert second.wait(60) == 0
        assert first.poll() is None
        sockets = psutil.Process(first.pid).net_connections("inet") if psutil.POSIX else []
        assert sockets == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signal that asks to quit")
def test_quitting_in_the_middle_of_reading_leaves_nothing_behind(runtime, paths, tmp_path):
    for number in range(1500):
        (tmp_path / "many" / str(number % 9)).mkdir(parents=True, exist_ok=True)
        (tmp_path / "many" / str(number % 9) / f"{number}.txt").write_text(
            f"Pump {number}", "utf-8"
        )
    runtime.library.add(tmp_path / "many")
    with started() as program:
        wait_for(lambda: runtime.library.coverage().documents)
        children = psutil.Process(program.pid).children(recursive=True)
        program.terminate()
        assert program.wait(30) == 0
        assert "Traceback" not in program.stderr.read()
    wait_for(
        lambda: not any(c.is_running() and c.status() != psutil.STATUS_ZOMBIE for c in children)
    )
    assert (paths.home / "window.json").exists()
    runtime.library.refresh()
    assert runtime.library.coverage().documents == 1500


@needs_strace
def test_starting_indexing_and_searching_attempt_no_internet_socket(
    runtime, embedder_folder, tmp_path
):
    (tmp_path / "valve.html").write_text("<p>The relief valve opens at 7.5 bar.", "utf-8")
    runtime.embedders.install(embedder_folder)
    runtime.library.add(tmp_path / "valve.html")
    calls = tmp_path / "calls.txt"
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=socket,execve", "-A", "-o", calls]
    with started(*strace):
        wait_for(lambda: runtime.library.status().embedded)
        found = subprocess.check_output([*strace, *PROGRAM, "search", "valve", "--json"], text=True)
    assert '"mode": "hybrid"' in found and "7.5 bar" in found
    traced = calls.read_text("utf-8")
    assert "execve(" in traced and "AF_INET" not in traced


@needs_strace
def test_the_site_library_is_all_that_its_publisher_and_desk_connect_to(
    runtime, cluster, embedder_folder, add_documents, tmp_path
):
    runtime.embedders.install(embedder_folder)
    add_documents({"valve.txt": "The relief valve opens at 7.5 bar."}, "manuals")
    calls = tmp_path / "calls.txt"
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=network", "-A", "-o", calls]
    for command in ("site publish manuals", "remove manuals", "search valve"):
        said = subprocess.check_output([*strace, *PROGRAM, *command.split()], text=True)
    assert "7.5 bar" in said

    def reached():
        return re.findall(r'port=htons\((\d+)\).*?"(.*?)"', calls.read_text("utf-8", "replace"))

    by_commands = len(reached())
    with started(*strace):
        wait_for(lambda: len(reached()) > by_commands)
    assert set(reached()) == {(str(cluster.port), "127.0.0.1")}


@needs_strace
def test_reading_a_page_full_of_references_opens_nothing_that_they_name(
    runtime, add_documents, tmp_path
):
    (secret := tmp_path / "outside.png").write_bytes(make_png())
    named = [secret.as_uri(), str(secret), "../outside.png", "http://127.0.0.1:9/outside.png"]
    named += ["//127.0.0.1/outside.png"]
    tags = '<img src="{0}"><link rel=stylesheet href="{0}"><iframe src="{0}"></iframe>'
    tags += '<a href="{0}">a</a>'
    tags += '<table background="{0}"><tr><td>a<td style="background:url({0})">b</table>'
    svg = '<?xml-stylesheet href="{0}"?><svg xmlns="http://www.w3.org/2000/svg" '
    svg += 'width="99" height="99"><image href="{0}" width="99" height="99"/></svg>'
    page = '<html><p>Valve <img src="own.svg"><img src="own.png">' + "".join(
        map(tags.format, named)
    )
    add_documents({"page.html": page, "own.svg": svg.format(secret), "own.png": make_png()})
    state = {"layout": {}, "drafts": {"search": "valve"}}
    (runtime.paths.home / "window.json").write_text(json.dumps(state), "utf-8")
    calls = tmp_path / "calls.txt"
    with started("strace", "-f", "--seccomp-bpf", "-e", "trace=socket,%file", "-o", calls):
        # Qt loads its plug-in for SVG when the window reads the page's pictures.
        shown = re.compile(r"own\.svg.*imageformats/libqsvg", re.DOTALL)
        wait_for(lambda: calls.exists() and shown.search(calls.read_text("utf-8", "replace")))
        time.sleep(1)
    traced = calls.read_text("utf-8", "replace")
    assert "own.png" in traced and "AF_INET" not in traced
    # A leading slash stands for the source's own folder.
    looked_for = re.findall(r'"([^"]*outside\.png)"', traced)
    assert all(path.startswith(str(tmp_path / "docs")) and ".." not in path for path in looked_for)


def test_a_home_from_a_newer_version_is_refused_unchanged(paths):
    paths.home.mkdir()
    with closing(sqlite3.connect(paths.app_db)) as database:
        database.execute("PRAGMA user_version = 999")
    before = paths.app_db.read_bytes()
    with started() as program:
        assert any("newer version of Strongroom" in line for line in program.stderr)
    assert paths.app_db.read_bytes() == before


def test_a_home_that_cannot_be_written_is_named(paths):
    paths.home.write_text("A file stands where the folder should be.", encoding="utf-8")
    with started() as program:
        said = next(line for line in program.stderr if f"Cannot write to {paths.home}" in line)
        assert "STRONGROOM_HOME" in said


@linux_only
def test_with_no_display_the_program_explains_and_does_not_abort(paths):
    environment = os.environ | {"QT_QPA_PLATFORM": "xcb", "DISPLAY": ""}
    ended = subprocess.run(PROGRAM, env=environment, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    assert "The commands work without a window" in ended.stderr


@linux_only
@pytest.mark.parametrize("library", ["libEGL.so.1", "libxcb-cursor.so.0"])
def test_a_missing_library_is_named_by_its_package(paths, tmp_path, library):
    # The loader takes this empty file for the library, and fails as it does without one.
    (tmp_path / library).touch()
    environment = os.environ | {
        "QT_QPA_PLATFORM": "xcb",
        "LD_LIBRARY_PATH": str(tmp_path),
        "DISPLAY": "",
    }
    ended = subprocess.run(PROGRAM, env=environment, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    [command] = [line for line in ended.stderr.splitlines() if "apt install" in line]
    assert startup.PACKAGES[library] in command.split()
