"""The window is used at random, and nothing may go wrong.

For other runs, set STRONGROOM_TEST_SEEDS to such as "7 8 9", and STRONGROOM_TEST_ROUNDS for longer
ones. A seed fixes the choices, but what is on the screen to choose from also depends on timing.
"""

import asyncio
import logging
import os
import re
import shutil
import time
from itertools import count
from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication

from strongroom_core.base.errors import StorageError, StrongroomError
from strongroom_core.records.logs import error_log
from strongroom_desktop.app.background import run_background_work
from strongroom_desktop.shared.navigation import PAGES, AskTarget, SearchTarget, WorkTarget
from strongroom_desktop.widgets import theme
from support.confinement import confined, pin_settings
from support.contracts import contracts, is_extraction, read_contract
from support.files import make_docx, make_eml, make_pdf, make_xlsx
from support.flows import incident_flow, is_gate
from support.model_server import answer, call, error
from support.monkey import Monkey

SEEDS = os.environ.get("STRONGROOM_TEST_SEEDS", "1").split()
ROUNDS = int(os.environ.get("STRONGROOM_TEST_ROUNDS", "1"))
ACTIONS_AT_A_TIME = 35
KINDS = ("note", "table", "tag", "flow")
WORDS = [
    *("valve", "contract", "notice", "Supplier", "e", "2", "0", "type:pdf", '"relief valve"'),
    *("in:help", "-", "(", " ", "a/b: c", "<b>&amp;", "水 😀", "=1+1", "party (date)"),
    *("When does the valve open?", "Fail", *(f"Propose a {kind}" for kind in KINDS)),
]
PUBLIC_DOCUMENTS = ("docling-multi_page.pdf", "uns-docx-tables.docx", "mid-test_blog.html")


def documents():
    made = {
        "manual.pdf": make_pdf("Contents", "The relief valve opens at seven bar", "A spare valve"),
        "memo.docx": make_docx("The valve contract is under review."),
        "parts.xlsx": make_xlsx({"Parts": [["part", "count"], ["valve", 2], ["seal", 9]]}),
        "order.eml": make_eml("Order", "One valve.", [("list.txt", b"Two seals, one valve")]),
        "cut.docx": make_docx("Half of this")[:300],
    }
    if data := os.environ.get("STRONGROOM_TEST_DATA"):
        made |= {n: Path(data, "documents", "files", n).read_bytes() for n in PUBLIC_DOCUMENTS}
    return made | contracts(3)


def scripted_model():
    """Proposes what it is asked to, fills tables, and otherwise answers with citations."""
    numbers = count(1)

    def respond(body):
        last = body["messages"][-1]
        if is_gate(body):
            return "Yes"
        if is_extraction(body):
            time.sleep(0.1)  # A real model leaves the window time to show each state of a job.
            return read_contract(body) if "Fields:" in body["messages"][0]["content"] else "None."
        tools = {each["function"]["name"] for each in body.get("tools", [])}
        asked = [m["content"] for m in body["messages"] if m["role"] == "user"][-1]
        if last["role"] == "user" and asked.endswith("Fail"):
            return error(400)
        wish = re.findall(r"Propose a (note|table|tag|flow)", asked)
        is_first = last["role"] == "user" or "You now have the tools" in last["content"]
        if wish and is_first:
            tool, arguments = proposal(wish[-1], f"{wish[-1]} {next(numbers)}")
            if tool in tools or "operate" in tools:
                return call(tool, **arguments) if tool in tools else call("operate")
        text = "The relief valve opens at seven bar [1]. See [2] and [99].\n\nPenguins agree."
        return answer(text, reasoning="Let me see.")

    return respond


def proposal(kind, name):
    columns = {"fields": ["party", "end date (date)"], "query": "Supplier"}
    return {
        "note": ("save_note", {"title": name, "text": "# Valve\n\nIt opens at seven bar [1]."}),
        "table": ("extract_table", {"table": name, **columns}),
        "tag": ("tag_documents", {"tag": name, "query": "valve"}),
        "flow": ("save_flow", {"name": name, **columns}),
    }[kind]


