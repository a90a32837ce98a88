"""Uses a packaged program from outside, as its user would."""

import csv
import json
import os
import subprocess
import time
import zipfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import psutil

from support.documentation import docset_files, make_zim
from support.files import make_docx, make_eml, make_pdf, make_pptx, make_xlsx
from support.killing import kill_tree

KEY = "sk-site-0123456789abcdef"
DOCUMENTS = {
    "pump.pdf": make_pdf("Contents", "The relief valve opens at 7.5 bar."),
    "fleet.docx": make_docx("The automobile would not start because its battery was flat."),
    "stores.xlsx": make_xlsx({"Stock": [["Part", "Count"], ["Gasket QX-204", 12]]}),
    "briefing.pptx": make_pptx(("Canteen", "Lunch is served at noon.")),
    "Prüfung.eml": make_eml("Inspection", "The crane is inspected on Friday."),
}


@dataclass
class Program:
    """`spell` gives a path as the program's own system writes it."""

    command: list
    env: dict = field(default_factory=lambda: dict(os.environ))
    spell: Any = str

    def run(self, *arguments, typed=""):
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(
            command, input=typed, env=self.env, capture_output=True, encoding="utf-8", timeout=600
        )

    def __call__(self, *arguments, typed=""):
        done = self.run(*arguments, "--json", typed=typed)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    @contextmanager
    def started(self):
        # Not pytest's own files, to which a program under Wine cannot write.
        nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        process = subprocess.Popen(self.command, env=self.env, **nowhere)
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                kill_tree(process.pid)

    def wait_for_window(self, process):
        """Returns its X11 identity."""
        search = ["xdotool", "search", "--onlyvisible", "--name", "Strongroom$"]
        deadline = time.monotonic() + 180
        while not (found := subprocess.run(search, env=self.env, capture_output=True).stdout):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        return found.split()[-1].decode()


def checks_of(program):
    return {check["name"]: check["ok"] for check in program("doctor")["checks"]}


def index_and_search(program, folder):
    folder.mkdir()
    for name, content in DOCUMENTS.items():
        (folder / name).write_bytes(content)
    status = program("add", program.spell(folder))
    assert (status["documents"], status["semantic"], status["problems"]) == (5, True, [])
    for query, mode, name in [
        ("QX-204", "keyword", "stores.xlsx"),
        ("crane", "keyword", "Prüfung.eml"),
        ("my car does not run", "semantic", "fleet.docx"),
        ("what time is the midday meal", "semantic", "briefing.pptx"),
    ]:
        found = program("search", query, "--mode", mode)
        assert (found["mode"], found["hits"][0]["path"]) == (mode, program.spell(folder / name))
    check_a_draft(program, folder.with_name("checked.docx"))


def misses_of(program, test_data):
    """The kinds of the cases in `misses` that a search by keyword does not find."""
    folder = test_data / "misses"
    program("add", program.spell(folder / "files"), "--name", "misses")
    with (folder / "cases.tsv").open(encoding="utf-8") as lines:
        cases = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    queries = "".join(f"{case['query']}\n" for case in cases)
    done = program.run("search", "--mode", "keyword", "--limit", "50", "-", typed=queries)
    return [
        case["kind"]
        for case, line in zip(cases, done.stdout.splitlines(), strict=True)
        if not any(
            case["file"] in hit["path"].replace("\\", "/") for hit in json.loads(line)["hits"]
        )
    ]


def read_documentation_sets(program, folder):
    page = "<html><title>Pump</title><p id='prime'>Fills the casing.</p></html>"
    files = docset_files({"pump.html": page}, [("Pump.prime", "pump.html#prime")])
    files["wiki.zim"] = make_zim({"Gland": ("text/html", b"<html><p>Pack the gland.</p></html>")})
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    program("add", program.spell(folder))
    for query, name in (("Pump.prime", "pump.html"), ("gland", "Gland.html")):
        assert program("search", query, "--mode", "keyword")["hits"][0]["name"] == name


def check_a_draft(program, export):
    """A paraphrase needs the entailment model, and Word's comments need their template."""
    draft = "The automobile had a flat battery."
    checked = program("check", "-", "--export", program.spell(export), typed=draft)
    assert [claim["verdict"] for claim in checked["claims"]] == ["supported"]
    assert "word/comments.xml" in zipfile.ZipFile(export).namelist()


def store_a_key_and_ask(program, server):
    program("key", "set", typed=KEY)
    server.script("It opens at 7.5 bar [1].")
    turn = program("ask", "When does the relief valve open?")
    [citation] = turn["citations"]
    assert (turn["stop"], citation["page"], citation["valid"]) == ("answered", 2, True)
    assert server.received[-1].headers["Authorization"] == f"Bearer {KEY}"
    assert checks_of(program)["Keyring"] is True
