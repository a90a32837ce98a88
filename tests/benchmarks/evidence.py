"""How often the search that opens a turn gives the model a page that answers the question."""

import json
from pathlib import Path

from benchmarks.cache import folder_in, home_of, open_home
from benchmarks.table import print_table
from strongroom_core.agent.tools.analyst.search_documents import PER_DOCUMENT

PASSAGES = 10


def questions():
    file = folder_in("STRONGROOM_TEST_DATA") / "filings" / "questions.jsonl"
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def first_passages(runtime, question):
    passages, *_ = runtime.search.passages_with_note(
        question, limit=PASSAGES, per_document=PER_DOCUMENT, per_named=PASSAGES, question=True
    )
    return [(Path(passage.path).name, passage.page) for passage in passages]


def shares(runtime):
    """The share of questions with a passage of the right filing, and with one of a right page."""
    filings, pages = [], []
    for each in questions():
        found = first_passages(runtime, each["question"])
        filings.append(any(name == each["file"] for name, _ in found))
        pages.append(any((each["file"], page) in found for page in each["pages"]))
    return [
        f"{sum(hits)} of {len(hits)} ({sum(hits) / len(hits):.0%})" for hits in (filings, pages)
    ]


def main():
    folder = folder_in("STRONGROOM_TEST_DATA") / "filings" / "pdf"
    with open_home(home_of("filings", folder, embedded=True)) as runtime:
        print_table(
            ["First ten passages", "The filing", "An evidence page"], [["Hybrid", *shares(runtime)]]
        )
