"""How often the local checks are right about labelled sentences, and what they cost."""

import csv
import json
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.cache import folder_in, open_home
from benchmarks.table import print_table
from strongroom_core.base.documents.claims import WORST_FIRST
from strongroom_core.base.documents.passage import Passage

PUBLIC = ("pairs", "replies", "tables")
REPORT_CLAIMS = Path(__file__).with_name("report_claims.csv")


def main():
    data = folder_in("STRONGROOM_TEST_DATA")
    with tempfile.TemporaryDirectory() as home, open_home(Path(home, "home")) as runtime:
        runtime.entailment.install(folder_in("STRONGROOM_TEST_CHECKER"))
        sets = {name: halves(labelled(data, name)) for name in (*PUBLIC, "filings")}
        sets["reports"] = report_halves(runtime, data, Path(home, "reports"))
        for index, half in enumerate(("Tuning half", "Held-out half")):
            results = {name: judge(runtime, rows[index]) for name, rows in sets.items()}
            shares = [[wins / of for wins, of in results[name]] for name in PUBLIC]
            mean = [f"{statistics.mean(column):.1%}" for column in zip(*shares, strict=True)]
            print_table(
                [
                    half,
                    "False, not supported",
                    "True, supported",
                    "False, contradicted",
                    "True, contradicted",
                ],
                [
                    *(
                        [name, *(f"{a} of {b}" for a, b in counts)]
                        for name, counts in results.items()
                    ),
                    ["Mean of the first three", *mean],
                ],
            )
            print()
        print_cost(runtime, sets["reports"][1])


def labelled(data, name):
    for line in (data / "claims" / f"{name}.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        text, path = row["passage"], f"/{row.get('document', '1.txt')}"
        yield Passage(path, "", "", None, text, 0, len(text), ""), row["sentence"], row["supported"]


def halves(rows):
    rows = list(rows)
    return rows[::2], rows[1::2]


def report_halves(runtime, data, folder):
    """Sentences on passages as the library cuts them. A passage's sentences stay in one half."""
    with REPORT_CLAIMS.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    folder.mkdir()
    for name in {row["file"] for row in rows}:
        shutil.copy(data / name, folder)
    runtime.library.add(folder, "reports")
    runtime.library.refresh()
    parts = {"tuning": [], "held-out": []}
    for row in rows:
        passages = runtime.library.document(str(folder / Path(row["file"]).name)).passages
        page, phrase = int(row["page"]), "".join(row["phrase"].split())
        on_page = (each for each in passages if each.page == page)
        passage = next(each for each in on_page if phrase in "".join(each.text.split()))
        parts[row["half"]].append((passage, row["sentence"], row["supported"] == "1"))
    return tuple(parts.values())


def judge(runtime, rows):
    """A row of several sentences has the worst of their verdicts."""
    verdicts = {True: [], False: []}
    for passage, sentence, is_true in rows:
        claims = runtime.verifier.check(f"{sentence} [1]", {1: passage})
        found = (claim.verdict for claim in claims)
        verdicts[is_true].append(min(found, key=WORST_FIRST.index, default="unchecked"))
    true, false = verdicts[True], verdicts[False]
    return [
        (len(false) - false.count("supported"), len(false)),
        (true.count("supported"), len(true)),
        (false.count("contradicted"), len(false)),
        (true.count("contradicted"), len(true)),
    ]


def print_cost(runtime, rows):
    """Answers of five sentences, true and false, each with five passages that it does not cite."""
    passages = list(dict.fromkeys(passage for passage, _, _ in rows))
    seconds = []
    for index, passage in enumerate(passages):
        sentences = [sentence for own, sentence, _ in rows if own == passage][:5]
        given = dict(enumerate((passages * 2)[index : index + 6], 1))
        started = time.perf_counter()
        runtime.verifier.check(" ".join(f"{sentence} [1]" for sentence in sentences), given)
        seconds.append(time.perf_counter() - started)
    memory = max(child.memory_info().rss for child in psutil.Process().children())
    print_table(
        ["Five sentences, median", "Slowest", "Memory of the child"],
        [
            [
                f"{statistics.median(seconds):.2f} s",
                f"{max(seconds):.2f} s",
                f"{memory / 1e6:.0f} MB",
            ]
        ],
    )