@pytest.fixture
def refused(runtime, server, add_documents, tmp_path):
    """Sets the scene, and gives what the window tried to do outside it."""
    numbers = count(1)

    def new_file(suffix, text):
        folder = tmp_path / f"more {next(numbers)}"
        folder.mkdir()
        file = folder / f"{folder.name}{suffix}"
        file.write_text(text, encoding="utf-8")
        return file

    def new_pack():
        name = new_file(".txt", "A packed valve").parent
        runtime.library.add(name)
        runtime.library.refresh(name.name)
        runtime.library.packs.build(name.name, name.with_suffix(".pack"))
        runtime.library.remove(name.name)
        return name.with_suffix(".pack")

    nowhere = str(tmp_path / "no-ocr")
    pin_settings(runtime, {"embedding.provider": "none", "ocr.program": nowhere})
    add_documents(documents())
    assert runtime.config.get("model.endpoint").locked
    assert not runtime.config.problem
    server.respond = scripted_model()
    pack = new_pack()
    files = {
        "Add a folder": lambda: new_file(".txt", "Another valve").parent,
        "Add a file": lambda: new_file(".md", "# One more valve"),
        "Choose its new place": lambda: tmp_path / "docs",
        "Check a draft": lambda: new_file(
            ".md", "The relief valve opens at 9 bar [2]. Yaks agree."
        ),
        "Import a pack": lambda: pack,
        "Import a flow": lambda: new_file(".json", incident_flow(select={}).as_json()),
    }
    with confined(tmp_path, files) as refused:
        yield refused
    theme.use(QApplication.instance(), theme.LIGHT)


class Run:
    def __init__(self, gui, seed, server, folder, problems):
        self.gui, self.server, self.folder, self.problems = gui, server, folder, problems
        self.monkey = Monkey(gui, seed, WORDS)
        self.pages = set()

    async def wander(self):
        for _ in range(ACTIONS_AT_A_TIME):
            self.pages.add(self.gui.shell.window_state.get("page"))
            self.monkey.act()
            # A quick user does not always wait for the window.
            is_hasty = self.monkey.random.random() < 0.25
            await (asyncio.sleep(0.001) if is_hasty else self.gui.quiet())
            assert not self.problems()
        await self.gui.quiet()
        while self.monkey.dismiss():
            await self.gui.quiet()

    async def visit(self, destination):
        self.monkey.note(f"go to {destination}")
        await self.gui.go(destination)
        await self.gui.quiet()

    async def approve(self, kind):
        """Asks for a proposal and approves it by its button, whatever was done before."""
        gui, runtime = self.gui, self.gui.runtime
        await gui.shell.call(self._put_back)
        before = {each.id for each in runtime.proposals.list()}
        await self.visit(AskTarget(question=f"Propose a {kind}"))
        await gui.find("Retry", gui.window)
        self.monkey.note("click 'Approve'")
        await gui.click("Approve", gui.window)
        await gui.until(
            lambda: any(
                runtime.proposals.action(each.id).tool == proposal(kind, "")[0]
                for each in runtime.proposals.list("applied")
                if each.id not in before
            )
        )
        if kind == "table":
            await gui.see("values with evidence")

    async def change_a_document(self):
        file = self.monkey.random.choice(sorted(self.folder.glob("[mpo]*")))
        self.monkey.note(f"overwrite {file.name}")
        await self.gui.shell.call(shutil.copyfile, self.folder / "cut.docx", file)
        await self.gui.shell.call(self.gui.runtime.library.refresh)

    def _put_back(self):
        """What a proposal needs, and a random user may have taken away."""
        runtime = self.gui.runtime
        runtime.keys.clear(self.server.url)
        runtime.library.indexer.pause(False)
        if "docs" not in [source.name for source in runtime.library.sources()]:
            runtime.library.add(self.folder, "docs")
        runtime.library.set_excludes("docs", [])
        runtime.library.refresh()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.spawned
async def test_random_use_breaks_nothing(gui, server, refused, seed, tmp_path, qtlog, caplog):
    def problems():
        warnings = [r.message for r in qtlog.records if r.type_name != "QtDebugMsg"]
        log = error_log(gui.runtime.paths)
        return [
            *map(repr, failures + gui.bugs),
            *refused,
            *gui.dangling(),
            *(text for text in warnings if not text.startswith("This plugin does not support")),
            *(r.getMessage() for r in caplog.records if r.levelno >= logging.ERROR),
            *([log.read_text(encoding="utf-8")] if log.exists() else []),
        ]

    def note_failure(error):
        """A random user earns refusals, and asks for what is gone. Any other dialog is a fault."""
        if not isinstance(error, StrongroomError) or isinstance(error, StorageError):
            failures.append(error)

    failures = []
    gui.shell.failed.connect(note_failure)
    gui.shell.run(run_background_work(gui.shell))
    run = Run(gui, seed, server, tmp_path / "docs", problems)
    try:
        for _ in range(ROUNDS):
            for kind in KINDS:
                await run.approve(kind)
                await run.wander()
                await run.visit("flows" if kind == "flow" else WorkTarget(kind))
                await run.wander()
            for page in PAGES:
                await run.visit(SearchTarget("valve") if page == "search" else page)
                await run.wander()
                if page == "search" and run.monkey.random.random() < 0.5:
                    await run.change_a_document()
        assert not problems()
    except BaseException:
        print(f"Seed {seed}. The last actions:", *run.monkey.log, sep="\n")
        if first := gui.bugs or failures:
            raise first[0] from None
        raise
    assert run.pages == set(PAGES)
