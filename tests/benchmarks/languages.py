"""How well a question finds its paragraph, in each language of XQuAD."""

from statistics import mean

from benchmarks.cache import home_of, open_home
from benchmarks.labelled import public_set
from benchmarks.ranking import searcher
from benchmarks.table import print_table

LANGUAGES = ("en", "de", "es", "ru", "tr", "ar", "hi", "vi", "zh")
COLUMNS = {
    "Keyword": ("builtin", "keyword"),
    "English model": ("builtin", "hybrid"),
    "Multilingual model": ("multilingual", "hybrid"),
}


def main():
    rows = [[code, *(_score(code, *each) for each in COLUMNS.values())] for code in LANGUAGES]
    means = map(mean, zip(*(row[1:] for row in rows), strict=True))
    print_table(
        ["nDCG@10", *COLUMNS],
        [
            [name, *(f"{score:.3f}" for score in scores)]
            for name, *scores in [*rows, ["**Mean** (target 0.96)", *means]]
        ],
    )


def _score(code, provider, mode):
    collection = public_set(code, under="languages")
    with open_home(home_of(code, collection.files, embedded=True, provider=provider)) as runtime:
        return collection.ndcg(searcher(runtime, mode))
