"""The jobs that `kills` interrupts: how each is prepared, what it runs, and what it leaves."""

import io
import json
import random
import shutil
import string
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from benchmarks.cache import folder_in, open_home
from strongroom_core.base.paths import Paths
from strongroom_core.surfaces.cli.main import run
from support import contracts, files, research
from support.opensearch import Node

RELEASED = Path(__file__).parents[1] / "upgrade" / "0.1.0"
# These differ between two clean runs. A document's id is random, and a score depends on the order
# in which files were read.
UNSTEADY = {"took_ms", "time", "created", "updated", "started", "next", "document", "score"}


class Desk:
    """A home, a folder of documents and a scripted model."""

    def __init__(self, folder, server, stack):
        self.folder, self.server, self.stack = folder, server, stack
        self.home, self.documents = folder / "home", folder / "documents"

    def run(self, *command):
        paths = Paths(self.home, self.home / "no-policy.toml")
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as messages:
            status = run([*map(str, command), "--json"], paths)
        assert status == 0, f"{command} failed: {messages.getvalue()}"
        return json.loads(out.getvalue(), object_hook=without_unsteady)

    def write(self, documents):
        """Leaves the folder with just these, and does not touch one that is the same."""
        self.documents.mkdir(exist_ok=True)
        for file in self.documents.iterdir():
            if file.name not in documents:
                file.unlink()
        for name, content in documents.items():
            file = self.documents / name
            data = content.encode() if isinstance(content, str) else content
            if not file.exists() or file.read_bytes() != data:
                file.write_bytes(data)

    def connect(self):
        for name, value in {
            "model.endpoint": self.server.url,
            "model.name": "main",
            "verification.second_opinion": "false",
        }.items():
            self.run("config", "set", name, value)

    def add(self, documents):
        self.write(documents)
        self.run("add", self.documents, "--name", "docs")


def without_unsteady(value):
    return {name: each for name, each in value.items() if name not in UNSTEADY}


def share(day):
    """A folder on its first or second day, by which files have come, gone, changed and moved."""

    def text(seed):
        chance = random.Random(seed)
        words = ("".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(400))
        return f"Pump record{seed}. " + " ".join(words)

    def mail(number):
        message = files.make_eml(f"Order {number}", text(5000 + number))
        return b"From stores Mon Jan  1 00:00:00 2024\n" + message + b"\n\n"

    return {
        **{f"{n}.txt": text(n + 1000 * day * (n % 3 == 0)) for n in range(40 * day, 80 + 80 * day)},
        **{f"{n}.pdf": files.make_pdf(text(2000 + n)[:80]) for n in range(4 * day, 8 + 8 * day)},
        f"moved-{day}.txt": text(3000),
        "archive.zip": files.make_zip({f"{n}.txt": text(4000 + n + day) for n in range(10)}),
        "orders.mbox": b"".join(map(mail, range(5 * day, 20 + 30 * day))),
        "broken.docx": b"PK\x03\x04 and no more",
    }


def library_of(home):
    """Each document's text, and what each word that is its own finds."""
    with open_home(home) as runtime:
        listed = runtime.search.documents("")
        return {hit.path: runtime.library.document(hit.path).text for hit in listed}


class Job:
    word = "pump"

    def __init__(self, desk):
        self.desk = desk
        self.commands = self.prepare()

    def reset(self):
        """Puts back what lies outside the home."""

    def recover(self):
        for command in self.commands:
            self.desk.run(*command)


class Indexing(Job):
    name = "Indexing"

    def prepare(self):
        desk = self.desk
        desk.run("config", "set", "embedding.endpoint", desk.server.url)
        desk.run("config", "set", "embedding.name", "words")
        desk.run("config", "set", "embedding.provider", "endpoint")
        desk.add(share(0))
        desk.run("tags", "add", "kept", "record3000")
        desk.write(share(1))
        return [["refresh"]]

    def outcome(self):
        searches = ("record0", "record42", "record1042", "record150", "record5040", "tag:kept")
        found = {each: self.desk.run("search", each, "--mode", "keyword") for each in searches}
        return found | {"status": self.desk.run("status"), "texts": library_of(self.desk.home)}


