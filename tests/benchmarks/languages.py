"""How well a question finds its paragraph, in each language of XQuAD."""

import csv
import json
from statistics import mean

from benchmarks.cache import FOLDER, building, folder_in, home_of, open_home
from benchmarks.labelled import Collection, documents_of
from benchmarks.ranking import searcher
from benchmarks.table import print_table

LANGUAGES = ("en", "de", "es", "ru", "tr", "ar", "hi", "vi", "zh")


def main(modes=("keyword", "hybrid")):
    rows = [[language, *_scores(xquad(language), modes)] for language in LANGUAGES]
    means = map(mean, zip(*(row[1:] for row in rows), strict=True))
    print_table(
        ["nDCG@10", *map(str.capitalize, modes)],
        [
            [name, *(f"{score:.3f}" for score in scores)]
            for name, *scores in [*rows, ["**Mean** (target 0.96)", *means]]
        ],
    )


def xquad(language, asked_in=None):
    """One language's paragraphs, with the questions of that language or of another."""
    data = folder_in("STRONGROOM_TEST_DATA") / "languages"
    files = FOLDER / "files" / f"xquad-{language}"
    numbers = {}
    with building(files) as is_new:
        for number, document in enumerate(documents_of(data / language)):
            numbers[document["_id"]] = str(number)
            if is_new:
                (files / f"{number}.md").write_text(document["text"], encoding="utf-8")
    with (data / language / "qrels.tsv").open(encoding="utf-8") as rows:
        right = {
            r["query-id"]: numbers[r["corpus-id"]] for r in csv.DictReader(rows, delimiter="\t")
        }
    lines = (data / (asked_in or language) / "queries.jsonl").read_text(encoding="utf-8")
    queries = [(q["text"], {right[q["_id"]]}) for q in map(json.loads, lines.splitlines())]
    return Collection(files.name, files, queries)


def _scores(collection, modes):
    embedded = "hybrid" in modes
    name = collection.name if embedded else f"{collection.name}-words"
    with open_home(home_of(name, collection.files, embedded=embedded)) as runtime:
        return [collection.ndcg(searcher(runtime, mode)) for mode in modes]
