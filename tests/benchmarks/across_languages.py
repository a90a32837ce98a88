"""How well English questions find paragraphs in other languages, with the multilingual model."""

from dataclasses import replace
from statistics import mean

from benchmarks.cache import home_of, open_home
from benchmarks.labelled import public_set
from benchmarks.ranking import searcher
from benchmarks.table import print_table

LANGUAGES = {"de": "German", "ru": "Russian", "zh": "Chinese"}
MODES = ("keyword", "semantic", "hybrid")


def main():
    rows = [[name, *scores(in_english(code))] for code, name in LANGUAGES.items()]
    means = [mean(column) for column in zip(*(row[1:] for row in rows), strict=True)]
    print_table(
        ["nDCG@10, English questions on", "Keyword", "Meaning", "Hybrid"],
        [
            [label, *(f"{score:.3f}" for score in figures)]
            for label, *figures in [*rows, ["**Mean** (target 0.85)", *means]]
        ],
    )


def in_english(code):
    """A language's paragraphs with the English questions. All have them in the same order."""
    questions = public_set("en", under="languages").queries
    return replace(public_set(code, under="languages"), queries=questions)


def scores(collection, provider="multilingual"):
    home = home_of(collection.name, collection.files, embedded=True, provider=provider)
    with open_home(home) as runtime:
        return [collection.ndcg(searcher(runtime, mode)) for mode in MODES]