class Migration(Job):
    name, word = "Upgrade from 0.1.0", "relief"

    def prepare(self):
        shutil.unpack_archive(RELEASED / "home.zip", self.desk.home)
        shutil.unpack_archive(RELEASED / "documents.zip", self.desk.documents)
        return [["move", "docs", self.desk.documents / "docs"], ["refresh"]]

    def outcome(self):
        recorded = json.loads((RELEASED / "shown.json").read_text("utf-8"))
        commands = [each["command"] for each in recorded if each["command"][0] != "audit"]
        shown = {" ".join(command): self.desk.run(*command) for command in commands}
        copies = len(list(self.desk.home.glob("before-upgrade-*")))
        return shown | {"texts": library_of(self.desk.home), "copies": copies}


class Research(Job):
    name, word = "Research", "Norvik"

    def prepare(self):
        years = range(2010, 2023)
        text = "Norvik employed {} people in {}.\n\nNorvik had sales of ${} million."
        self.desk.add({f"NORVIK_{y}.txt": text.format(y - 1100, y, y - 1990) for y in years})
        self.desk.connect()
        self.desk.server.respond = research.researcher()
        plan = self.desk.run("research", "How did Norvik grow?", "--plan-only")
        return [["research", "--resume", plan["research"]]]

    def outcome(self):
        report = self.desk.run(*self.commands[0])
        proposals = [(p["summary"], p["state"]) for p in self.desk.run("proposals", "list")]
        kept = ("answer", "claims", "citations", "coverage")
        return {name: report[name] for name in kept} | {"proposals": proposals}


class Approval(Job):
    name, word = "Approving a table", "contract"

    def prepare(self):
        self.desk.add(contracts.contracts(40))
        self.desk.connect()
        self.desk.server.respond = contracts.read_contract
        with open_home(self.desk.home) as runtime:
            return [["proposals", "approve", contracts.propose_table(runtime).id]]

    def outcome(self):
        run = self.desk.run
        decisions = [each for each in run("audit") if each["name"].startswith("proposal")]
        table = run("tables", "show", "Contracts")
        return {
            # Rows are numbered as their calls end.
            "table": table | {"rows": [row | {"id": 0} for row in table["rows"]]},
            "proposals": run("proposals", "list"),
            "decisions": decisions,
        }


class Backup(Approval):
    """Backs up over an older backup, and then restores that older one from a copy."""

    name = "Backup and restore"

    def prepare(self):
        [approve] = super().prepare()
        self.older, self.file = (self.desk.folder / f"{name}.backup" for name in ("older", "mine"))
        self.desk.run(*approve)
        self.desk.run("backup", self.older)
        self.desk.run("tables", "delete", "Contracts")
        return [["backup", self.file], ["restore", self.older]]

    def reset(self):
        shutil.copy(self.older, self.file)

    def recover(self):
        # Whichever backup the kill left under that name must be whole.
        self.desk.run("restore", self.file)
        super().recover()


class Publishing(Job):
    name = "Publishing"

    def prepare(self):
        desk = self.desk
        self.node = desk.stack.enter_context(Node(folder_in("STRONGROOM_TEST_OPENSEARCH")))
        desk.add(share(0))
        desk.run("config", "set", "site.url", self.node.url)
        self.first_day = shutil.copytree(desk.home, desk.folder / "first day")
        desk.write(share(1))
        desk.run("refresh")
        return [["site", "publish", "docs"]]

    def reset(self):
        with open_home(self.first_day) as runtime:
            runtime.publisher.publish(runtime.library.outgoing("docs"))

    def outcome(self):
        reader = self.desk.folder / "reader"
        with open_home(reader) as runtime:
            runtime.config.set("site.url", self.node.url)
        texts = library_of(reader)
        return {"list": self.desk.run("site", "list"), "records": self.node.count(), "texts": texts}


JOBS = (Indexing, Migration, Research, Approval, Backup, Publishing)
