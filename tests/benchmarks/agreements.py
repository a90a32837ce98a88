"""How many of a real model's cells are right, on agreements that people have labelled.

python tests/benchmarks/agreements.py ENDPOINT MODEL [START OF A FILE'S NAME ...]

Replies are kept by their request, so a second run pays only for what it asks differently.
"""

import asyncio
import hashlib
import json
import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from benchmarks.cache import FOLDER, folder_in, open_home
from benchmarks.table import print_table
from strongroom_core.base.text.amounts import amounts_in
from strongroom_core.models.llm.messages import Reply
from strongroom_core.work.extraction.fields import field_from_text
from strongroom_core.work.jobs.model_calls import ModelCalls

FIELDS = {
    "effective_date": field_from_text("effective date: the date when the agreement takes effect"),
    "jurisdiction": field_from_text("jurisdiction: the state or country whose law governs it"),
    "term": field_from_text("term: how long the agreement lasts"),
}
# The prompts were written on these.
DEVELOPMENT = ("170c35", "1ebe90", "1897d6", "03efbd", "08cc9b", "00a1d2", "041399")
KEPT = ("text", "finish", "model", "input_tokens", "output_tokens")


class CachedCalls(ModelCalls):
    async def chat(self, request):
        asked = [self.client.model_name("cli"), [m.text for m in request.messages]]
        digest = hashlib.sha256(json.dumps([asked, request.json_schema]).encode()).hexdigest()
        file = FOLDER / "replies" / f"{digest}.json"
        if not file.exists():
            reply = await super().chat(request)
            file.parent.mkdir(exist_ok=True)
            file.write_text(json.dumps({name: getattr(reply, name) for name in KEPT}), "utf-8")
        kept = json.loads(file.read_text("utf-8"))
        print(f"  {kept['input_tokens']} tokens: {' '.join(kept['text'].split())}", file=sys.stderr)
        return Reply(**kept)


def is_right(key, value, label):
    if key == "term":
        count, unit = label.split()
        counts = {reading for amount in amounts_in(value) for reading in amount.readings}
        return counts == {int(count)} and unit.removesuffix("s") in value.lower()
    if key == "jurisdiction":
        return bool(re.search(rf"(?i)\b{label}\b", value))
    # A year of two digits is kept as the document wrote it.
    year, month, day = map(int, label.split("-"))
    return value == label or list(map(int, re.findall(r"\d+", value))) == [month, day, year % 100]


def outcome(key, value, label):
    if not value:
        return "missed" if label else "empty"
    if label and is_right(key, value, label):
        return "right"
    return "mistaken" if label else "invented"


def line(name, counts):
    right, wrong = counts["right"], counts["mistaken"] + counts["invented"]
    labels = right + counts["mistaken"] + counts["missed"]
    f1 = 2 * right / max(right + wrong + labels, 1)
    return [name, labels, right, wrong, counts["missed"], f"{f1:.2f}", counts["wrong, supported"]]


def main(endpoint, model, *chosen):
    folder = folder_in("STRONGROOM_TEST_DATA") / "agreements"
    rows = map(json.loads, (folder / "labels.jsonl").read_text("utf-8").splitlines())
    counts = {"Development": Counter(), "Others": Counter()}
    with open_home(FOLDER / "homes" / "agreements") as runtime:
        if not runtime.library.sources():
            runtime.entailment.install(folder_in("STRONGROOM_TEST_CHECKER"))
            runtime.embedders.install(folder_in("STRONGROOM_TEST_EMBEDDER"))
            runtime.library.add(folder / "pdf", "agreements")
        runtime.library.refresh()
        runtime.config.set("model.endpoint", endpoint)
        runtime.config.set("model.name", model)
        runtime.config.set("model.silence_seconds", 1200)
        extractor = replace(runtime.extractor, model=CachedCalls(runtime.model, runtime.config))
        for labels in (row for row in rows if row["file"].startswith(chosen or "")):
            print(labels["file"], file=sys.stderr)
            path = str(folder / "pdf" / labels["file"])
            cells = asyncio.run(extractor.extract(path, [*FIELDS.values()], "cli")).cells
            part = counts["Development" if labels["file"].startswith(DEVELOPMENT) else "Others"]
            for key, cell in zip(FIELDS, cells.values(), strict=True):
                result = outcome(key, cell.value, labels.get(key))
                part[result] += 1
                part["wrong, supported"] += result != "right" and cell.verdict == "supported"
                print(f" {result}: {labels.get(key)}: {cell.marked} {cell.note}", file=sys.stderr)
    counts["All"] = counts["Development"] + counts["Others"]
    header = ["Agreements", "Labels", "Right", "Wrong", "Missed", "F1", "Wrong and supported"]
    print_table(header, [line(name, each) for name, each in counts.items()])


if __name__ == "__main__":
    main(*sys.argv[1:])
