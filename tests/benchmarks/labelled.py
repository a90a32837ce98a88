"""The labelled collections, as folders of files with the right answers to each query."""

import csv
import gzip
import json
import math
import random
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from benchmarks.cache import FOLDER, MissingInputError, building, folder_in

POSTGRESQL_MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")
_EVERY_NTH_NAME = 5


@dataclass
class Collection:
    """`queries` pairs each text with the names, less their extension, of its right files."""

    name: str
    files: Path
    queries: list[tuple[str, set[str]]]

    def ndcg(self, search):
        """Mean nDCG@10. `search` turns a query into paths, the best first."""
        return sum(ndcg(search(text), right) for text, right in self.queries) / len(self.queries)


def ndcg(paths, right):
    def gain(ranks):
        return sum(1 / math.log2(rank + 2) for rank in ranks)

    found = [rank for rank, path in enumerate(paths[:10]) if Path(path).stem in right]
    return gain(found) / gain(range(min(10, len(right))))


def public_set(name, data=None, files=None, under="retrieval"):
    """One Markdown file for each document, named by a number so that the name gives no hint."""
    source = (data or folder_in("STRONGROOM_TEST_DATA")) / under / name
    files = files or FOLDER / "files" / name
    numbers = {}
    with building(files) as is_new:
        for number, document in enumerate(documents_of(source)):
            numbers[document["_id"]] = str(number)
            if is_new:
                text = document["text"]
                text = text if name.startswith("aws") else f"# {document['title']}\n\n{text}"
                (files / f"{number}.md").write_text(text, encoding="utf-8")
    right = {}
    with (source / "qrels.tsv").open(encoding="utf-8") as rows:
        for row in csv.DictReader(rows, delimiter="\t"):
            if int(row["score"]):
                right.setdefault(row["query-id"], set()).add(numbers[row["corpus-id"]])
    lines = (source / "queries.jsonl").read_text(encoding="utf-8").splitlines()
    queries = [(q["text"], right[q["_id"]]) for q in map(json.loads, lines) if q["_id"] in right]
    return Collection(name, files, queries)


def documents_of(source):
    with gzip.open(source / "corpus.jsonl.gz", "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def bare_names():
    """Entries of the PostgreSQL manual's own index. The pages that one links to are right."""
    index = POSTGRESQL_MANUAL / "bookindex.html"
    if not index.exists():
        raise MissingInputError("postgresql-doc-15 is not installed")
    queries = []
    for entry in LexborHTMLParser(index.read_text(encoding="utf-8")).css(".indexdiv > dl > dt"):
        name = entry.text(deep=False).split(",")[0].strip()
        name = re.sub(r" (configuration|storage|recovery) parameter$", "", name)
        pages = {Path(link.attributes["href"].split("#")[0]).stem for link in entry.css("a")}
        pages.discard("bookindex")
        if (
            pages
            and re.fullmatch(r"\w[\w .-]*", name)
            and not {"AND", "OR", "NOT"} & {*name.split()}
        ):
            queries.append((name, pages))
    return Collection("postgresql-names", POSTGRESQL_MANUAL, queries[::_EVERY_NTH_NAME])


def manual_questions(file_name):
    """Model-labelled questions on the PostgreSQL manual, with the pages that answer them."""
    with Path(__file__).with_name(file_name).open(encoding="utf-8", newline="") as rows:
        queries = [
            (row["question"], {Path(page).stem for page in row["documents"].split(";")})
            for row in csv.DictReader(rows)
            if row["documents"]
        ]
    return replace(bare_names(), queries=queries)


def in_pairs(collection):
    """Two questions asked at once, which no one document answers."""
    queries = random.Random(0).sample(collection.queries, min(200, len(collection.queries)))
    pairs = zip(queries[::2], queries[1::2], strict=False)
    return replace(collection, queries=[(f"{a} {b}", one | two) for (a, one), (b, two) in pairs])


def by_example(collection):
    """A right document's text as the query. It is left out of the files, and the rest are right."""
    files = collection.files.with_name(f"{collection.name}-by-example")
    examples = {min(right): right for _, right in collection.queries if len(right) > 4}
    with building(files) as is_new:
        for file in collection.files.iterdir() if is_new else ():
            if file.stem not in examples:
                shutil.copy(file, files)
    queries = [
        ((collection.files / f"{name}.md").read_text(encoding="utf-8").partition("\n\n")[2], rest)
        for name, right in examples.items()
        if (rest := right - examples.keys())
    ]
    return Collection(files.name, files, queries)
